cimport cython

from ..model.slots cimport BaseElement
from ..model.tree cimport content
from ..xml.spans cimport Spans, spans_of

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

cdef _matched(pattern, bytes text, at)
