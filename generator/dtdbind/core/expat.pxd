from dtdbind.core.listener cimport Listener
from dtdbind.core.tags cimport Tag

cdef class Parser:
    cdef void* expat
    cdef Listener listener
    cdef Tag tag
    cdef char* text
    cdef Py_ssize_t size, room
    cdef unsigned int count
    cdef bint is_busy

    cdef int flush(self) except -1
    cpdef Py_ssize_t line(self)
    cpdef Py_ssize_t column(self)
