cimport cython

from .nodes cimport Content, ordered
from .slots cimport BaseElement

cpdef content(BaseElement element)
@cython.locals(nodes=Content)
cpdef Content checked_content(BaseElement element)
