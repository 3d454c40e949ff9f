cimport cython

from ..model.child_list cimport ChildField
from ..xml.tape cimport Tape
from .tables cimport Placement, ReadTable

cdef int START, TEXT, _MOST_CALLS

@cython.final
cdef class Drift:
    cdef readonly Py_ssize_t set_aside, unreadable
    cdef list waiting

    cpdef flag(self, Tape tape, Py_ssize_t root, ReadTable table)

    @cython.locals(end=Py_ssize_t, index=Py_ssize_t, child=Py_ssize_t, last=Py_ssize_t, required=Py_ssize_t, unreadable=Py_ssize_t, is_regular=bint, is_in_order=bint, has_entities=bint, is_plain=bint, kind=int, field=ChildField, inner=ReadTable, placement=Placement)
    cdef _flag_content(self, Tape tape, Py_ssize_t start, ReadTable table, int depth)

    @cython.locals(end=Py_ssize_t, index=Py_ssize_t, required=Py_ssize_t, field=ChildField, placement=Placement)
    cdef Py_ssize_t _count_surplus(self, Tape tape, Py_ssize_t start, ReadTable table) except -1

    @cython.locals(end=Py_ssize_t, index=Py_ssize_t)
    cdef Py_ssize_t _unreadable_texts(self, Tape tape, Py_ssize_t start, ReadTable table) except -1

    cdef _flag_attributes(self, Tape tape, Py_ssize_t index, ReadTable table)
