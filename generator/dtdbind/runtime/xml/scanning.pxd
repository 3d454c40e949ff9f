cdef const char* next_byte(bytes text, const char* start, char byte) noexcept
