cimport cython

cdef Py_ssize_t MAX_DEPTH

@cython.final
cdef class ValuePlan:
    cdef object slot, key, name, dump, default
    cdef dict shortcuts
    cdef bint binds

@cython.final
cdef class ChildPlan:
    cdef object slot, key, only
    cdef bint is_list

@cython.final
cdef class Plan:
    cdef list values, branches

@cython.final
cdef class DictEncoder:
    cdef object advisor, plans, tag, foreign
    cdef list pending
    cdef Py_ssize_t depth

    cpdef node(self, node, only)
    cpdef nodes(self, nodes, only)
