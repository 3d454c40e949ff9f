cimport cython

from ..model.field_changes cimport current_content
from ..model.indentation cimport is_laid_out
from ..model.nodes cimport Content, Node
from ..model.slots cimport BaseElement
from ..model.spelling cimport concatenated, markup_of
from ..model.tree cimport content
from ..write.emitter cimport Emitter
from ..write.tags cimport Tags
from .original cimport Original, children_to_compare, has_same_tag, is_unedited, keeps_tags
from .start_tag cimport edit_of, has_bare_tag, name_edits

cdef class _ReusingTags(Tags):
    cdef Original own
    cdef dict _others

    @cython.final
    cdef Original original_of(self, BaseElement element)
    cpdef bint can_reuse_text(self, BaseElement element) except -1

@cython.final
cdef class SourceEditor:
    cdef readonly Original original
    cdef readonly bint harmless
    cdef readonly list changed
    cdef _ReusingTags _tags
    cdef object _grammar, _doctype, _root, _indent
    cdef bint _loses_its_dtd
    cdef dict _emitters

    cdef bint _has_other_defaults(self, Original original) except -1
    cdef _tag_edits(self, BaseElement live, BaseElement old, Original original, scope)
    cdef _leads(self, BaseElement live, BaseElement old, Original original)

cdef list _text_edits(BaseElement live, BaseElement old, Original original)
