cimport cython

@cython.final
cdef class Rules:
    cdef readonly object declared, automaton, start
    cdef readonly str name
    cdef readonly dict checks
    cdef readonly set required
    cdef readonly bint is_linked, has_free_prefix, is_empty, has_text, has_typed_text

@cython.final
@cython.freelist(8)
cdef class Place:
    cdef readonly str name
    cdef readonly Place parent
    cdef readonly Rules rules
    cdef readonly Py_ssize_t nth, ordinal, line, column
    cdef public object state
    cdef public list text
    cdef public bint has_strayed
    cdef dict counts
