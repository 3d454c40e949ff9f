cimport cython

from ..model.slots cimport BaseElement

@cython.final
cdef class FieldCheck:
    cdef object field, test
    cdef dict caches

@cython.locals(check=FieldCheck, element=BaseElement, checks=list)
cpdef bint is_surely_valid(grammar, root) except -1
