cimport cython

from ..model.slots cimport BaseElement

@cython.final
cdef class FieldCheck:
    cdef object attribute, field
    cdef bint needs_context
    cdef dict caches

    cpdef test(self, value)

@cython.locals(check=FieldCheck, element=BaseElement, checks=list)
cpdef bint is_surely_valid(grammar, root) except -1
