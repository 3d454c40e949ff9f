cimport cython

from .read.builder cimport Builder
from .read.drift cimport ReadTable
from .read.records cimport Ancestor, RecordReader, Section
from .save.original cimport is_unedited
from .xml.tape cimport Tape

cdef int DROPPED, SEALED

@cython.final
cdef class Rewriter:
    cdef object _binding, _events, _name, _function, _problems
    cdef object _linked_names, _excerpt, _source_editor, _violations
    cdef RecordReader _reader
    cdef Ancestor _parent
    cdef Builder _builder
    cdef list _parts
    cdef Py_ssize_t _copied
    cdef bint _drops_document, _is_empty, _has_line, _has_rules

    @cython.locals(reader=RecordReader)
    cdef bytes _rewritten(self, Section section)
    @cython.locals(reader=RecordReader, tape=Tape, builder=Builder, table=ReadTable, is_harmless=bint, end=Py_ssize_t, start=Py_ssize_t)
    cdef _rewrite_record(self, Section section, Py_ssize_t index, Py_ssize_t number)
    @cython.locals(start=Py_ssize_t)
    cdef Py_ssize_t _start_outside_entities(self, Section section, Py_ssize_t number) except -1
    @cython.locals(text=bytes, last=bytes, before=bytes, after=bytes, done=list)
    cdef bytes _take_output(self, bint is_last)
