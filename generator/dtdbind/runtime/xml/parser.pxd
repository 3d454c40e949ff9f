cimport cython

from .tape cimport Tape

cdef int START, END

@cython.final
cdef class Outline:
    cdef readonly list indexes, parents

    @cython.locals(index=Py_ssize_t, kind=int)
    cdef _fill(self, Tape tape)
