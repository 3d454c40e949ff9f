cimport cython

from ..model.child_list cimport ChildField, ChildList
from ..model.nodes cimport ordered
from ..model.parents cimport hide_nodes
from ..model.slots cimport BaseElement, Slot, SlotLayout, UnbuiltContent, weak_link
from ..xml.tape cimport Tape
from .drift cimport Placement, ReadTable

@cython.final
cdef class Recovery:
    cdef object locate, doctype

    @cython.locals(element=BaseElement, layout=SlotLayout, slot=Slot)
    cpdef BaseElement read(self, ReadTable table, Tape tape, Py_ssize_t index, origin, Py_ssize_t number)
    cdef _read_attribute(self, BaseElement element, attribute, text)
    cdef str _unread_entity(self, str text)
    @cython.locals(field=ChildField, others=ChildField, texts=list, names=list, last=Py_ssize_t, is_in_order=bint)
    cpdef fill(self, BaseElement element, ReadTable table, list items)
    cdef _set(self, BaseElement element, str field, value, str text, str label)
    cdef _invalid(self, BaseElement element, str field, str cause, text, nodes)

cdef int START, TEXT, NAMESPACES, BAD_ATTRIBUTES, IRREGULAR

cdef class Builder(UnbuiltContent):
    cdef readonly object origin
    cdef Recovery recovery

    cpdef BaseElement element(self, ReadTable table, Py_ssize_t index, origin, Py_ssize_t number)
    @cython.locals(table=ReadTable)
    cdef _build(self, BaseElement element)

    @cython.final
    @cython.locals(tape=Tape, layout=SlotLayout, element=BaseElement, flags=int, last=Py_ssize_t)
    cdef BaseElement _element(self, ReadTable table, Py_ssize_t index, origin, Py_ssize_t number, list irregular)

    @cython.final
    @cython.locals(tape=Tape, table=ReadTable, end=Py_ssize_t, index=Py_ssize_t, number=Py_ssize_t, kind=int, placement=Placement, child=BaseElement, last=ChildField, field=ChildField, children=ChildList)
    cdef _fill(self, BaseElement parent, list items, list irregular)

    @cython.locals(element=BaseElement)
    cpdef _recover(self, list irregular)

@cython.locals(tape=Tape, index=Py_ssize_t)
cpdef bytes dump_content(UnbuiltContent unbuilt, BaseElement element)

@cython.locals(tape=Tape)
cpdef restore_content(BaseElement element, bytes dump)
