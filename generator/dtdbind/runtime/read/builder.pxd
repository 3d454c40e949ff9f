cimport cython

from ..model.child_list cimport ChildField, ChildList
from ..model.slots cimport BaseElement, SlotLayout, UnbuiltContent, weak_link
from ..xml.tape cimport Tape
from .recovery cimport Recovery
from .tables cimport Placement, ReadTable

cdef int START, TEXT, NAMESPACES, BAD_ATTRIBUTES, IRREGULAR

cdef class Builder(UnbuiltContent):
    cdef readonly object origin
    cdef Recovery recovery

    cpdef BaseElement element(self, ReadTable table, Py_ssize_t index, origin, Py_ssize_t number)
    cpdef adopt(self, BaseElement element)
    @cython.locals(table=ReadTable)
    cdef _build(self, BaseElement element)

    @cython.final
    @cython.locals(tape=Tape, layout=SlotLayout, element=BaseElement, flags=int, last=Py_ssize_t)
    cdef BaseElement _element(self, ReadTable table, Py_ssize_t index, origin, Py_ssize_t number, list irregular)

    @cython.final
    @cython.locals(end=Py_ssize_t, index=Py_ssize_t, number=Py_ssize_t, kind=int, placement=Placement, child=BaseElement)
    cdef list _content(self, BaseElement parent, ReadTable table, list irregular)

    @cython.final
    @cython.locals(last=ChildField, field=ChildField, child=BaseElement, placement=Placement, children=ChildList)
    cdef _fill(self, BaseElement element, ReadTable table, list nodes)

    @cython.locals(element=BaseElement, table=ReadTable)
    cpdef _recover(self, list irregular)
