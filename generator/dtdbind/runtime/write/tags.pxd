cimport cython

from ..model.slots cimport BaseElement, SlotLayout

cpdef dict attribute_texts(BaseElement element)
cpdef inside(scope)

cdef class Tags:
    cdef readonly bint is_document, reuses_text
    cdef readonly object defaults
    cdef object _origin, _scope, _overrides, _suspects
    cdef tuple _specified

    cpdef bint can_reuse_text(self, BaseElement element) except -1
    @cython.final
    cdef tuple _prepare(self, BaseElement element, scope)
    @cython.final
    @cython.locals(count=Py_ssize_t)
    cdef bint add_simple(self, BaseElement element, scope, list texts) except -1
    @cython.locals(tag=str)
    cpdef tuple start(self, BaseElement element, scope)
