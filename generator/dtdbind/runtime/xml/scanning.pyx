"""Searches through the bytes of a whole document. `scanning.py` says what each one does.

A `bytes` object ends in a zero, so looking at the next byte never reads past its end.
"""

from cpython cimport array
from libc.string cimport memchr, strncmp

import array


cdef const char* next_byte(bytes text, const char* start, char byte) noexcept:
    return <const char*>memchr(start, byte, <const char*>text + len(text) - start)


cpdef Py_ssize_t find_byte(bytes text, char byte, Py_ssize_t start) except -2:
    cdef const char* first = text
    cdef const char* at = next_byte(text, first + min(<size_t>start, <size_t>len(text)), byte)
    return -1 if at == NULL else at - first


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


def count_line_feeds(bytes text not None):
    cdef const unsigned char* data = text
    cdef Py_ssize_t block, at, count = 0
    cdef unsigned char in_block  # with so small a sum, the compiler adds 16 at a time
    for block in range(0, len(text), 240):
        in_block = 0
        for at in range(block, min(block + 240, len(text))):
            in_block += data[at] == 10
        count += in_block
    return count


def start_tags(bytes text not None, size_t start):
    cdef array.array offsets = array.array("q")
    cdef const char* first = text
    cdef const char* at = next_byte(text, first + min(start, <size_t>len(text)), b"<")
    cdef Py_ssize_t end, count = 0
    while at != NULL:
        end = at - first
        if at[1] == b"?":
            end = text.find(b"?>", end + 2)
        elif at[1] == b"!":
            end = text.find(b"-->", end + 4) if at[2] == b"-" else text.find(b"]]>", end)
        elif at[1] != b"/":
            if count == len(offsets):
                array.resize(offsets, 2 * count + 64)
            offsets.data.as_longlongs[count] = end
            count += 1
        if end < 0:
            break
        at = next_byte(text, first + end + 1, b"<")
    array.resize(offsets, count)
    return offsets


def lines_and_columns(bytes text not None, array.array offsets not None, long long line, long long column):
    cdef array.array packed = array.array("q", offsets)
    cdef const char* data = text
    cdef const char* line_feed = NULL
    if next_byte(text, data, b"\r") == NULL:
        line_feed = next_byte(text, data, b"\n")
    cdef Py_ssize_t number, offset, at = 0
    for number in range(len(packed)):
        offset = min(packed.data.as_longlongs[number], len(text))
        while line_feed != NULL and line_feed < data + offset:  # a short cut over whole lines
            line, column, at = line + 1, 0, line_feed + 1 - data
            line_feed = next_byte(text, line_feed + 1, b"\n")
        while at < offset:
            if data[at] != b"\n" and data[at] != b"\r":
                column += data[at] & 0xC0 != 0x80  # characters, not bytes
            elif data[at] == b"\n" or data[at + 1] != b"\n":  # CR LF is one line end
                line, column = line + 1, 0
            at += 1
        packed.data.as_longlongs[number] = line << 32 | min(column, <long long>0xFFFFFFFFLL)
    return packed
