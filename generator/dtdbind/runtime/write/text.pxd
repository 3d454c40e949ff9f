cimport cython

cdef bint is_safe(str text, bint in_attribute) noexcept

@cython.final
cdef class Sink:
    cdef object function
    cdef list parts
    cdef bint is_quick
    cdef void* data
    cdef Py_ssize_t size, room
    cdef int kind

    cdef object escape(self, object text)
    cdef int open(self, list parts) except -1
    cdef int make_room(self, Py_ssize_t size, int kind) except -1
    cdef int add(self, object piece) except -1
    cdef str take(self)
    cdef int flush(self) except -1
