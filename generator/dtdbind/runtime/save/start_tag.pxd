cimport cython

from ..model.slots cimport BaseElement
from ..write.tags cimport attribute_texts
from .original cimport Original

cpdef bint has_bare_tag(BaseElement element) except -1
cpdef bytes written_name(BaseElement live, BaseElement old, Original original)
@cython.locals(name=bytes, start=Py_ssize_t, end=Py_ssize_t)
cpdef list name_edits(BaseElement live, BaseElement old, Original original)
cpdef edit_of(start, end, bytes text)
