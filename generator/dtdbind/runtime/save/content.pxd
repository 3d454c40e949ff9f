cimport cython

from ..model.searching cimport index_near
from ..model.slots cimport BaseElement
from ..model.tree cimport content
from .original cimport Original
from .text cimport Text

cdef Text text_in(info, bytes markup, entities)
@cython.locals(at=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t)
cpdef list read_pieces(Original original, BaseElement parent, children, tuple span)
cpdef list nodes_in(pieces)
cpdef bint is_laid_out(info, pieces) except -1
cpdef ContentMarkup markup_of(BaseElement element)
cdef bint _are_same(nodes, list pieces) except -1
cdef bint _reads_as(info, list old, list new) except -1

@cython.final
cdef class ContentMarkup:
    cdef readonly list pieces
    cdef public object source
    cdef readonly bytes newline
    cdef readonly set ids
    cdef Py_ssize_t _last_index

    cpdef Py_ssize_t index(self, node) except -2
    @cython.locals(at=Py_ssize_t)
    cpdef splice(self, Py_ssize_t start, Py_ssize_t stop, list new)
    cpdef update(self, info, nodes, start=*, stop=*)
