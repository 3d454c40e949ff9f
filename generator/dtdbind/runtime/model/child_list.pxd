cimport cython

from .nodes cimport index_near
from .parents cimport link, show_to_collector, unlink
from .slots cimport BaseElement, Slot, set_slice, weak_link

cdef object NO_CHILDREN, ref

cdef class ChildList(list):
    cdef public object owner

@cython.final
cdef class ChildField:
    cdef object info
    cdef readonly str name
    cdef readonly Slot slot
    cdef readonly Py_ssize_t number
    cdef readonly bint is_list, is_required
    cdef public object plain
    cdef set _accepted

    cpdef get(self, BaseElement element)
    cpdef items(self, BaseElement element)
    @cython.locals(items=list, count=Py_ssize_t, is_blank=bint)
    cpdef assign(self, BaseElement element, value)
    cdef list _items_in(self, value)
    cdef fill(self, BaseElement element, list items)
    cpdef check(self, BaseElement element, list items)
    cpdef change(self, BaseElement element, Py_ssize_t start, Py_ssize_t stop, list items, bint is_first)
    @cython.locals(at=Py_ssize_t)
    cpdef store(self, BaseElement element, Py_ssize_t start, Py_ssize_t stop, list items)
    cpdef store_list(self, BaseElement element, items)
    @cython.locals(children=ChildList)
    cdef _new_list(self, BaseElement element, items)
    cdef _store_child(self, BaseElement element, BaseElement child)

@cython.locals(field=ChildField, element=BaseElement)
cdef _change(children, Py_ssize_t start, Py_ssize_t stop, list items, bint is_first=*)
@cython.locals(at=Py_ssize_t)
cpdef Py_ssize_t index_of(children, element) except -2
cdef bint _has_nodes(BaseElement element) except -1
