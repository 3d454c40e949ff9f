cimport cython

from ..xml.tape cimport Tape
from .slots cimport BaseElement, SlotLayout

cdef int START, END, TEXT
cdef Py_ssize_t MAX_DEPTH

@cython.final
cdef class TextCollector:
    cdef object separator
    cdef tuple skipped
    cdef list pieces, open
    cdef Py_ssize_t shared
    cdef bint was_nested

    @cython.locals(element=BaseElement)
    cpdef str text_of(self, BaseElement root)
    @cython.locals(end=Py_ssize_t, kind=int)
    cdef _read(self, Tape tape, Py_ssize_t index, binding)
    @cython.locals(layout=SlotLayout, text=str)
    cdef _add_as_built(self, Tape tape, Py_ssize_t index)
    @cython.locals(layout=SlotLayout)
    cdef _add(self, text)
    @cython.locals(layout=SlotLayout)
    cdef _leave(self)
