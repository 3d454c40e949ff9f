cimport cython

from dtdbind.core.shapes cimport Shape
from dtdbind.core.text cimport Sink

@cython.final
cdef class Emitter:
    cdef object tags
    cdef str indent
    cdef Sink sink
    cdef public list parts

    @cython.locals(room=Py_ssize_t, level=Py_ssize_t, count=Py_ssize_t, is_old=bint, is_plain=bint, indented=str, own=str)
    cpdef tree(self, root, scope, str lead=*, depth=*)

cpdef bint keeps_space(str tag, nodes) except -1
cdef str _with_defaults(str tag, Shape shape, tuple names)
cdef bint _has_any(str tag, tuple needles) except -1
cdef Py_ssize_t MAX_DEPTH
