cimport cython

from ..keys.index cimport ParentSlot
from ..model.searching cimport index_between
from ..model.slots cimport BaseElement
from ..save.content cimport ContentMarkup, is_laid_out, nodes_in
from ..save.text cimport alternating
from .fields cimport Window, choose_fields

@cython.final
cdef class Splice:
    cdef readonly Window window
    cdef readonly ContentMarkup markup
    cdef readonly Py_ssize_t start, stop
    cdef readonly bint changes_fields

    cpdef bint is_laid_out(self, new) except -1
    cpdef list pieces_with(self, node, given, str where, bint adds_lines=*)
    cpdef list fields_for(self, list pieces, undeclared=*, leaving=*)

cpdef Splice around(ParentSlot slot, ContentMarkup markup, siblings)
@cython.locals(slot=ParentSlot)
cdef ParentSlot _nearest_known(slots, ContentMarkup markup, list passed)
