"""Passing over text that needs no escaping, without a call into Python."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ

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


cdef class Escaper:
    def __init__(self, function, bint keeps_line_ends):
        self.function, self.is_quick = function, keeps_line_ends

    cdef object escape(self, object text):
        if self.is_quick and type(text) is str and is_safe(text, False):
            return text
        return self.function(text)
