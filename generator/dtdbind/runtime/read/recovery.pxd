cimport cython

from ..model.child_list cimport ChildField
from ..model.nodes cimport ordered
from ..model.slots cimport BaseElement, Slot, SlotLayout
from ..xml.tape cimport Tape
from .tables cimport ReadTable

@cython.final
cdef class Recovery:
    cdef object locate, doctype

    @cython.locals(element=BaseElement, layout=SlotLayout, slot=Slot)
    cpdef BaseElement read(self, ReadTable table, Tape tape, Py_ssize_t index, origin, Py_ssize_t number)
    cdef _read_one_by_one(self, BaseElement element, ReadTable table, list tag)
    @cython.locals(field=ChildField, taken=list, texts=list, names=list, own=list, others=list, last=Py_ssize_t, is_in_order=bint)
    cpdef fill(self, BaseElement element, ReadTable table, list items)
    @cython.locals(field=ChildField)
    cdef _store(self, BaseElement element, ReadTable table, list taken)
    cdef _set(self, BaseElement element, str field, value, str text, str label)
    cdef _invalid(self, BaseElement element, str field, str cause, text, nodes)
