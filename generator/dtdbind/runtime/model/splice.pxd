cimport cython

from .child_list cimport ChildField
from .indentation cimport is_laid_out, lead, remove_line
from .nodes cimport Content, Node
from .slots cimport BaseElement, set_slice
from .spelling cimport with_text_joined

@cython.locals(old=list, name=str, node=Node, index=Py_ssize_t, field=ChildField)
cpdef splice(BaseElement parent, Content content, Py_ssize_t start, Py_ssize_t stop, list new, bint updates_fields)
@cython.locals(node=Node)
cdef list _fields_of(list nodes, list found)
@cython.locals(node=Node)
cdef list _of_field(list nodes, str field)
@cython.locals(node=Node, index=Py_ssize_t, field=ChildField)
cpdef swap(BaseElement parent, Content content, Py_ssize_t at, BaseElement child)
@cython.locals(before=Node, after=Node, joined=Node, start=Py_ssize_t, stop=Py_ssize_t, children=ChildField)
cpdef merge(BaseElement parent, Content content, Py_ssize_t at, Node text)

@cython.final
@cython.freelist(4)
cdef class Change:
    cdef readonly BaseElement parent
    cdef readonly Content content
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
    @cython.locals(node=Node, following=Node, nodes=list, position=Py_ssize_t, cut=Py_ssize_t, rest=bytes)
    cpdef insert_below(self, Py_ssize_t at, list new)
    @cython.locals(node=Node, following=Node)
    cpdef insert_above(self, Py_ssize_t at, list new)
    cdef (Py_ssize_t, Py_ssize_t) _outside_parts(self, Py_ssize_t at, Py_ssize_t step)
    @cython.locals(nodes=list, content=Content, start=Py_ssize_t, stop=Py_ssize_t, done=Py_ssize_t, at=Py_ssize_t, added=list, first=Py_ssize_t, last=Py_ssize_t, node=Node, new=list)
    cpdef commit(self, bint updates_fields=*, bint joins_text=*)

cdef bint _ends_text(Node node) except -1
