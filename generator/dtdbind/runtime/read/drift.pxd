cimport cython

from ..model.child_list cimport ChildField
from ..model.slots cimport BaseElement, Slot, SlotLayout
from ..xml.tape cimport AttributeTest, Tape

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
    cdef list fields, required_fields
    cdef ChildField extra_field, field_for_text, only_list
    cdef readonly list required_attributes
    cdef Slot text
    cdef AttributeTest attribute_test
    cdef bint is_declared, takes_text, needs_content, has_spellings

    @cython.locals(child=BaseElement, placement=Placement)
    cdef ChildField field_of(self, node)

@cython.locals(layout=SlotLayout)
cpdef ReadTable table_of(info)

cdef int START, TEXT, _MOST_CALLS

@cython.final
cdef class Drift:
    cdef readonly Py_ssize_t set_aside, unreadable
    cdef list waiting

    cpdef flag(self, Tape tape, Py_ssize_t root, ReadTable table)

    @cython.locals(end=Py_ssize_t, index=Py_ssize_t, child=Py_ssize_t, last=Py_ssize_t, required=Py_ssize_t, unreadable=Py_ssize_t, is_regular=bint, is_in_order=bint, has_entities=bint, is_plain=bint, kind=int, field=ChildField, inner=ReadTable, placement=Placement)
    cdef _flag_content(self, Tape tape, Py_ssize_t start, ReadTable table, int depth)

    @cython.locals(end=Py_ssize_t, index=Py_ssize_t, missing=Py_ssize_t, kind=int, field=ChildField, placement=Placement)
    cdef Py_ssize_t _look_closer(self, Tape tape, Py_ssize_t start, ReadTable table) except -1

    cdef _flag_attributes(self, Tape tape, Py_ssize_t index, ReadTable table)
