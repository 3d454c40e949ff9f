from ..model.slots cimport BaseElement

cpdef bint keeps_tags(BaseElement live, BaseElement old) except -1
