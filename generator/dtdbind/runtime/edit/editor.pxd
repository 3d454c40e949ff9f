cimport cython

from ..model.field_changes cimport current_content, editable
from ..model.nodes cimport Content, Node
from ..model.parents cimport is_within, parent_within, parents_of
from ..model.slots cimport BaseElement
from ..model.splice cimport Change
from .fitting cimport choose_fields, text_in, transferred, undeclared_content

@cython.final
cdef class Place:
    cdef readonly BaseElement parent
    cdef readonly Content content
    cdef readonly Node node
    cdef readonly Py_ssize_t position

@cython.final
cdef class Editor:
    cdef readonly BaseElement root
    cdef readonly object source

    cpdef BaseElement parent(self, element)
    @cython.locals(parent=BaseElement, node=Node, at=Py_ssize_t)
    cpdef sibling(self, element, Py_ssize_t step)
    @cython.locals(place=Place, change=Change)
    cpdef replace(self, node, given, str where)
    @cython.locals(place=Place, change=Change)
    cpdef unwrap(self, element)
    cpdef check(self, node, bint elements_only=*)
    cdef _check_given(self, node, given, str where)
    @cython.locals(node=Node)
    cdef list _moving(self, Place place, list new, bint stays)
    cdef list _parents_in_tree(self, node)
    cdef Place _place(self, node)

@cython.locals(content=Content)
cdef Place _place_in(BaseElement parent, target)
cdef list _nodes_for(Place place, given)
cdef _check_arrival(Place place, Py_ssize_t position, list new, list leaving, undeclared)
cpdef commit(Change change, BaseElement parent, list new)
@cython.locals(node=Node)
cpdef bint link_comments(BaseElement parent, list nodes) except -1
