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
    cdef long long[::1] _starts
    cdef int[::1] _indexes, _parents
    cdef bytes _newline
    cdef bint _has_parts, _has_starts, _has_outline

    cpdef Py_ssize_t start(self, Py_ssize_t number) except -1
    cpdef Py_ssize_t index(self, Py_ssize_t number) except -1
    @cython.locals(start=Py_ssize_t, end=Py_ssize_t)
    cpdef bytes name(self, Py_ssize_t number)
    cpdef Py_ssize_t parent(self, Py_ssize_t number) except -1
    @cython.locals(indexes=int[::1], parents=int[::1], index=int, number=int, parent=int)
    cdef _make_outline(self)
    cpdef bytes newline(self, Py_ssize_t number)
    @cython.locals(text=bytes, start=Py_ssize_t, end=Py_ssize_t)
    cpdef Py_ssize_t tag_end(self, Py_ssize_t number) except -1
    @cython.locals(tape=Tape, text=bytes, last=Py_ssize_t, end_tags=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t)
    cpdef (Py_ssize_t, Py_ssize_t) end_tag(self, Py_ssize_t number, Py_ssize_t index)
    @cython.locals(start=Py_ssize_t, end=Py_ssize_t)
    cpdef (Py_ssize_t, Py_ssize_t) span(self, Py_ssize_t number, Py_ssize_t index, bint in_text)

cpdef matched(pattern, bytes text, at)
@cython.locals(spans=Spans)
cpdef Spans spans_of(grammar, expanded)
