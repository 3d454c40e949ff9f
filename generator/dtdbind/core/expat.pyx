"""Python's own expat, through the C interface that pyexpat offers to other modules."""

from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memcmp, memcpy, strcmp

from dtdbind.core.tags cimport name_of

import os
import pyexpat

cdef struct Memory:
    void* (*malloc)(size_t) noexcept
    void* (*realloc)(void*, size_t) noexcept
    void (*free)(void*) noexcept

# The start of CPython's PyExpat_CAPI, which only ever grows. Its header needs expat's.
cdef struct Interface:
    const char* magic
    int size, major, minor, micro
    void* ErrorString
    int (*GetErrorCode)(void*) noexcept
    unsigned long (*GetColumn)(void*) noexcept
    unsigned long (*GetLine)(void*) noexcept
    int (*Parse)(void*, const char*, int, int) noexcept
    void* (*Create)(const char*, const Memory*, const char*) noexcept
    void (*Free)(void*) noexcept
    void (*SetCharacterDataHandler)(void*, void*) noexcept
    void (*SetCommentHandler)(void*, void*) noexcept
    void (*SetDefaultHandlerExpand)(void*, void*) noexcept
    void (*SetElementHandler)(void*, void*, void*) noexcept
    void* SetNamespaceDeclHandler
    void (*SetProcessingInstructionHandler)(void*, void*) noexcept
    void* SetUnknownEncodingHandler
    void (*SetUserData)(void*, void*) noexcept
    void* SetStartDoctypeDeclHandler
    void* SetEncoding
    void* DefaultUnknownEncodingHandler
    int (*SetHashSalt)(void*, unsigned long) noexcept

cdef Interface* api = <Interface*>PyCapsule_GetPointer(pyexpat.expat_CAPI, b"pyexpat.expat_CAPI")
if strcmp(api.magic, b"pyexpat.expat_CAPI 1.1") or api.size < <int>sizeof(Interface):
    raise ImportError("this Python's pyexpat has another C interface")

cdef enum:
    MOST_BYTES = 1 << 24  # for one call, since a call cannot be stopped


# A handler that raises leaves its exception set, and `is_busy` true, so that no other
# runs. expat goes on to the end of the piece, or until it is refused memory here.
cdef void* allocate(size_t size) noexcept:
    return PyMem_Malloc(size) if PyErr_Occurred() == NULL else NULL


cdef void* reallocate(void* block, size_t size) noexcept:
    return PyMem_Realloc(block, size) if PyErr_Occurred() == NULL else NULL


cdef void release(void* block) noexcept:
    PyMem_Free(block)


cdef Memory memory = Memory(allocate, reallocate, release)
cdef unsigned long salt = int.from_bytes(os.urandom(4), "big") | 1


cdef inline Listener held(Parser parser):
    """With a reference of its own, since the parser may be closed while the listener runs."""
    if parser.listener is None:
        raise RuntimeError("this parser is closed")
    return parser.listener


cdef void on_start(Parser parser, const char* name, const char** items) except *:
    if parser.is_busy:
        return
    parser.is_busy = True
    if parser.size:
        parser.flush()
    parser.count += 1
    if parser.count % 1024 == 0:
        PyErr_CheckSignals()
    parser.tag.items = items
    held(parser).start(name_of(name), parser.tag)
    parser.is_busy = False


cdef void on_end(Parser parser, const char* name) except *:
    if parser.is_busy:
        return
    parser.is_busy = True
    if parser.size:
        parser.flush()
    held(parser).end("")
    parser.is_busy = False


cdef void on_text(Parser parser, const char* data, int size) except *:
    cdef char* larger
    if parser.is_busy:
        return
    if parser.size + size > parser.room:
        larger = <char*>PyMem_Realloc(parser.text, 2 * (parser.size + size) + 256)
        if larger == NULL:
            parser.is_busy = True
            raise MemoryError
        parser.text, parser.room = larger, 2 * (parser.size + size) + 256
    if size == 1:
        parser.text[parser.size] = data[0]
    elif size:
        memcpy(parser.text + parser.size, data, size)
    parser.size += size


cdef void on_instruction(Parser parser, const char* target, const char* data) except *:
    if parser.is_busy:
        return
    parser.is_busy = True
    parser.flush()
    held(parser).comment_or_pi(name_of(target))
    parser.is_busy = False


cdef void on_comment(Parser parser, const char* data) except *:
    if not parser.is_busy:
        on_instruction(parser, b"", data)


cdef void on_other(Parser parser, const char* data, int size) except *:
    """The interface has no handler for the start of a CDATA cdata."""
    if parser.is_busy or size != 9 or memcmp(data, b"<![CDATA[", 9):
        return
    parser.is_busy = True
    parser.flush()
    held(parser).cdata()
    parser.is_busy = False


cdef class Parser:
    def __cinit__(self):
        self.tag = Tag()
        self.expat = api.Create(b"utf-8", &memory, NULL)
        if self.expat == NULL:
            raise MemoryError
        api.SetUserData(self.expat, <void*>self)
        if api.SetHashSalt != NULL:  # or expat asks the system for one each time
            api.SetHashSalt(self.expat, salt)

    def __dealloc__(self):
        if self.expat != NULL:
            api.Free(self.expat)
        PyMem_Free(self.text)

    def listen(self, Listener listener not None):
        self.listener = listener
        api.SetElementHandler(self.expat, <void*>on_start, <void*>on_end)
        api.SetCharacterDataHandler(self.expat, <void*>on_text)
        if listener.wants_comments:
            api.SetCommentHandler(self.expat, <void*>on_comment)
            api.SetProcessingInstructionHandler(self.expat, <void*>on_instruction)
            api.SetDefaultHandlerExpand(self.expat, <void*>on_other)

    def feed(self, bytes data not None, bint is_last):
        cdef const char* start = data
        cdef Py_ssize_t left = len(data), size
        if self.is_busy:
            raise RuntimeError("this parser has failed, is closed, or is in use")
        while True:
            size = min(left, <Py_ssize_t>MOST_BYTES)
            left -= size
            if not parse(self.expat, start, size, is_last and not left):
                error = pyexpat.ExpatError()
                error.code = api.GetErrorCode(self.expat)
                self.flush()
                raise error
            start += size
            if not left:
                break
        self.flush()

    cdef int flush(self) except -1:
        cdef Py_ssize_t size = self.size, at = 0
        self.size = 0
        if size == 0 or self.listener.ignores_text:
            return 0
        if self.listener.ignores_space:
            while at < size and <unsigned char>self.text[at] <= 32:
                at += 1
        if at < size:
            held(self).text(PyUnicode_DecodeUTF8(self.text, size, NULL))
        return 0

    cpdef Py_ssize_t line(self):
        return api.GetLine(self.expat)

    cpdef Py_ssize_t column(self):
        return api.GetColumn(self.expat)

    def close(self):
        self.is_busy = True
        self.size = 0
        self.listener = None


cdef int parse(void* expat, const char* data, int size, bint is_last) except -1:
    cdef int status = api.Parse(expat, data, size, is_last)
    return status if PyErr_Occurred() == NULL else -1
