cimport cython

from ..model.slots cimport BaseElement, Slot

cdef Py_ssize_t MAX_DEPTH

@cython.final
cdef class ValueField:
    cdef object field, name, dump, default
    cdef dict shortcuts
    cdef bint declares_prefix

@cython.final
cdef class DictEncoder:
    cdef list pending
    cdef object namespaces
    cdef Py_ssize_t depth

    @cython.locals(each=ValueField, has_extra=bint)
    cpdef dict start(self, BaseElement element, implied)
    @cython.locals(element=BaseElement, slot=Slot, data=dict)
    cpdef finish(self)
    cpdef node(self, node, implied)
    cdef value(self, BaseElement element)
    cpdef list nodes(self, nodes, implied)
