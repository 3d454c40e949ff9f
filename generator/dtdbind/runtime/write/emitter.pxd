cimport cython

from ..model.indentation cimport xml_space
from ..model.slots cimport BaseElement, SlotLayout, needs_no_escaping

cdef Py_ssize_t MAX_DEPTH

@cython.final
cdef class Emitter:
    cdef object tags, origin, inner, suspect_strings
    cdef str indent, closing
    cdef tuple defaults
    cdef bint may_reuse
    cdef list texts
    cdef object escape
    cdef public list parts

    @cython.locals(child_lead=str, own_lead=str, next_lead=str, closing=str, element=BaseElement)
    cpdef tree(self, root, scope, str lead=*, Py_ssize_t depth=*)
    cdef _escaped(self, text)
    cdef _flush(self)
    cdef _start(self, BaseElement element, scope, str lead)
    @cython.locals(tag=str)
    cdef str _usual_tag(self, BaseElement element, SlotLayout layout)

cpdef bint keeps_space(BaseElement element, nodes, tags) except -1
