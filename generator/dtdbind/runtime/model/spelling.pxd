cimport cython

from .nodes cimport Content, Node
from .slots cimport BaseElement

cpdef bytes concatenated(bytes before, bytes after)
cpdef bytes markup_of(Node text, Content content)
@cython.locals(node=Node, holder=Node, last=Node, result=list)
cpdef list with_text_joined(list nodes, str field, Content content)
