cimport cython

from ..xml.tape cimport Tape
from .child_list cimport ChildField
from .nodes cimport Content, Node, ordered
from .parents cimport RemovalCount, is_within
from .slots cimport BaseElement, SlotLayout, UnbuiltContent

cdef Py_ssize_t MAX_DEPTH

@cython.final
cdef class Walker:
    cdef object root, classes, is_wanted, known, searched
    cdef list ancestors
    cdef Py_ssize_t depth, search_start, match

    @cython.locals(tape=Tape, start=Py_ssize_t, end=Py_ssize_t, match=Py_ssize_t)
    cdef bint _has_no_match(self, BaseElement element) except -1

cpdef content(BaseElement element)
@cython.locals(nodes=Content, node=Node, field=ChildField)
cpdef Content checked_content(BaseElement element)
