cimport cython

from ..model.field_changes cimport current_content
from ..model.nodes cimport Content, Node
from ..model.slots cimport BaseElement
from ..model.spelling cimport markup_of
from ..model.tree cimport content
from .original cimport Original

cdef Content _nodes_of(BaseElement live)
@cython.locals(a=Node)
cdef bint _is_all_text(Content written, Py_ssize_t start, Py_ssize_t stop) except -1
@cython.locals(node=Node)
cdef bytes _lead_of(Content written, Py_ssize_t at, bytes space, leads)
cdef list _text_edits(BaseElement live, BaseElement old, Original original)
