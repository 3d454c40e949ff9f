cimport cython

from .tape cimport Tape

cdef class Parser

@cython.final
cdef class Scan:
    cdef readonly bytes text
    cdef readonly Tape tape
    cdef readonly bint is_last
    cdef readonly object excess_growth
    cdef object begin, fault, prefix, _input, _element_only
    cdef bint is_too_deep, _has_placeholders

    cpdef Tape record(self)

@cython.final
cdef class Parser:
    cdef public object start
    cdef readonly bytes reopening
    cdef readonly object doctype, tables
    cdef object grammar, name, _allowance, _translator, _open_names, _open_lines
    cdef bint _in_cdata

    @cython.locals(tape=Tape)
    cpdef piece_of(self, Scan scan)
    cdef _stop(self, piece, Scan scan, fault)
