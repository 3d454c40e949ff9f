cdef class State:
    cdef readonly object mask
    cdef readonly bint final
    cdef readonly dict moves
