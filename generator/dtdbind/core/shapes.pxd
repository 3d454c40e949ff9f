cimport cython
from cpython.object cimport PyObject

ctypedef Py_ssize_t Count

cdef struct Field:
    Py_ssize_t offset
    const char* name
    PyObject* about   # borrowed from `Shape.members`
    PyObject* blank   # borrowed from `Shape.blanks`
    int holds
    bint is_optional

@cython.final
cdef class Shape:
    cdef readonly object kind
    cdef readonly str name, closing
    cdef readonly bint branches, is_empty, has_text
    cdef object cls
    cdef str opening
    cdef list members, blanks
    cdef Field* fields
    cdef Py_ssize_t attributes, count, required, origin, at, extra
    cdef public bint may_cycle
    cdef bint has_plain_text

    cdef bint fits(self, object element) except -1
    cdef int lay_out(self) except -1
    cdef int learn(self, list texts, object share, object origin) except -1
    cdef object blank(self, object origin, Py_ssize_t at)
    cdef object read(self, object tag, object share, object origin, Py_ssize_t at)
    cdef str write(self, object element)
    cdef bint same(self, object a, object b) except -1
    cdef object nodes(self, object element)
    cdef int push(self, object element, list stack) except -1
    cpdef object slot(self, str field)

cdef object cached(object memo, object key)
cdef Shape shape_of(object node)
cdef object origin_of(object node)
cdef object at_of(object node)
cdef object extra_of(object node)
cdef object load(object element, object slot)
cdef int store(object element, object slot, object value) except -1
cdef int append(object nodes, object node) except -1
