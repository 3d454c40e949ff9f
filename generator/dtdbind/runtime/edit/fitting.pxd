cimport cython

from ..model.nodes cimport Content, Node
from ..model.slots cimport BaseElement

cpdef undeclared_content(BaseElement element, Content content)
@cython.locals(node=Node)
cpdef str text_in(list nodes)

@cython.locals(node=Node, filled=set)
cpdef choose_fields(BaseElement parent, arriving, leaving, undeclared)
@cython.locals(node=Node)
cdef str _field_for(BaseElement parent, BaseElement child, leaving, set filled, undeclared)
@cython.locals(node=Node)
cdef list _declared(nodes)

@cython.locals(node=Node, nodes=list)
cpdef list transferred(Content old, BaseElement old_parent, BaseElement parent, Content content)
