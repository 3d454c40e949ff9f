cimport cython

from dtdbind.core.shapes cimport Shape
from dtdbind.core.text cimport Escaper

@cython.final
cdef class Emitter:
    cdef object tags
    cdef str indent
    cdef Escaper escaper
    cdef public list parts

    @cython.locals(room=Py_ssize_t, is_old=bint)
    cpdef tree(self, root, scope, str lead=*, depth=*)

cdef str _with_defaults(str tag, Shape shape, tuple names)
cdef bint _has_any(str tag, tuple needles) except -1
cdef Py_ssize_t MAX_DEPTH
