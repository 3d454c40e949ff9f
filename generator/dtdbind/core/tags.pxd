from cpython.object cimport PyObject

cdef struct Entry:
    PyObject* text
    PyObject* memo   # the cache of parsed values that was last asked for this text
    PyObject* value  # and its answer

cdef class Tag:
    cdef const char** items

cdef Entry* entry_for(const char* data, Py_ssize_t size) except? NULL
cdef str name_of(const char* data)
cdef str text_of(const char* data)
cdef list listed(object tag)
cdef bint may_declare(object tag) except -1
