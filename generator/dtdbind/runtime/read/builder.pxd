cimport cython

from dtdbind.core.listener cimport Listener
from dtdbind.core.shapes cimport Shape

@cython.final
cdef class Stage:
    cdef object kind, index, open_list
    cdef bint has_text, ignores_space, takes_text, is_complete
    cdef dict moves

@cython.final
cdef class Move:
    cdef Shape shape
    cdef Stage after, inside
    cdef object slot, text, parse, least_text
    cdef bint stays

cdef Stage stage_of(kind, index)

cdef class Builder(Listener):
    cdef object recovery, wanted, share, origin, parent, siblings, leaf, waiting
    cdef list ready, pieces, stack
    cdef set unwanted
    cdef Py_ssize_t count, step, room, top
    cdef Stage outside, threshold, stage
    cdef Move leaf_move

    cpdef begin(self)
    cpdef start(self, str name, tag)
    cpdef end(self, str name)
    cpdef text(self, str piece)
    cpdef foreign(self, namespaces)
    cpdef unresolved(self, str entity, str attribute)
    cdef Move _learn(self, str name)
    cdef _place(self, str name, element, Stage after)
    cdef _enter(self, element, Stage inside)
    cdef _open_leaf(self)
    cdef str _text(self)
    cdef _place_text(self)
    cdef _end_text(self, Move move)

cdef Py_ssize_t MAX_DEPTH
