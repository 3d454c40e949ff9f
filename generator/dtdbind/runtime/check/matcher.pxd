cimport cython

from ..grammar.content_model cimport State
from ..xml.tape cimport AttributeTest, Tape

cdef int START, END, TEXT, CDATA, NAMESPACES
cdef State _NO_STATE

@cython.final
cdef class LinkedAttribute:
    cdef readonly object declared, attribute, default
    cdef readonly str name, by, after
    cdef object variables, refers_to
    cdef tuple defines
    cdef bint may_have_spaces, has_ids

@cython.final
cdef class NameFaults:
    cdef object attribute, is_usual

@cython.final
cdef class ElementChecks:
    cdef readonly object declared, automaton, required
    cdef readonly str name, written
    cdef State start
    cdef readonly dict faults
    cdef AttributeTest attribute_test, unlinked_test
    cdef list links
    cdef readonly bint may_be_plain_leaf, has_linked_default, has_free_prefix, is_empty, has_text, has_typed_text

@cython.final
@cython.no_gc
@cython.freelist(32)
cdef class ElementFrame:
    cdef public str name
    cdef public ElementFrame parent
    cdef public ElementChecks checks
    cdef public Py_ssize_t nth, ordinal
    cdef public long long location
    cdef public State state
    cdef public object namespaces
    cdef public list text
    cdef public bint has_stray_content
    cdef str last_child
    cdef Py_ssize_t last_nth
    cdef readonly dict counts

    cdef _reset(self, str name, ElementFrame parent)
    @cython.locals(frame=ElementFrame)
    cpdef ElementFrame child(self, str name, Py_ssize_t ordinal)
    cpdef Py_ssize_t count_child(self, str name) except -1

@cython.final
cdef class KeyTable:
    cdef readonly dict ids
    cdef readonly object by_space, settled
    cdef readonly list ahead

    cdef bint settles(self, LinkedAttribute link, str text, list tag, ElementFrame frame) except -1
    cdef bint _is_new_key(self, LinkedAttribute link, str text) except -1

cdef _in_context(LinkedAttribute link, str text, list tag)

@cython.locals(at=Py_ssize_t)
cdef value_in(list tag, str name, default)

@cython.final
cdef class Matcher:
    cdef readonly ElementFrame top
    cdef readonly Py_ssize_t count, index
    cdef object checks_by_name, namespaces
    cdef KeyTable keys
    cdef public int heeded_flags
    cdef bint is_thorough

    @cython.locals(
        first=Py_ssize_t, index=Py_ssize_t, kind=int, flags=int, end=Py_ssize_t, is_short=bint,
        frame=ElementFrame, parent=ElementFrame, checks=ElementChecks,
    )
    cpdef run(self, validator, Tape tape, Py_ssize_t start, Py_ssize_t stop, locations)
    cdef bint _passes_as_leaf(self, Tape tape, Py_ssize_t index, Py_ssize_t end, ElementChecks checks, ElementFrame parent) except -1

    @cython.locals(checks=ElementChecks, is_suspect=bint, has_links=bint)
    cdef _start(self, validator, Tape tape, Py_ssize_t index, ElementFrame frame, ElementFrame parent)
    @cython.locals(link=LinkedAttribute)
    cdef _check_links(self, validator, ElementFrame frame, ElementChecks checks, list tag)

    @cython.locals(parent=ElementFrame)
    cdef _leave(self, validator, ElementFrame frame)
