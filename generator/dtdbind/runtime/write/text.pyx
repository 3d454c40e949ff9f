"""Gathering text in a buffer, and passing over what needs no escaping."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport (
    PyUnicode_Check,
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
    PyUnicode_READ,
    PyUnicode_WRITE,
)
from libc.string cimport memcpy

cdef enum:
    IN_TEXT = 1
    IN_ATTRIBUTE = 2

cdef unsigned char unsafe[256]
for code in range(256):
    if (code < 32 and chr(code) not in "\t\n") or chr(code) in "&<>":
        unsafe[code] = IN_TEXT | IN_ATTRIBUTE
    elif chr(code) in '\t\n"':
        unsafe[code] = IN_ATTRIBUTE


cdef bint is_safe(str text, bint in_attribute) noexcept:
    cdef Py_ssize_t at, size = PyUnicode_GET_LENGTH(text)
    cdef int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef unsigned char found = 0
    cdef Py_UCS4 character
    if kind == 1:
        for at in range(size):
            found |= unsafe[(<unsigned char*>data)[at]]
    else:
        for at in range(size):
            character = PyUnicode_READ(kind, data, at)
            if character < 256:
                found |= unsafe[character]
            elif 0xD800 <= character < 0xE000 or 0xFFFE <= character <= 0xFFFF:
                return False
    return not found & (IN_ATTRIBUTE if in_attribute else IN_TEXT)


@cython.final
cdef class Sink:
    """Gathers characters as wide as the widest, and makes one string of them."""

    def __init__(self, function, bint keeps_line_ends):
        self.function, self.is_quick, self.kind = function, keeps_line_ends, 1

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef object escape(self, object text):
        if self.is_quick and type(text) is str and is_safe(text, False):
            return text
        return self.function(text)

    cdef int open(self, list parts) except -1:
        self.parts, self.size, self.kind = parts, 0, 1
        return 0

    cdef int make_room(self, Py_ssize_t size, int kind) except -1:
        cdef void* larger
        if size * kind > self.room:
            larger = PyMem_Realloc(self.data, 2 * size * kind)
            if larger == NULL:
                raise MemoryError
            self.data, self.room = larger, 2 * size * kind
        cdef Py_ssize_t at
        if kind != self.kind:
            for at in range(self.size - 1, -1, -1):
                PyUnicode_WRITE(kind, self.data, at, PyUnicode_READ(self.kind, self.data, at))
            self.kind = kind
        return 0

    cdef int add(self, object piece) except -1:
        if not PyUnicode_Check(piece):
            raise TypeError(f"expected text, found {type(piece).__name__}")
        cdef Py_ssize_t at, size = PyUnicode_GET_LENGTH(piece)
        cdef int kind = PyUnicode_KIND(piece)
        cdef void* data = PyUnicode_DATA(piece)
        cdef unsigned short* wide
        if kind > self.kind or (self.size + size) * self.kind >= self.room:
            self.make_room(self.size + size + 64, max(kind, self.kind))
        if kind == self.kind:
            memcpy(<char*>self.data + self.size * kind, data, size * kind)
        elif self.kind == 2:
            wide = <unsigned short*>self.data + self.size
            for at in range(size):
                wide[at] = (<unsigned char*>data)[at]
        else:
            for at in range(size):
                (<Py_UCS4*>self.data)[self.size + at] = PyUnicode_READ(kind, data, at)
        self.size += size
        return 0

    cdef str take(self):
        cdef Py_ssize_t size = self.size
        cdef int kind = self.kind
        self.size, self.kind = 0, 1
        return PyUnicode_FromKindAndData(kind, self.data, size) if size else ""

    cdef int flush(self) except -1:
        self.parts.append(self.take())
        return 0
