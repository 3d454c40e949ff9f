cimport cython

from .splice cimport Change
from .nodes cimport Content, Node
from .slots cimport BaseElement
from .source_nodes cimport read_content

cpdef identity(BaseElement element)
@cython.locals(content=Content)
cpdef Content current_content(BaseElement element)
@cython.locals(content=Content)
cpdef Content editable(BaseElement element)
cpdef follow_fields(BaseElement element, Content content)
