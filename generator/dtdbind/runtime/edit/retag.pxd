from ..model.nodes cimport Content, Node
from ..model.slots cimport BaseElement
from .editor cimport Editor

cpdef BaseElement retag(Editor editor, element, cls)
cdef bint _is_mixed(BaseElement element) except -1
