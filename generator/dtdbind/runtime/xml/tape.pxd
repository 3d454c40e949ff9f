cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

cpdef enum:
    START, END, TEXT, COMMENT, INSTRUCTION, CDATA, NAMESPACES

cdef packed struct Event:
    uint32_t offset  # of its strings in `Tape.strings`; they end where the next event's start
    int32_t number
    uint8_t bits  # three for its kind, and above them five flags

cdef struct OpenTag:
    int32_t index
    int32_t before
    int keeps_space  # -1 until it is known

cdef struct Buffer:
    char* data
    Py_ssize_t size, room

cdef struct Bytes:
    const char* data
    Py_ssize_t size


cdef inline Bytes next_string(Bytes* strings) noexcept nogil:
    """Take the first of an event's strings. Past the last, each is empty."""
    cdef Bytes first = Bytes(strings.data, 0)
    cdef Py_ssize_t at, header = 1
    if strings.size <= 0:
        return first
    first.size = <uint8_t>strings.data[0]
    if first.size == 255:
        header, first.size = 5, 0
        for at in range(1, 5):
            first.size = first.size << 8 | <uint8_t>strings.data[at]
    first.data += header
    strings.data += header + first.size
    strings.size -= header + first.size
    return first


cdef object look_up_name(object table, Bytes name)
cdef object look_up_value(object table, Bytes value)


@cython.final
cdef class AttributeTest:
    cdef object rules
    cdef Py_ssize_t required


@cython.final
cdef class NameSet:
    cdef tuple names
    cdef bytearray table
    cdef Bytes* slots
    cdef size_t mask

    cdef Bytes* slot_for(self, Bytes name) noexcept nogil


@cython.final
cdef class Tape:
    cdef Buffer events, strings, waiting, open, declaring_tags
    cdef NameSet element_only
    cdef bint has_failed, may_go_on
    cdef readonly Py_ssize_t elements
    cdef public bint has_undeclared_entities

    cdef int read_strings(self, Py_ssize_t index, Bytes* strings) except -1

    cpdef add_start(self, str name, list attributes)
    cpdef add_end(self)
    cpdef add_text(self, str text)
    cpdef add(self, int kind, str text)
    cpdef flush(self)
    cpdef copy(self, Tape other, Py_ssize_t start, Py_ssize_t stop)
    cpdef Py_ssize_t size(self) noexcept
    cpdef int kind(self, Py_ssize_t index) except -1
    cpdef str name(self, Py_ssize_t index)
    cpdef str text(self, Py_ssize_t index)
    cpdef Py_ssize_t end_of(self, Py_ssize_t index) except -2
    cpdef Py_ssize_t count(self, Py_ssize_t end) except -1
    cpdef by_name(self, Py_ssize_t index, table)
    cpdef by_text(self, Py_ssize_t index, table)
    cpdef Py_ssize_t find(self, Py_ssize_t start, Py_ssize_t stop, is_wanted) except -2
    cpdef list attributes(self, Py_ssize_t index)
    cpdef Py_ssize_t failures(self, Py_ssize_t index, AttributeTest test) except -1
    cpdef add_flags(self, Py_ssize_t index, int bits)
    cpdef int flags(self, Py_ssize_t index) except -1
    cpdef Tape subtree(self, Py_ssize_t index)
