from dtdbind.core.listener cimport Listener

cdef class Translator(Listener):
    cdef Listener listener
    cdef object scope, undeclared_entities
    cdef public bint has_undeclared_entities
    cdef bint has_aliases
    cdef tuple in_force, told
    cdef Py_ssize_t depth, entered_at
    cdef list outer

    cdef _set_scope(self, scope)
    cpdef start(self, str name, tag)
    cpdef end(self, str name)
    cpdef text(self, str piece)
    cpdef cdata(self)
    cpdef comment_or_pi(self, str target)
