cimport cython

from .indentation cimport is_laid_out, lead, remove_line
from .nodes cimport Content, Node
from .slots cimport BaseElement
from .spelling cimport as_one_item

@cython.locals(old=list, gone=list, come=list, node=Node, index=Py_ssize_t, fields=dict)
cpdef splice(BaseElement parent, Content content, Py_ssize_t start, Py_ssize_t stop, list new, bint updates_fields)

@cython.final
cdef class Change:
    cdef BaseElement parent
    cdef Content content
    cdef list nodes
    cdef readonly bint is_laid_out
    cdef list _steps

    @cython.locals(node=Node)
    cpdef bint has_lines(self, Py_ssize_t start, Py_ssize_t stop, list new) except -1
    cpdef put(self, Py_ssize_t start, Py_ssize_t stop, list new)
    @cython.locals(node=Node, following=Node)
    cpdef remove(self, Py_ssize_t at)
    @cython.locals(old=Node, first=Node)
    cpdef replace(self, Py_ssize_t at, list new, owner=*)
    @cython.locals(node=Node, following=Node)
    cpdef insert_below(self, Py_ssize_t at, list new)
    @cython.locals(node=Node, following=Node)
    cpdef insert_above(self, Py_ssize_t at, list new)
    cdef tuple _outside_parts(self, Py_ssize_t at, Py_ssize_t step)
    @cython.locals(nodes=list, content=Content, start=Py_ssize_t, stop=Py_ssize_t, done=Py_ssize_t, first=Py_ssize_t, last=Py_ssize_t, node=Node, new=list)
    cpdef commit(self, bint updates_fields=*, bint joins_text=*)

cdef bint _ends_text(Node node) except -1
@cython.locals(start=Py_ssize_t, at=Py_ssize_t, first=Node, result=list)
cpdef list with_text_joined(list nodes, str field, Content content)
