cimport cython

@cython.final
cdef class FieldCheck:
    cdef object slot, judge
    cdef dict verdicts

@cython.final
cdef class ElementPrecheck:
    cdef list tests
    cdef object automaton, start
