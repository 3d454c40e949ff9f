cimport cython

from .slots cimport BaseElement, Slot

@cython.final
cdef class ChildField:
    cdef readonly Slot slot
    cdef bint is_ordered
