cimport cython

from ..model.slots cimport BaseElement, SlotLayout
from ..model.tree cimport content
from ..xml.spans cimport Spans, matched, spans_of

@cython.final
cdef class Original:
    cdef readonly object expanded, grammar, whole, element
    cdef readonly bytes text
    cdef object _rereader, _old_selves, _scope_everywhere
    cdef Spans _spans
    cdef dict _scopes
    cdef bint _has_hidden_declarations
    cdef set _declaring

    cpdef bint holds(self, element) except -1
    cpdef BaseElement old_self(self, BaseElement element)
    cpdef start(self, BaseElement element)
    cpdef list children(self, BaseElement element)
    cpdef tag_end(self, BaseElement element)
    cpdef tuple end_tag(self, BaseElement element)
    cpdef tuple span(self, BaseElement element, bint in_text=*)

cpdef Py_ssize_t first_change(list pairs, Py_ssize_t at) except -1

@cython.locals(layout=SlotLayout, child=BaseElement, was=BaseElement, at=Py_ssize_t, is_regular=bint, has_new_tag=bint)
cpdef list children_to_compare(BaseElement live, BaseElement old)

cdef bint _has_same_text(BaseElement live, BaseElement old) except -1
cpdef bint has_same_tag(BaseElement live, BaseElement old) except -1
