cimport cython

@cython.final
cdef class LinkedAttribute:
    cdef readonly object declared, attribute
    cdef str name
    cdef object default

@cython.final
cdef class ElementChecks:
    cdef readonly object declared, automaton, start
    cdef readonly str name
    cdef readonly dict checks
    cdef readonly set required
    cdef list links
    cdef readonly bint has_free_prefix, is_empty, has_text, has_typed_text
    cdef bint ignores_space, ignores_text

@cython.final
@cython.freelist(8)
cdef class Place:
    cdef readonly str name
    cdef readonly Place parent
    cdef readonly ElementChecks rules
    cdef readonly Py_ssize_t nth, ordinal, line, column
    cdef public object state
    cdef public list text
    cdef public bint has_strayed
    cdef dict counts

@cython.final
cdef class Shortcut:
    cdef readonly object known
    cdef object marks
    cdef list spaces
    cdef bint is_token
    cdef readonly str by, after
    cdef set settled
    cdef public list ahead

    cdef _key(self, str text, list tag)
    cdef bint settles(self, link, str text, list tag, Place place) except -1

@cython.locals(at=Py_ssize_t)
cdef value_in(list tag, str name)
