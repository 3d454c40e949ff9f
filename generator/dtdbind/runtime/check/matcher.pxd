cimport cython

from ..xml.tape cimport Tape
from .frames cimport ElementChecks, ElementFrame, LinkedAttribute, Shortcut

cdef int START, END, TEXT, CDATA, NAMESPACES

@cython.final
cdef class Matcher:
    cdef readonly ElementFrame top
    cdef readonly Py_ssize_t count, index
    cdef object checks_by_name, namespaces
    cdef dict shortcuts
    cdef public int heeded_marks
    cdef bint is_thorough

    @cython.locals(
        first=Py_ssize_t, index=Py_ssize_t, kind=int, marks=int, end=Py_ssize_t, is_short=bint,
        frame=ElementFrame, parent=ElementFrame, checks=ElementChecks,
    )
    cpdef run(self, validator, Tape tape, Py_ssize_t start, Py_ssize_t stop, locations)
    @cython.locals(checks=ElementChecks, moves=dict)
    cdef bint _passes_as_leaf(self, Tape tape, Py_ssize_t index, Py_ssize_t end, ElementFrame parent) except -1

    @cython.locals(checks=ElementChecks, moves=dict, is_suspect=bint, is_plain=bint)
    cdef _start(self, validator, Tape tape, Py_ssize_t index, ElementFrame frame, ElementFrame parent)
    @cython.locals(link=LinkedAttribute, shortcut=Shortcut)
    cdef _check_links(self, validator, ElementFrame frame, ElementChecks checks, list tag)

    @cython.locals(parent=ElementFrame)
    cdef _leave(self, validator, ElementFrame frame)
