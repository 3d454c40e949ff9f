cimport cython

from dtdbind.core.expat cimport Parser
from dtdbind.core.listener cimport Listener
from dtdbind.core.place cimport Place, ElementChecks

cdef class Matcher(Listener):
    cdef object judge
    cdef dict rules, shortcuts
    cdef Py_ssize_t count, depth
    cdef readonly Place top
    cdef Parser parser
    cdef bint is_thorough

    cpdef begin(self)
    cpdef start(self, str name, tag)
    cpdef end(self, str name)
    cpdef text(self, str piece)
    cpdef cdata(self)
    cpdef comment_or_pi(self, str target)
    cpdef foreign(self, namespaces)
    cpdef unresolved(self, str entity, str attribute)

    @cython.locals(at=Py_ssize_t, required=Py_ssize_t)
    cdef bint _fits(self, ElementChecks rules, list attributes) except -1

cdef Py_ssize_t MAX_DEPTH
