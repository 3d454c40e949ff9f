cimport cython

from ..model.child_list cimport ChildField, index_of
from ..model.field_changes cimport current_content, editable, ordered_content
from ..model.nodes cimport Content, Node, index_near
from ..model.parents cimport is_within, parent_within, parents_of
from ..model.slots cimport BaseElement
from ..model.source_nodes cimport plain_text_of
from ..model.splice cimport Change, merge, swap
from .fitting cimport check_order, choose_fields, field_for, text_in, transferred, undeclared_content
from .retag cimport can_share_text, check_class, with_same_attributes

cdef str UNRESOLVED

@cython.final
@cython.freelist(4)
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
    @cython.locals(node=Node, at=Py_ssize_t)
    cpdef sibling(self, element, Py_ssize_t step)
    @cython.locals(each=Place, position=Py_ssize_t, at=Py_ssize_t)
    cpdef replace(self, node, given, str where)
    @cython.locals(following=Node, end_tag=Node, first=Node)
    cpdef unwrap(self, element)
    @cython.locals(field=ChildField)
    cpdef wrap(self, element, wrapper)
    cpdef retag(self, element, cls)
    @cython.locals(field=ChildField)
    cdef _substitute(self, BaseElement old, BaseElement new)
    cpdef check(self, node, bint elements_only=*)
    cdef _check_given(self, node, given, str where)
    @cython.locals(node=Node)
    cdef list _moving(self, Place place, list new, bint stays)
    cdef list _parents_in_tree(self, node)
    cdef Place _place(self, node)

cdef Place _place_in(BaseElement parent, target)
cdef bint _can_swap(BaseElement parent, new) except -1
cdef list _nodes_for(Place place, given)
@cython.locals(node=Node)
cdef bint _are_elements(list nodes) except -1
cdef _check_arrival(Place place, Py_ssize_t position, list new, list leaving, undeclared)
cpdef commit(Change change, list new)
@cython.locals(node=Node)
cpdef bint link_comments(BaseElement parent, list nodes) except -1
