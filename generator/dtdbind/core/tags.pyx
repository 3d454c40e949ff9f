"""A start tag as expat's own array, and the strings that recur in such arrays."""

from cpython.ref cimport Py_XDECREF, Py_XINCREF
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_GET_LENGTH
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, strlen, strncmp

cdef enum:
    BITS = 13
    NAME_BITS = 10
    LONGEST = 96

cdef Entry recent[1 << BITS]
cdef Entry names[1 << NAME_BITS]  # apart, so that values do not crowd them out


cdef class Tag:
    """Good only until the handler that is given it returns."""


cdef inline uint64_t hash_of(const char* data, Py_ssize_t size, uint64_t* bits) noexcept:
    cdef uint64_t mixed = size, word = 0
    cdef uint32_t head, tail
    cdef Py_ssize_t at = 0
    if size >= 8:
        while at + 8 < size:
            memcpy(&word, data + at, 8)
            bits[0] |= word
            mixed = (mixed ^ word) * 0x9E3779B97F4A7C15ULL
            mixed ^= mixed >> 32
            at += 8
        memcpy(&word, data + size - 8, 8)
    elif size >= 4:
        memcpy(&head, data, 4)
        memcpy(&tail, data + size - 4, 4)
        word = <uint64_t>head << 32 | tail
    elif size:
        word = (
            <unsigned char>data[0] << 8
            | <unsigned char>data[size >> 1] << 16
            | <uint64_t><unsigned char>data[size - 1] << 24
        )
    bits[0] |= word
    return (mixed ^ word) * 0x9E3779B97F4A7C15ULL


cdef inline bint is_same(const char* ours, const char* theirs, Py_ssize_t size) noexcept:
    """memcmp of a constant size needs no call."""
    if size > 16:
        return memcmp(ours, theirs, size) == 0
    if size >= 8:
        return memcmp(ours, theirs, 8) == 0 and memcmp(ours + size - 8, theirs + size - 8, 8) == 0
    if size >= 4:
        return memcmp(ours, theirs, 4) == 0 and memcmp(ours + size - 4, theirs + size - 4, 4) == 0
    return size == 0 or (
        ours[0] == theirs[0] and ours[size >> 1] == theirs[size >> 1] and ours[size - 1] == theirs[size - 1]
    )


cdef inline Entry* entry_in(Entry* table, int width, const char* data, Py_ssize_t size) except? NULL:
    """The entry that now has this text, if it is short and ASCII. Any call may reuse it."""
    cdef uint64_t bits = 0
    if size > LONGEST:
        return NULL
    cdef Entry* entry = &table[hash_of(data, size, &bits) >> (64 - width)]
    if bits & 0x8080808080808080ULL:
        return NULL
    if (
        entry.text != NULL
        and PyUnicode_GET_LENGTH(<object>entry.text) == size
        and is_same(<const char*>PyUnicode_DATA(<object>entry.text), data, size)
    ):
        return entry
    text = PyUnicode_DecodeUTF8(data, size, NULL)
    cdef Entry old = entry[0]
    Py_XINCREF(<PyObject*>text)
    entry[0] = Entry(<PyObject*>text, NULL, NULL)
    Py_XDECREF(old.text)
    Py_XDECREF(old.value)  # of a built-in type, so no code of a user's runs here
    Py_XDECREF(old.memo)
    return entry


cdef Entry* entry_for(const char* data, Py_ssize_t size) except? NULL:
    return entry_in(recent, BITS, data, size)


cdef str name_of(const char* data):
    cdef Py_ssize_t size = strlen(data)
    cdef Entry* entry = entry_in(names, NAME_BITS, data, size)
    return PyUnicode_DecodeUTF8(data, size, NULL) if entry == NULL else <str>entry.text


cdef str text_of(const char* data):
    cdef Py_ssize_t size = strlen(data)
    cdef Entry* entry = entry_for(data, size)
    if entry == NULL:
        return PyUnicode_DecodeUTF8(data, size, NULL)
    return <str>entry.text


cdef list listed(object tag):
    if type(tag) is not Tag:
        return tag
    cdef const char** item = (<Tag>tag).items
    texts = []
    while item[0] != NULL:
        texts.append(name_of(item[0]))
        texts.append(text_of(item[1]))
        item += 2
    return texts


cdef bint may_declare(object tag) except -1:
    if type(tag) is not Tag:
        return True
    cdef const char** item = (<Tag>tag).items
    while item[0] != NULL:
        if item[0][0] == b"x" and strncmp(item[0], b"xmlns", 5) == 0:
            return True
        item += 2
    return False
