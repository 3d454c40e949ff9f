"""Looking through a whole document for something rare."""

from libc.string cimport memchr, strncmp


cdef const char* next_byte(bytes text, const char* start, char byte) noexcept:
    return <const char*>memchr(start, byte, <const char*>text + len(text) - start)


def find(bytes text not None, bytes needle not None, size_t start):
    cdef const char* at = <const char*>text + min(start, <size_t>len(text))
    cdef const char* wanted = needle
    while True:
        at = next_byte(text, at, wanted[0])
        if at == NULL:
            return -1
        if strncmp(at, wanted, len(needle)) == 0:  # bytes end in a zero, which stops this
            return at - <const char*>text
        at += 1


def skip_to_reference(bytes text not None):
    cdef const char* at = text
    while True:
        at = next_byte(text, at, b"&")
        if at == NULL:
            return -1
        at += 1
        if not (
            at[0] == b"#"
            or strncmp(at, b"amp;", 4) == 0
            or strncmp(at, b"lt;", 3) == 0
            or strncmp(at, b"gt;", 3) == 0
            or strncmp(at, b"quot;", 5) == 0
        ):
            return at - 1 - <const char*>text


def line_feeds(bytes text not None):
    cdef const char* at = next_byte(text, text, b"\n")
    cdef Py_ssize_t count = 0
    while at != NULL:
        count += 1
        at = next_byte(text, at + 1, b"\n")
    return count
