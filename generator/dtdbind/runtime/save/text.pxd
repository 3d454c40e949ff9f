cimport cython

from ..model.slots cimport BaseElement

@cython.final
@cython.no_gc
cdef class Text:
    cdef readonly object value
    cdef readonly bytes markup

cpdef list alternating(pieces)
cdef Text _as_one(list texts)
