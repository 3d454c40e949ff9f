cdef object _LEAVE
cdef list _FLOOR
cdef Py_ssize_t MAX_DEPTH
