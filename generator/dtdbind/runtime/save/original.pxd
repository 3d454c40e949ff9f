cimport cython

from ..model.slots cimport BaseElement, SlotLayout
from ..model.tree cimport content
from ..read.builder cimport Builder
from ..read.drift cimport Placement
from ..xml.spans cimport Spans, spans_of

@cython.final
cdef class Original:
    cdef readonly object expanded, grammar, whole
    cdef readonly bytes text
    cdef BaseElement _root, _last
    cdef Builder _builder
    cdef object _placements
    cdef Spans _spans
    cdef dict _scopes
    cdef bint _is_translated, _has_hidden_declarations, _only_root_declares
    cdef set _declaring

    @cython.locals(outer=Py_ssize_t, before=Py_ssize_t, placement=Placement)
    cpdef BaseElement element(self, Py_ssize_t number)
    cpdef bint holds(self, BaseElement element) except -1
    cpdef BaseElement old_self(self, BaseElement element)
    cpdef Py_ssize_t start(self, BaseElement element) except -1
    cpdef bint is_child(self, BaseElement element, BaseElement parent) except -1
    cpdef bytes name(self, BaseElement element)
    @cython.locals(after_name=char)
    cpdef bint has_attributes(self, BaseElement element) except -1
    cpdef Py_ssize_t tag_end(self, BaseElement element) except -1
    cpdef bint is_empty_tag(self, BaseElement element) except -1
    cpdef (Py_ssize_t, Py_ssize_t) end_tag(self, BaseElement element)
    cpdef (Py_ssize_t, Py_ssize_t) span(self, BaseElement element, bint in_text=*)
    cpdef bytes newline(self, BaseElement element)
    cpdef bint is_document(self, BaseElement element) except -1
    cdef bint _is_document(self, Py_ssize_t number) except -1
    cpdef scope_inside(self, BaseElement element)
    cpdef scope_around(self, BaseElement element)
    cdef _scope_inside(self, Py_ssize_t number)

cpdef bint keeps_tags(BaseElement live, BaseElement old) except -1
cpdef bint is_unedited(BaseElement live, BaseElement old) except -1

@cython.locals(layout=SlotLayout, child=BaseElement, was=BaseElement, at=Py_ssize_t, is_regular=bint, has_new_tag=bint)
cpdef list children_to_compare(BaseElement live, BaseElement old)

cdef bint _has_same_text(BaseElement live, BaseElement old) except -1
cpdef bint has_same_tag(BaseElement live, BaseElement old) except -1
