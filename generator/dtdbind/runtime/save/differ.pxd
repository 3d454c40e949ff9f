cimport cython

from ..model.slots cimport BaseElement, SlotLayout

cpdef Py_ssize_t first_change(list pairs, Py_ssize_t at) except -1

@cython.locals(layout=SlotLayout, child=BaseElement, was=BaseElement, at=Py_ssize_t, is_regular=bint, has_new_tag=bint)
cpdef list children_to_compare(BaseElement live, BaseElement old)

cdef bint _has_same_text(BaseElement live, BaseElement old) except -1
cpdef bint has_same_tag(BaseElement live, BaseElement old) except -1
