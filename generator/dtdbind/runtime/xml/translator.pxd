cimport cython

from .tape cimport AttributeTest, Tape

cdef int START, END, TEXT, NAMESPACES

@cython.final
cdef class RecordingTables:
    cdef readonly object element_only
    cdef AttributeTest _other_namespaces

    cpdef bint needs_translating(self, Tape tape) except -1

@cython.final
cdef class Translator:
    cdef bint has_prefixes
    cdef list stack
    cdef readonly str first_entity
    cdef readonly dict written

    @cython.locals(
        tape=Tape, declaring=list, rewrites=bint, kind=int, index=Py_ssize_t, done=Py_ssize_t,
        depth=Py_ssize_t, changed_at=Py_ssize_t, next_declaring=Py_ssize_t,
    )
    cpdef Tape translated(self, Tape source, Py_ssize_t first)
    cdef _add_start(self, Tape tape, Tape source, Py_ssize_t index, Py_ssize_t depth, bint may_declare)
