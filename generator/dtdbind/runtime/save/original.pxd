cimport cython

from ..model.slots cimport BaseElement
from ..model.tree cimport content
from ..xml.tape cimport Tape

cdef int START, END

@cython.final
cdef class Original:
    cdef readonly object expanded, grammar, whole, element
    cdef readonly bytes text
    cdef object _rereader, _old_selves
    cdef Tape _tape
    cdef dict _openings, _scopes
    cdef bint _has_declarations

    cpdef bint holds(self, element) except -1
    cpdef BaseElement old_self(self, BaseElement element)
    cpdef start(self, BaseElement element)
    cpdef list children(self, BaseElement element)
    cpdef tag_end(self, BaseElement element)
    @cython.locals(end=Py_ssize_t, end_tags=Py_ssize_t)
    cpdef tuple end_tag(self, BaseElement element)
    cpdef tuple span(self, BaseElement element, bint in_text=*)

cdef _matched(pattern, bytes text, at)
