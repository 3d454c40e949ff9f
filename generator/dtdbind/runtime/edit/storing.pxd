cimport cython

from ..keys.index cimport ParentSlot, nodes_of
from ..model.slots cimport BaseElement
from .fields cimport Window, is_in_order, with_neighbours

@cython.locals(old=list, new=list, start=Py_ssize_t)
cpdef tuple narrowed(Window window, list order)
cdef bint _is_unchanged(ParentSlot slot, tuple new) except -1
cpdef list store(Window window, list order, siblings)
cdef list _store_in_lists(Window window, list order, siblings)
