cimport cython

@cython.final
@cython.freelist(16)
cdef class Node:
    cdef public object value, item, owner
    cdef public str field
    cdef public bytes markup, space
    cdef public bint needs_line

    @cython.locals(node=Node)
    cpdef Node copy(self, value)

@cython.final
@cython.freelist(4)
cdef class Content:
    cdef public list nodes
    cdef public object source, is_in_order
    cdef public bytes newline
    cdef public dict owners, known_members
    cdef public bint has_markup, has_stray_comments
    cdef public str only_field
    cdef list _recent, _recent_members

    @cython.locals(node=Node, members=list)
    cpdef list members(self, str field)
    @cython.locals(node=Node)
    cpdef list items(self)
    @cython.locals(node=Node, at=Py_ssize_t, count=Py_ssize_t)
    cpdef bint has_items(self, str field, items) except -1
    cpdef Py_ssize_t position(self, target) except -2
    @cython.locals(node=Node)
    cpdef bint is_all(self, str field) except -1
    @cython.locals(nodes=list, members=list, distance=Py_ssize_t, at=Py_ssize_t, node=Node)
    cpdef Py_ssize_t count_before(self, Py_ssize_t position, str field) except -1

@cython.locals(guesses=list, reach=Py_ssize_t, guess=Py_ssize_t, at=Py_ssize_t)
cpdef Py_ssize_t index_near(items, target, list recent) except -2
@cython.locals(node=Node)
cdef _value_of(item)
@cython.locals(node=Node, nodes=list)
cpdef Content ordered(order)
