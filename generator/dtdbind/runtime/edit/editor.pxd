cimport cython

from ..keys.index cimport Index, ParentSlot
from ..model.slots cimport BaseElement
from ..model.tree cimport content
from ..save.content cimport ContentMarkup, markup_of, read_pieces
from ..save.original cimport Original
from .fields cimport Window, choose_fields
from .splicing cimport Splice, around
from .storing cimport narrowed, store

@cython.final
cdef class Editor:
    cdef readonly Index index
    cdef readonly object source, retagged
    cdef object _siblings
    cdef dict _originals, _owners
    cdef int _walks

    cpdef Original original(self, source)
    cpdef ContentMarkup markup(self, BaseElement element)
    cpdef apply(self, Splice splice, list pieces, undeclared=*, leaving=*)
    @cython.locals(slot=ParentSlot)
    cdef _store(self, Window window, list order)
    cpdef check(self, node, bint elements_only=*)
    cdef list _moving(self, node, list given, str where)
    cdef ParentSlot _slot(self, BaseElement element)
    cdef _parent_if_any(self, node)
    cdef _note_comments(self, BaseElement parent, list pieces)
    cdef Splice _splice_at(self, node, bint only_comments=*)
