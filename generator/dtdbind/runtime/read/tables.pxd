cimport cython

from ..model.child_list cimport ChildField
from ..model.slots cimport BaseElement, Slot, SlotLayout
from ..xml.tape cimport AttributeTest

cdef class ReadTable

@cython.final
cdef class Placement:
    cdef readonly ReadTable table
    cdef ChildField field

@cython.final
cdef class ReadTable:
    cdef readonly object info
    cdef readonly object placements
    cdef object bad_texts
    cdef SlotLayout layout
    cdef list fields
    cdef ChildField extra_field
    cdef readonly list required_attributes
    cdef Slot text
    cdef AttributeTest attribute_test
    cdef Py_ssize_t required_children
    cdef bint is_declared, takes_text, needs_content, has_spellings

    @cython.locals(child=BaseElement, placement=Placement)
    cdef ChildField field_of(self, node)
