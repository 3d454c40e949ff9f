cimport cython

from ..model.indentation cimport xml_space
from ..model.slots cimport BaseElement, needs_no_escaping
from ..model.tree cimport content
from .tags cimport Tags, inside

cdef Py_ssize_t MAX_DEPTH

@cython.final
cdef class Emitter:
    cdef Tags tags
    cdef object inner
    cdef str indent, closing
    cdef list texts
    cdef object escape
    cdef public list parts

    @cython.locals(child_lead=str, own_lead=str, next_lead=str, closing=str, element=BaseElement)
    cpdef tree(self, root, scope, str lead=*, Py_ssize_t depth=*)
    cdef _escaped(self, text)
    cdef _flush(self)
    cdef _start(self, BaseElement element, scope, str lead)

cpdef bint keeps_space(BaseElement element, nodes, Tags tags) except -1
