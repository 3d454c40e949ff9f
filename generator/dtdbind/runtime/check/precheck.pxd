cimport cython

@cython.final
cdef class FieldCheck:
    cdef object field, test
    cdef dict caches
