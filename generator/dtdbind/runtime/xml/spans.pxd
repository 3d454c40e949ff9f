cimport cython

from .scanning cimport find_byte
from .tape cimport Tape

cdef int START, END
cdef char _OPEN, _SLASH, _CLOSE

@cython.final
cdef class Spans:
    cdef readonly bytes text
    cdef readonly object piece
    cdef readonly Tape tape
    cdef readonly dict openings
    cdef object _whole

    cpdef Py_ssize_t start(self, Py_ssize_t number) except -1
    @cython.locals(text=bytes, start=Py_ssize_t, end=Py_ssize_t)
    cpdef Py_ssize_t tag_end(self, Py_ssize_t number) except -1
    @cython.locals(tape=Tape, text=bytes, last=Py_ssize_t, end_tags=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t)
    cpdef tuple end_tag(self, Py_ssize_t number, Py_ssize_t index)
    cpdef tuple span(self, Py_ssize_t number, Py_ssize_t index, bint in_text)

cpdef matched(pattern, bytes text, at)
cpdef Spans spans_of(grammar, expanded)
