from ..model.slots cimport BaseElement
from ..model.tree cimport content
from .content cimport ContentMarkup, is_laid_out, markup_of, read_pieces
from .original cimport Original
from .text cimport Text
