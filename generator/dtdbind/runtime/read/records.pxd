cimport cython

from ..model.slots cimport BaseElement
from ..xml.tape cimport Tape
from .builder cimport Builder
from .drift cimport Drift, Placement

cdef int START, END, NAMESPACES, _BATCH

@cython.final
cdef class RecordReader:
    cdef object events, is_wanted, placements, unfinished_origin, plain_recovery
    cdef public object envelope
    cdef readonly str first_skipped
    cdef readonly Drift drift
    cdef list origins, stretches
    cdef Tape unfinished
    cdef object piece
    cdef Py_ssize_t index, stop, number

    @cython.locals(tape=Tape, found=list, placement=Placement, index=Py_ssize_t, end=Py_ssize_t, kind=int)
    cpdef list take(self)
    cdef bint _is_record(self, Tape tape, Py_ssize_t index, origin) except -1
    cdef _hold(self, Tape tape, Py_ssize_t index, origin)
    cdef _continue(self, Tape tape, Tape held, list found)

    @cython.locals(placement=Placement, builder=Builder, unreadable=Py_ssize_t)
    cdef BaseElement _record(self, Tape tape, origin, list stretches)
