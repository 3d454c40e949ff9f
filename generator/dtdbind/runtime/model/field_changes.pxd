cimport cython

from .child_list cimport ChildField
from .nodes cimport Content, Node
from .parents cimport hide_nodes
from .slots cimport BaseElement
from .source_nodes cimport read_content
from .splice cimport Change

cpdef identity(BaseElement element)
cpdef Content ordered_content(BaseElement element)
@cython.locals(content=Content)
cpdef Content current_content(BaseElement element)
@cython.locals(content=Content)
cpdef Content editable(BaseElement element)
@cython.locals(field=ChildField)
cpdef follow_fields(BaseElement element, Content content)
