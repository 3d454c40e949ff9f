cimport cython

from .model.slots cimport BaseElement
from .read.builder cimport Builder
from .read.drift cimport Drift, Placement
from .save.sections cimport Section
from .xml.tape cimport Tape

cdef int START, END, DROPPED, SEALED

@cython.final
cdef class Rewriter:
    cdef object _binding, _events, _target, _name, _is_wanted, _function, _problems
    cdef object _placements, _has_links, _excerpt, _rereader, _source_editor, _digest, _violations
    cdef Drift _drift
    cdef Builder _builder
    cdef list _parts
    cdef Py_ssize_t _shift, _parent, _copied
    cdef bint _drops_document, _has_line, _has_rules, _declares_space

    @cython.locals(tape=Tape, ancestors=list, kind=int, first=Py_ssize_t, stop=Py_ssize_t, number=Py_ssize_t, index=Py_ssize_t)
    cdef _rewrite_section(self, Section section)
    @cython.locals(tape=Tape, placement=Placement, is_harmless=bint, end=Py_ssize_t, start=Py_ssize_t)
    cdef _rewrite_record(self, Section section, Py_ssize_t index, Py_ssize_t number)
    @cython.locals(builder=Builder)
    cdef BaseElement _record(self, Placement placement, Py_ssize_t index, Py_ssize_t number)
    @cython.locals(text=bytes, last=bytes, before=bytes, after=bytes, done=list)
    cdef bytes _take_output(self, bint is_last)
