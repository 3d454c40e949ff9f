cimport cython

from .slots cimport BaseElement, Slot

cdef object NO_CHILDREN

@cython.final
cdef class ChildField:
    cdef readonly Slot slot
    cdef str name
    cdef bint is_ordered
