cimport cython

from ..model.nodes cimport Content, Node
from ..model.slots cimport BaseElement

@cython.locals(node=Node, nodes=list)
cpdef list transferred(Content old, BaseElement old_parent, BaseElement parent, Content content)
