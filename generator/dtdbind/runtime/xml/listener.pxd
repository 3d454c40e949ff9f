cimport cython

from .tape cimport Tape

cdef int START, END, TEXT, COMMENT, INSTRUCTION, CDATA

@cython.locals(index=Py_ssize_t, kind=int)
cpdef replay(Tape tape, Py_ssize_t first, listener)
