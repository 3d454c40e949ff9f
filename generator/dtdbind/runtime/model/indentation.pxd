cimport cython

from .nodes cimport Node
from .parents cimport parents_of
from .slots cimport BaseElement

@cython.locals(start=Py_ssize_t)
cpdef bytes lead(bytes text, at=*)
cpdef remove_line(Node node, Node following)
cpdef xml_space(BaseElement element)
cpdef bint is_laid_out(BaseElement element) except -1
