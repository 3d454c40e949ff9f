cdef class Listener:
    cdef public bint wants_comments, ignores_space, ignores_text

    cpdef begin(self)
    cpdef start(self, str name, tag)
    cpdef end(self, str name)
    cpdef text(self, str piece)
    cpdef cdata(self)
    cpdef comment_or_pi(self, str target)
    cpdef foreign(self, namespaces)
    cpdef unresolved(self, str entity, str attribute)

cdef class Relay(Listener):
    cdef tuple listeners

    cpdef begin(self)
    cpdef start(self, str name, tag)
    cpdef end(self, str name)
    cpdef text(self, str piece)
    cpdef cdata(self)
    cpdef comment_or_pi(self, str target)
    cpdef foreign(self, namespaces)
    cpdef unresolved(self, str entity, str attribute)
