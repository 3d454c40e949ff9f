from ..model.slots cimport BaseElement
from ..model.tree cimport content
from .content cimport ContentMarkup, is_laid_out, markup_of, read_pieces
from .original cimport Original
from .text cimport Text

cdef bytes _text_markup(ContentMarkup markup, Py_ssize_t at, tuple leads, host)
cdef list _text_edits(BaseElement live, BaseElement old, Original original)
