cimport cython

cdef Py_ssize_t MAX_DEPTH

cpdef json_value(element, str field, value_type, value)

@cython.final
cdef class DictEncoder:
    cdef list pending
    cdef object namespaces
    cdef Py_ssize_t depth

    cpdef dict start(self, element, implied)
    cpdef node(self, node, implied)
    cpdef list nodes(self, nodes, implied)
