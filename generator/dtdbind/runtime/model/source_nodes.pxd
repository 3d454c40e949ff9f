cimport cython

from ..xml.scanning cimport find_byte
from ..xml.spans cimport Spans, spans_of
from ..xml.tape cimport Tape
from .child_list cimport ChildField
from .nodes cimport Content, Node
from .slots cimport BaseElement

cdef int START, TEXT
cdef char _OPEN, _SLASH

@cython.final
cdef class GapReader:
    cdef Content content
    cdef bint has_text
    cdef str field

    @cython.locals(content=Content, first=Py_ssize_t, at=Py_ssize_t, node=Node, markup=bytes)
    cpdef read(self, bytes text, Py_ssize_t start, Py_ssize_t stop, str value, Node after)
    @cython.locals(text=Node)
    cpdef add(self, bytes markup, str value, Node after)

@cython.locals(content=Content, spans=Spans, tape=Tape, gaps=GapReader, held=dict, number=Py_ssize_t, index=Py_ssize_t, end=Py_ssize_t, kind=int, value=str, text=bytes, node=Node, at=Py_ssize_t, last=Py_ssize_t, start=Py_ssize_t, stop=Py_ssize_t)
cpdef Content read_content(BaseElement element, source)
@cython.locals(spans=Spans, index=Py_ssize_t, start=Py_ssize_t, stop=Py_ssize_t)
cpdef Node plain_text_of(BaseElement element, Content content)
@cython.locals(child=BaseElement, field=ChildField, found=dict)
cdef dict _loaded_children(BaseElement element, source)
