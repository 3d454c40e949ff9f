cimport cython

from ..xml.tape cimport Tape

cdef int START, TEXT, NAMESPACES

@cython.final
cdef class Section:
    cdef public object start, stop, open_at_start, open_at_stop
    cdef readonly object piece, reopened, lead, offsets
    cdef readonly Tape tape
    cdef readonly bytes text

    @cython.locals(tape=Tape, text=bytes, found=bytes, passed=Py_ssize_t, following=Py_ssize_t, offset=Py_ssize_t, depth=Py_ssize_t)
    cpdef Py_ssize_t end_offset(self, Py_ssize_t number, Py_ssize_t end) except -1
