cdef const char* next_byte(bytes text, const char* start, char byte) noexcept
cpdef Py_ssize_t find_byte(bytes text, char byte, Py_ssize_t start) except -2
