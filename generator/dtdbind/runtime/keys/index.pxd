cimport cython

from ..model.searching cimport index_between, index_near
from ..model.slots cimport BaseElement
from ..model.tree cimport content

cdef Py_ssize_t MAX_DEPTH

cpdef nodes_of(BaseElement parent, field)

@cython.final
cdef class ParentSlot:
    cdef readonly object node, field
    cdef readonly BaseElement parent
    cdef public Py_ssize_t position

    cpdef siblings(self)

@cython.final
cdef class Index:
    cdef readonly BaseElement root
    cdef dict _by_key, _slots, _last_positions, _loaded_children
    cdef object _lists
    cdef ParentSlot _last

    cpdef ParentSlot slot(self, BaseElement element)
    cpdef ParentSlot locate(self, element)
    @cython.locals(slot=ParentSlot)
    cpdef list ancestors(self, element)
    cpdef ParentSlot hinted_slot(self, BaseElement element)
    cpdef note(self, ParentSlot slot)
    cpdef forget(self, element)
    cdef _remember(self, ParentSlot slot)
    cdef list _note_children(self, BaseElement parent)
    @cython.locals(at=Py_ssize_t, last=Py_ssize_t)
    cdef bint _is_in_its_list(self, ParentSlot slot, bint searches) except -1
    @cython.locals(slot=ParentSlot)
    cdef bint _is_attached(self, BaseElement element, bint searches=*) except -1
    @cython.locals(parent=BaseElement, children=list)
    cdef _look_by_number(self, BaseElement element)
