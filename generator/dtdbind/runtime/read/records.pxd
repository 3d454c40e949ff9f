cimport cython

from ..model.slots cimport BaseElement
from ..xml.scanning cimport find_byte
from ..xml.tape cimport Tape
from .builder cimport Builder
from .drift cimport Drift, Placement, ReadTable

cdef int START, END, TEXT, NAMESPACES, _BATCH
cdef char _CLOSE

cdef class Section

@cython.final
@cython.freelist(16)
cdef class Ancestor:
    cdef readonly Ancestor parent
    cdef readonly Section section
    cdef readonly Py_ssize_t index, number
    cdef object origin

@cython.final
cdef class Section:
    cdef public object start, stop
    cdef readonly object piece, lead
    cdef readonly Tape tape
    cdef readonly bytes text
    cdef readonly Py_ssize_t reopened

    cpdef Py_ssize_t start_offset(self, Py_ssize_t number) except -1
    @cython.locals(tape=Tape, text=bytes, found=bytes, end=Py_ssize_t, following=Py_ssize_t, offset=Py_ssize_t, depth=Py_ssize_t)
    cpdef Py_ssize_t end_offset(self, Py_ssize_t index, Py_ssize_t number) except -1

@cython.final
cdef class RecordReader:
    cdef object events, placements, origin, _lead
    cdef public object envelope
    cdef readonly object is_wanted, unfinished
    cdef readonly str first_skipped
    cdef readonly Drift drift
    cdef Section section
    cdef Ancestor parent
    cdef Builder _builder
    cdef Py_ssize_t index, number, _stop, _next_index, _next_number

    @cython.locals(tape=Tape, index=Py_ssize_t, number=Py_ssize_t, kind=int)
    cpdef bint advance(self) except -1
    cdef bint _is_record(self, Tape tape) except -1
    @cython.locals(section=Section, end=Py_ssize_t)
    cdef bint _pass_record(self, Tape tape) except -1
    @cython.locals(new=Ancestor)
    cdef _open_ancestor(self, Tape tape)
    @cython.locals(placement=Placement)
    cpdef ReadTable table(self)
    @cython.locals(tape=Tape, table=ReadTable, builder=Builder, index=Py_ssize_t, end=Py_ssize_t, unreadable=Py_ssize_t)
    cdef BaseElement _record(self)
