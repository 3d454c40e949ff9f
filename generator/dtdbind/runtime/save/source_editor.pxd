from ..model.field_changes cimport current_content
from ..model.nodes cimport Content, Node
from ..model.slots cimport BaseElement
from ..model.spelling cimport concatenated, markup_of
from ..model.tree cimport content
from .original cimport Original
from .start_tag cimport keeps_tags
