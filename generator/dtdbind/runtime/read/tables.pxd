cimport cython

from ..model.slots cimport BaseElement, Slot, SlotLayout
from ..xml.tape cimport AttributeTest

cdef class ReadTable

@cython.final
cdef class ChildSlot:
    cdef Py_ssize_t number
    cdef str name
    cdef Slot slot
    cdef bint is_list, is_required, has_views

    cdef store_list(self, BaseElement element, list nodes)

@cython.final
cdef class Placement:
    cdef readonly ReadTable table
    cdef ChildSlot field

@cython.final
cdef class ReadTable:
    cdef readonly object info
    cdef readonly object placements
    cdef object bad_texts
    cdef SlotLayout layout
    cdef list fields
    cdef readonly list required_attributes
    cdef Slot text
    cdef AttributeTest attribute_test
    cdef Py_ssize_t required_children
    cdef bint is_declared, takes_text, needs_content, has_spellings

    @cython.locals(child=BaseElement, placement=Placement)
    cdef ChildSlot field_of(self, node)
