cimport cython

from .slots cimport BaseElement

cpdef content(BaseElement element)

@cython.locals(nodes=list, loaded=list, at=Py_ssize_t)
cdef bint _is_as_loaded(BaseElement element, order, others) except -1
