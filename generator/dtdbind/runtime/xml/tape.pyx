# cython: nonecheck=False
"""The tape over C arrays, filled by Python's own expat through pyexpat's C interface.

`tape.py` is the plain version, and says what each method does. Events are 9 bytes
each. Their strings lie end to end in one buffer, as UTF-8, each after its length.
Every index from outside is checked by `event_at`, and every write goes through `grow`.

expat records without the GIL, so no other thread may use a tape during its `parse`.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals, PyErr_Occurred
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DATA, PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, uint64_t
from libc.string cimport memcmp, memcpy, memset, strcmp, strcspn, strlen

import os
import pyexpat
from functools import partial

from ..base import limits
from ..base.memo import Memo

cdef Py_ssize_t MAX_DEPTH = limits.MAX_DEPTH
SEPARATOR = "\x01"
cdef object every_value = Memo(lambda value: True, 64)
EVERY_VALUE = every_value


cdef int fail(object error, const char* message) except -1 with gil:
    """Raising takes much code, which would keep the small functions from being inlined."""
    raise error(message.decode())


cdef inline char* grow(Buffer* buffer, Py_ssize_t size) except NULL nogil:
    """Make a buffer longer, and return the new part."""
    if buffer.size + size >= buffer.room:
        resize(buffer, 2 * (buffer.size + size) + 64)
    buffer.size += size
    return buffer.data + buffer.size - size


cdef int resize(Buffer* buffer, Py_ssize_t room) except -1 nogil:
    cdef char* data = <char*>PyMem_RawRealloc(buffer.data, room + 16)  # see `look_up`
    if data == NULL:
        fail(MemoryError, "")
    buffer.data, buffer.room = data, room
    return 0


cdef inline Bytes utf8(str text) except *:
    cdef Bytes encoded
    encoded.data = PyUnicode_AsUTF8AndSize(text, &encoded.size)
    return encoded


# Looking a string up in a Python mapping means decoding and hashing it first. These
# caches remember recent answers by the bytes. Names, typed values and plain strings each
# have their own, so that the many strings that occur only once crowd out nothing else.

cdef struct Answer:
    PyObject* table
    PyObject* key
    PyObject* value
    Py_ssize_t size
    uint64_t head, tail  # the first 16 bytes

cdef enum:
    NAME_BITS = 12
    VALUE_BITS = 12
    STRING_BITS = 11
    LONGEST_KEY = 96

cdef Answer name_answers[1 << NAME_BITS]
cdef Answer string_answers[1 << STRING_BITS]
cdef Answer value_answers[1 << VALUE_BITS]


# `masks[n]` keeps the first n - 8 bytes of a word.
cdef uint64_t masks[17]
for count in range(17):
    masks[count] = 0
    memset(&masks[count], 0xFF, max(count - 8, 0))


cdef inline object look_up(Answer* answers, int bits, object table, Bytes key):
    """The key must lie in a buffer, since this reads up to 16 bytes past its end."""
    cdef uint64_t head, tail, word, mixed
    cdef Py_ssize_t at
    memcpy(&head, key.data, 8)
    memcpy(&tail, key.data + 8, 8)
    mixed = <size_t><PyObject*>table
    if key.size <= 16:
        head &= masks[min(key.size, 8) + 8]
        tail &= masks[key.size]
    elif key.size <= LONGEST_KEY:
        for at in range(key.size - 8, 8, -8):
            memcpy(&word, key.data + at, 8)
            mixed = (mixed ^ mixed >> 32 ^ word) * 0x9E3779B97F4A7C15ULL
    else:
        return look_up_slowly(table, key)
    mixed = (mixed + head) * 0x9E3779B97F4A7C15ULL + tail * 0xC2B2AE3D27D4EB4FULL
    cdef Answer* answer = &answers[mixed >> (64 - bits)]
    if (
        answer.table == <PyObject*>table
        and answer.head == head
        and answer.tail == tail
        and answer.size == key.size
        and (key.size <= 16 or memcmp(PyUnicode_DATA(<object>answer.key), key.data, key.size) == 0)
    ):
        return <object>answer.value
    return remember(answer, table, key, head, tail)


cdef object look_up_slowly(object table, Bytes key):
    text = PyUnicode_DecodeUTF8(key.data, key.size, NULL)
    return text if table is None else table[text]


cdef object remember(Answer* answer, object table, Bytes key, uint64_t head, uint64_t tail):
    cdef str text = PyUnicode_DecodeUTF8(key.data, key.size, NULL)
    value = text if table is None else table[text]
    if key.size > 16 and len(text) != key.size:  # only ASCII is stored as its UTF-8
        return value
    cdef Answer old = answer[0]
    answer[0] = Answer(<PyObject*>table, <PyObject*>text, <PyObject*>value, key.size, head, tail)
    Py_XINCREF(answer.table)
    Py_XINCREF(answer.key)
    Py_XINCREF(answer.value)
    Py_XDECREF(old.table)
    Py_XDECREF(old.key)
    Py_XDECREF(old.value)
    return value


cdef object look_up_name(object table, Bytes name):
    """`table[name]`, or the name itself as a `str` if the table is None."""
    return look_up(name_answers, NAME_BITS, table, name)


cdef object look_up_value(object table, Bytes value):
    if table is None:
        return look_up(string_answers, STRING_BITS, None, value)
    return look_up(value_answers, VALUE_BITS, table, value)


@cython.final
cdef class AttributeRule:
    cdef object faults
    cdef bint is_required


def rule_for(faults_of, required, name):
    cdef AttributeRule rule = AttributeRule()
    rule.faults, rule.is_required = faults_of(name), name in required
    return rule


@cython.final
cdef class AttributeTest:
    def __init__(self, faults_of, required=frozenset()):
        self.rules = Memo(partial(rule_for, faults_of, required))
        self.required = len(required)


@cython.final
cdef class NameSet:
    """A hash table that never changes, so that it can be read without the GIL."""

    def __cinit__(self, names):
        self.names = tuple(names)  # they own the bytes that the slots point to
        self.mask = (4 << len(self.names).bit_length()) - 1
        self.table = bytearray((self.mask + 1) * sizeof(Bytes))
        self.slots = <Bytes*><char*>self.table
        for name in self.names:
            self.slot_for(utf8(name))[0] = utf8(name)

    cdef Bytes* slot_for(self, Bytes name) noexcept nogil:
        """The slot that holds a name, or else an empty one."""
        cdef size_t at = name.size
        cdef Bytes* slot
        if name.size:
            at = ((at * 31 + name.data[0]) * 31 + name.data[name.size >> 1]) * 31 + name.data[name.size - 1]
        while True:
            slot = &self.slots[at & self.mask]
            if slot.data == NULL or (slot.size == name.size and memcmp(slot.data, name.data, name.size) == 0):
                return slot
            at += 1


cdef inline Py_ssize_t last_index(Tape tape) noexcept nogil:
    return <Py_ssize_t>(<size_t>tape.events.size // sizeof(Event)) - 1


cdef inline Event* event_at(Tape tape, Py_ssize_t index) except NULL nogil:
    if index < 0 or index * <Py_ssize_t>sizeof(Event) >= tape.events.size or index > INT32_MAX:
        fail(IndexError, "no such event")
    return <Event*>tape.events.data + index


cdef inline int kind_of(Event* event) noexcept:
    return event.bits & 7


cdef inline Bytes strings_of(Tape tape, Event* event) noexcept nogil:
    cdef bint is_last = <char*>(event + 1) == tape.events.data + tape.events.size
    cdef Py_ssize_t end = tape.strings.size if is_last else event[1].offset
    return Bytes(tape.strings.data + event.offset, end - event.offset)


cdef inline int add_event(Tape tape, int kind, Py_ssize_t number) except -1 nogil:
    if (tape.strings.size | tape.events.size) > INT32_MAX or number > INT32_MAX:
        fail(MemoryError, "one element holds more than 2 GiB")
    (<Event*>grow(&tape.events, sizeof(Event)))[0] = Event(tape.strings.size, number, kind)
    return 0


cdef inline int add_string(Tape tape, const char* data, Py_ssize_t size) except -1 nogil:
    cdef Py_ssize_t at, header = 1 if size < 255 else 5
    if size > INT32_MAX:
        fail(MemoryError, "one text is longer than 2 GiB")
    cdef char* place = grow(&tape.strings, header + size)
    place[0] = <char>min(size, 255)
    for at in range(1, header):
        place[at] = <char>(size >> 8 * (4 - at))
    memcpy(place + header, data, size)
    return 0


cdef inline int add_text(Tape tape, const char* data, Py_ssize_t size) except -1 nogil:
    memcpy(grow(&tape.waiting, size), data, size)
    return 0


cdef inline int open_element(Tape tape) except -1 nogil:
    if tape.waiting.size:
        flush_text(tape)
    if tape.open.size == MAX_DEPTH * <Py_ssize_t>sizeof(OpenTag):
        fail(RecursionError, "")
    add_event(tape, START, -1)
    (<OpenTag*>grow(&tape.open, sizeof(OpenTag)))[0] = OpenTag(last_index(tape), tape.elements, -1)
    tape.elements += 1
    return 0


cdef inline int close_element(Tape tape) except -1 nogil:
    if tape.waiting.size:
        flush_text(tape)
    if tape.open.size == 0:
        fail(IndexError, "no element is open")
    tape.open.size -= sizeof(OpenTag)
    cdef OpenTag tag = (<OpenTag*>(tape.open.data + tape.open.size))[0]
    add_event(tape, END, tape.elements - tag.before)
    event_at(tape, tag.index).number = last_index(tape) - tag.index
    return 0


cdef int add_other(Tape tape, int kind, const char* data, Py_ssize_t size) except -1 nogil:
    if not TEXT <= kind <= NAMESPACES:
        fail(ValueError, "no such kind of event")
    add_event(tape, kind, 0)
    return add_string(tape, data, size)


cdef inline bint is_blank(const char* data, Py_ssize_t size) noexcept nogil:
    """The only characters up to a space that XML allows are white space."""
    cdef Py_ssize_t at = 0
    while at < size and <uint8_t>data[at] <= 32:
        at += 1
    return at == size


cdef int flush_text(Tape tape) except -1 nogil:
    cdef Py_ssize_t size = tape.waiting.size
    cdef OpenTag* parent
    cdef Bytes strings
    tape.waiting.size = 0
    if tape.may_go_on:
        tape.may_go_on = False
    elif tape.element_only is not None and tape.open.size and is_blank(tape.waiting.data, size):
        parent = <OpenTag*>(tape.open.data + tape.open.size) - 1
        if parent.keeps_space < 0:
            strings = strings_of(tape, event_at(tape, parent.index))
            parent.keeps_space = tape.element_only.slot_for(next_string(&strings)).data == NULL
        if not parent.keeps_space:
            return 0
    return add_other(tape, TEXT, tape.waiting.data, size) if size else 0


@cython.final
cdef class Tape:
    def __init__(self, NameSet element_only=None):
        resize(&self.strings, 0)
        self.element_only = element_only

    def __dealloc__(self):
        PyMem_RawFree(self.events.data)
        PyMem_RawFree(self.strings.data)
        PyMem_RawFree(self.waiting.data)
        PyMem_RawFree(self.open.data)
        PyMem_RawFree(self.declaring_tags.data)

    @property
    def declaring(self):
        return [(<int*>self.declaring_tags.data)[at] for at in range(self.declaring_tags.size // sizeof(int))]

    cdef int read_strings(self, Py_ssize_t index, Bytes* strings) except -1:
        strings[0] = strings_of(self, event_at(self, index))
        return 0

    def parse(self, bytes prefix not None, bytes data not None, size_t start, int ignored):
        if start > <size_t>len(data) or max(len(prefix), len(data)) > INT32_MAX:
            raise ValueError("the text is out of range")
        cdef Py_ssize_t size = len(data) - start
        cdef const char* text = <const char*>data + start
        cdef bint is_parsed
        resize(&self.strings, self.strings.size + size + 64)
        resize(&self.events, self.events.size + size + 64)
        cdef void* parser = expat.Create(b"utf-8", &memory, NULL)
        if parser == NULL:
            raise MemoryError
        try:
            self.may_go_on = True
            expat.SetHashSalt(parser, salt)
            expat.SetUserData(parser, <void*>self)
            expat.SetElementHandler(parser, <void*>on_start, <void*>on_end)
            expat.SetCharacterDataHandler(parser, <void*>on_text)
            expat.SetCommentHandler(parser, <void*>on_comment)
            expat.SetProcessingInstructionHandler(parser, <void*>on_instruction)
            expat.SetDefaultHandlerExpand(parser, <void*>on_other)
            # The first call may read the environment, which needs the GIL.
            is_parsed = expat.Parse(parser, prefix, len(prefix), False)
            if is_parsed and size < SHORT_TEXT:
                is_parsed = expat.Parse(parser, text, size, True)
            elif is_parsed:
                with nogil:
                    is_parsed = expat.Parse(parser, text, size, True)
            raise_any_error()
            if is_parsed:
                return None
            if expat.GetErrorCode(parser) == ignored:
                return None  # without asking for the line, which expat would have to count
            return expat.GetErrorCode(parser), expat.GetLine(parser), expat.GetColumn(parser)
        finally:
            expat.Free(parser)
            PyThread_tss_set(is_stopping, NULL)
            self.may_go_on = True
            self.flush()
            resize(&self.strings, self.strings.size + 1)
            resize(&self.events, self.events.size + 1)

    cpdef add_start(self, str name, list attributes):
        open_element(self)
        cdef Bytes encoded = utf8(name)
        add_string(self, encoded.data, encoded.size)
        for text in attributes:
            encoded = utf8(text)
            add_string(self, encoded.data, encoded.size)

    cpdef add_end(self):
        close_element(self)

    cpdef add_text(self, str text):
        cdef Bytes encoded = utf8(text)
        add_text(self, encoded.data, encoded.size)

    cpdef add(self, int kind, str text):
        cdef Bytes encoded = utf8(text)
        add_other(self, kind, encoded.data, encoded.size)

    cpdef flush(self):
        flush_text(self)

    cpdef copy(self, Tape other, Py_ssize_t start, Py_ssize_t stop):
        if other is self or other is None:
            raise ValueError("a tape can only copy another")
        cdef Py_ssize_t index
        cdef Bytes strings
        for index in range(start, stop):
            kind, strings = kind_of(event_at(other, index)), strings_of(other, event_at(other, index))
            if kind == END:
                close_element(self)
            elif kind == TEXT:
                strings = next_string(&strings)
                add_text(self, strings.data, strings.size)
            else:
                if kind == START:
                    open_element(self)
                else:
                    add_event(self, kind, 0)
                memcpy(grow(&self.strings, strings.size), strings.data, strings.size)

    def open_tags(self):
        return [(<OpenTag*>self.open.data)[at].index for at in range(self.open.size // sizeof(OpenTag))]

    cpdef inline Py_ssize_t size(self) noexcept:
        return <size_t>self.events.size // sizeof(Event)

    cpdef int kind(self, Py_ssize_t index) except -1:
        return kind_of(event_at(self, index))

    cpdef str name(self, Py_ssize_t index):
        return self.by_name(index, None)

    cpdef str text(self, Py_ssize_t index):
        cdef Bytes strings = strings_of(self, event_at(self, index))
        cdef Bytes text = next_string(&strings)
        if text.size <= 16:  # short texts recur, and then share one object
            return look_up_value(None, text)
        return PyUnicode_DecodeUTF8(text.data, text.size, NULL)

    cpdef Py_ssize_t end_of(self, Py_ssize_t index) except -2:
        cdef Py_ssize_t distance = event_at(self, index).number
        return -1 if distance < 0 else index + distance

    cpdef Py_ssize_t count(self, Py_ssize_t end) except -1:
        return max(event_at(self, end).number, 0)

    cpdef by_name(self, Py_ssize_t index, table):
        cdef Bytes strings = strings_of(self, event_at(self, index))
        return look_up_name(table, next_string(&strings))

    cpdef by_text(self, Py_ssize_t index, table):
        cdef Bytes strings = strings_of(self, event_at(self, index))
        return look_up_value(table, next_string(&strings))

    cpdef Py_ssize_t find(self, Py_ssize_t start, Py_ssize_t stop, is_wanted) except -2:
        cdef Py_ssize_t index
        for index in range(start, stop):
            if kind_of(event_at(self, index)) == START and self.by_name(index, is_wanted):
                return index
        return -1

    cpdef list attributes(self, Py_ssize_t index):
        cdef Bytes strings = strings_of(self, event_at(self, index))
        next_string(&strings)
        found = []
        while strings.size > 0:
            found.append(look_up_name(None, next_string(&strings)))
            found.append(look_up_value(None, next_string(&strings)))
        return found

    @cython.nonecheck(True)
    cpdef Py_ssize_t failures(self, Py_ssize_t index, AttributeTest test) except -1:
        cdef Bytes value, strings = strings_of(self, event_at(self, index))
        cdef Py_ssize_t count = test.required
        next_string(&strings)
        while strings.size > 0:
            rule = <AttributeRule?>look_up_name(test.rules, next_string(&strings))
            value = next_string(&strings)
            count -= rule.is_required
            if rule.faults is every_value or (rule.faults is not None and look_up_value(rule.faults, value)):
                count += 1
        return max(count, 0)

    cpdef add_flags(self, Py_ssize_t index, int bits):
        event_at(self, index).bits |= bits << 3

    cpdef int flags(self, Py_ssize_t index) except -1:
        return event_at(self, index).bits >> 3

    cpdef Tape subtree(self, Py_ssize_t index):
        cdef Py_ssize_t at, end = self.end_of(index)
        cdef Event* first = event_at(self, index)
        cdef Py_ssize_t size = event_at(self, end).offset - first.offset
        cdef Tape tape = Tape.__new__(Tape)
        resize(&tape.strings, size + 1)
        resize(&tape.events, (end - index + 1) * sizeof(Event) + 1)
        memcpy(grow(&tape.strings, size), self.strings.data + first.offset, size)
        cdef Event* events = <Event*>grow(&tape.events, (end - index + 1) * sizeof(Event))
        for at in range(end - index + 1):
            events[at] = Event(first[at].offset - first.offset, first[at].number, kind_of(first + at))
        tape.elements, tape.has_undeclared_entities = self.count(end), self.has_undeclared_entities
        return tape

    def has_same_content(self, Py_ssize_t index, Tape other not None, Py_ssize_t other_index):
        cdef Py_ssize_t at, count = self.end_of(index) - index
        if count <= 0 or count != other.end_of(other_index) - other_index:
            return False
        cdef Event* ours = event_at(self, index + count) - count + 1
        cdef Event* theirs = event_at(other, other_index + count) - count + 1
        for at in range(count):
            if kind_of(ours + at) != kind_of(theirs + at) or ours[at].offset - ours.offset != theirs[at].offset - theirs.offset:
                return False
        cdef size_t size = ours[count - 1].offset - ours.offset
        return memcmp(self.strings.data + ours.offset, other.strings.data + theirs.offset, size) == 0

    def dump(self, Py_ssize_t index):
        cdef Buffer out = Buffer(NULL, 0, 0)
        cdef Bytes text, strings
        cdef Py_ssize_t at
        try:
            for at in range(index, self.end_of(index) + 1):
                grow(&out, 1)[0] = ord("0") + kind_of(event_at(self, at))
                strings = strings_of(self, event_at(self, at))
                while True:
                    text = next_string(&strings)
                    memcpy(grow(&out, text.size), text.data, text.size)
                    grow(&out, 1)[0] = strings.size > 0  # the separator, or at last the NUL
                    if strings.size <= 0:
                        break
            return out.data[: out.size]
        finally:
            PyMem_RawFree(out.data)

    def load(self, bytes dump not None):
        cdef const char* at = dump
        cdef const char* end = at + len(dump)
        cdef Py_ssize_t size
        cdef int kind
        while at < end:  # bytes end in a zero, so no search runs past `end`
            kind, at = at[0] - ord("0"), at + 1
            size = strlen(at)
            if kind == START:
                open_element(self)
                while True:
                    size = strcspn(at, b"\x01")
                    add_string(self, at, size)
                    if at[size] == 0:
                        break
                    at += size + 1
            elif kind == END:
                close_element(self)
            elif kind == TEXT:
                add_text(self, at, size)
            else:
                add_other(self, kind, at, size)
            at += size + 1


# The rest is the way in from expat.

cdef extern from "Python.h" nogil:  # Cython's own declarations of these ask for the GIL
    ctypedef struct Py_tss_t
    Py_tss_t* PyThread_tss_alloc()
    int PyThread_tss_create(Py_tss_t* key)
    void* PyThread_tss_get(Py_tss_t* key)
    int PyThread_tss_set(Py_tss_t* key, void* value)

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
    int (*Parse)(void*, const char*, int, int) noexcept nogil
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


cdef Interface copy_of_interface() except *:
    """A copy, because from Python 3.12 on pyexpat frees its own while the process exits."""
    cdef Interface* own = <Interface*>PyCapsule_GetPointer(pyexpat.expat_CAPI, b"pyexpat.expat_CAPI")
    if strcmp(own.magic, b"pyexpat.expat_CAPI 1.1") or own.size < <int>sizeof(Interface):
        raise ImportError("this Python's pyexpat has another C interface")
    return own[0]


# The interface has no way to stop a parse. A handler that raises leaves its exception set
# and `has_failed` true, so the later ones do nothing but set `is_stopping` for their thread.
# expat then goes on to the end of the text, or until it is refused memory here.
cdef void* allocate(size_t size) noexcept nogil:
    return reallocate(NULL, size)


cdef void* reallocate(void* block, size_t size) noexcept nogil:
    return PyMem_RawRealloc(block, size) if PyThread_tss_get(is_stopping) == NULL else NULL


cdef Interface expat = copy_of_interface()
cdef unsigned long salt = int.from_bytes(os.urandom(sizeof(unsigned long)))  # one for all, as in pyexpat
cdef Memory memory = Memory(allocate, reallocate, PyMem_RawFree)
cdef Py_tss_t* is_stopping = PyThread_tss_alloc()
if is_stopping == NULL or PyThread_tss_create(is_stopping):
    raise MemoryError

cdef enum:
    SHORT_TEXT = 1024  # parsed in less time than it takes to get the GIL back
    ELEMENTS_BETWEEN_SIGNAL_CHECKS = 1 << 17


cdef int raise_any_error() except -1:
    return 0 if PyErr_Occurred() == NULL else -1


cdef int check_signals() except -1 with gil:
    return PyErr_CheckSignals()


cdef inline bint begin_event(Tape tape) noexcept nogil:
    """Whether a handler may record. It then resets `has_failed`, unless it raises."""
    if tape.has_failed:
        PyThread_tss_set(is_stopping, <void*>tape)
        return False
    tape.has_failed = True
    return True


cdef int on_start(Tape tape, const char* name, const char** attributes) except -1 nogil:
    if not begin_event(tape):
        return 0
    open_element(tape)
    if tape.elements % ELEMENTS_BETWEEN_SIGNAL_CHECKS == 0:
        check_signals()
    add_string(tape, name, strlen(name))
    cdef Py_ssize_t size
    cdef bint declares = False
    while attributes[0] != NULL:
        size = strlen(attributes[0])
        declares |= size >= 5 and memcmp(attributes[0], b"xmlns", 5) == 0
        add_string(tape, attributes[0], size)
        add_string(tape, attributes[1], strlen(attributes[1]))
        attributes += 2
    if declares:
        (<int*>grow(&tape.declaring_tags, sizeof(int)))[0] = last_index(tape)
    tape.has_failed = False


cdef int on_end(Tape tape, const char* name) except -1 nogil:
    if begin_event(tape):
        close_element(tape)
        tape.has_failed = False


cdef int on_text(Tape tape, const char* data, int size) except -1 nogil:
    if begin_event(tape):
        add_text(tape, data, size)
        tape.has_failed = False


cdef int on_any(Tape tape, int kind, const char* text) except -1 nogil:
    if begin_event(tape):
        add_other(tape, kind, text, strlen(text))
        tape.has_failed = False


cdef int on_comment(Tape tape, const char* text) except -1 nogil:
    on_any(tape, COMMENT, "")


cdef int on_instruction(Tape tape, const char* target, const char* text) except -1 nogil:
    on_any(tape, INSTRUCTION, target)


cdef int on_other(Tape tape, const char* data, int size) except -1 nogil:
    """The interface has no handler for the start of a CDATA section, so it comes here."""
    if size == 9 and memcmp(data, b"<![CDATA[", 9) == 0:
        on_any(tape, CDATA, "")
