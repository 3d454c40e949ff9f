cimport cython

from .model.child_list cimport ChildField
from .model.slots cimport BaseElement, Slot, SlotLayout

cpdef BaseElement blank(cls)

@cython.final
cdef class _Twins:
    cdef dict memo
    cdef bint is_pickle
    cdef list pending

    @cython.locals(element=BaseElement)
    cpdef of(self, value)
    @cython.locals(layout=SlotLayout, slot=Slot, field=ChildField)
    cdef copy_into(self, BaseElement twin, BaseElement element)
