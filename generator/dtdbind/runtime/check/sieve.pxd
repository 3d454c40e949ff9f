cimport cython

@cython.final
cdef class Probe:
    cdef object slot, judge
    cdef dict verdicts

@cython.final
cdef class Mesh:
    cdef list tests
    cdef object automaton, start
