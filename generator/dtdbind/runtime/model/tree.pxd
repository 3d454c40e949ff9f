cimport cython

from .nodes cimport Content, Node as ContentNode, ordered
from .slots cimport BaseElement

cpdef content(BaseElement element)
@cython.locals(nodes=Content, node=ContentNode, text_field=str, unmatched=Py_ssize_t)
cpdef Content checked_content(BaseElement element)
