cimport cython

from ..model.slots cimport BaseElement, Slot, SlotLayout
from ..xml.tape cimport Tape
from .tables cimport ChildSlot, ReadTable

cdef object _append, _extend

cdef _extra_of(BaseElement element)
cdef _loaded_list(order, str field)

@cython.final
cdef class Recovery:
    cdef object locate, doctype

    @cython.locals(element=BaseElement, layout=SlotLayout, slot=Slot)
    cpdef BaseElement read(self, ReadTable table, Tape tape, Py_ssize_t index, origin, Py_ssize_t number)
    cdef _read_one_by_one(self, BaseElement element, ReadTable table, list tag)
    @cython.locals(field=ChildSlot, taken=list, texts=list, layout=SlotLayout)
    cpdef fill(self, BaseElement element, ReadTable table, list nodes)
    @cython.locals(field=ChildSlot, by_field=list)
    cdef list _store(self, BaseElement element, ReadTable table, list taken, order)
    cdef _set(self, BaseElement element, str field, value, str text, str label)
    cdef _invalid(self, BaseElement element, str field, str cause, text, nodes)
