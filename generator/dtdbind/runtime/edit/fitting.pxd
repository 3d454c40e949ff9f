cimport cython

from ..model.child_list cimport ChildField
from ..model.nodes cimport Content, Node
from ..model.slots cimport BaseElement
from ..read.drift cimport table_of

cpdef undeclared_content(BaseElement element, Content content)
@cython.locals(node=Node)
cpdef str text_in(list nodes)

@cython.locals(node=Node, field=ChildField)
cpdef choose_fields(BaseElement parent, list arriving, list leaving, undeclared)
@cython.locals(node=Node, field=ChildField)
cpdef str field_for(BaseElement parent, BaseElement child, list leaving, list filled, undeclared)
cpdef check_order(BaseElement parent, Content content, Py_ssize_t position, list arriving, list leaving)
@cython.locals(node=Node)
cdef list _declared(nodes)

@cython.locals(node=Node, nodes=list)
cpdef list transferred(Content old, BaseElement old_parent, BaseElement parent, Content content)
