cimport cython

from .nodes cimport Content
from .slots cimport BaseElement, weak_link

cdef Py_ssize_t MAX_DEPTH

@cython.final
cdef class RemovalCount:
    cdef public long long count

cpdef link(BaseElement child, BaseElement parent)
@cython.locals(at=Py_ssize_t, removals=RemovalCount)
cpdef unlink(BaseElement child, BaseElement parent)
cpdef list parents_of(BaseElement child)
@cython.locals(found=list, seen=set)
cpdef list with_all_above(BaseElement element)
cpdef bint is_within(BaseElement element, BaseElement outer) except -1
@cython.locals(parent=BaseElement)
cpdef BaseElement parent_within(BaseElement element, BaseElement root)
cpdef report_keys(BaseElement element)
cpdef hide_nodes(BaseElement element, Content content)
@cython.locals(each=BaseElement, hidden=list)
cpdef show_to_collector(BaseElement parent, BaseElement child)
cdef bint _may_be_within(BaseElement element, BaseElement outer) except -1
cdef bint _is_plain_leaf(BaseElement element) except -1
