cimport cython

from ..keys.index cimport ParentSlot, nodes_of
from ..model.slots cimport BaseElement

@cython.final
cdef class Window:
    cdef readonly BaseElement parent
    cdef readonly ParentSlot before, after
    cdef readonly list inside

cpdef bint is_in_order(info, list fields) except -1
cpdef list with_neighbours(Window window, list fields)
cdef bint _are_declared_in_order(Window window, list fields) except -1
cpdef list choose_fields(Window window, nodes, undeclared=*, leaving=*)
