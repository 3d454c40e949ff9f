"""Instances by their slots' offsets.

Nothing is decided here. What a blank element holds is learnt from the generated
reader, and each value, and each attribute's markup, from the kind. Whatever is
unusual goes to the generated functions themselves.
"""

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.list cimport PyList_Append, PyList_Check, PyList_GET_ITEM, PyList_GET_SIZE
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport Py_TYPE, PyTypeObject
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memset, strlen

from dtdbind.core.tags cimport Entry, Tag, entry_for, listed, name_of, text_of
from dtdbind.core.text cimport Sink, is_safe

from functools import partial
from types import MemberDescriptorType

cdef extern from "structmember.h":
    ctypedef struct PyMemberDef:
        Py_ssize_t offset

cdef extern from "Python.h":
    ctypedef struct PyMemberDescrObject:
        PyMemberDef* d_member
    object _PyObject_GC_New(PyTypeObject*)
    PyObject* _PyType_Lookup(PyTypeObject*, object)
    void PyObject_GC_Track(void*)
    void PyObject_GC_UnTrack(void*)

cdef enum:
    VALUE, ONE, MANY, TEXT
    SHARED_NUMBERS = 1 << 16
    CLASSES = 1024

# CPython gives a class a new version whenever it changes, and 0 while it has none.
cdef struct Known:
    unsigned int version
    PyObject* shape  # borrowed from the class

cdef Known known_classes[CLASSES]
cdef list spare = [None] * 8  # idle sinks, on a floor that keeps the list from shrinking
cdef list numbers = []  # so that documents share their elements' numbers


cdef inline PyObject** at_offset(object element, Py_ssize_t offset) noexcept:
    return <PyObject**>(<char*><PyObject*>element + offset)


cdef inline void put_pointer(PyObject** place, object value) noexcept:
    cdef PyObject* old = place[0]
    Py_XINCREF(<PyObject*>value)
    place[0] = <PyObject*>value
    Py_XDECREF(old)


cdef inline void put(object element, Py_ssize_t offset, object value) noexcept:
    put_pointer(at_offset(element, offset), value)


cdef Py_ssize_t offset_of(object slot) except -1:
    if type(slot) is not MemberDescriptorType:
        raise TypeError(f"{slot!r} is no slot")
    return (<PyMemberDescrObject*><PyObject*>slot).d_member.offset


cdef object cached(object memo, object key):
    cdef PyObject* found = PyDict_GetItemWithError(memo, key)
    return memo[key] if found == NULL else <object>found


cdef inline PyObject* known_shape(object node) noexcept:
    cdef unsigned int version = Py_TYPE(node).tp_version_tag
    cdef Known* known = &known_classes[version % CLASSES]
    return known.shape if known.version == version else NULL


cdef Shape shape_of(object node):
    cdef PyObject* found = known_shape(node)
    if found != NULL:
        return <Shape>found
    cdef Shape shape = getattr(node, "_shape")
    cdef unsigned int version
    if shape.fits(node) and _PyType_Lookup(Py_TYPE(node), "_shape") == <PyObject*>shape:
        version = Py_TYPE(node).tp_version_tag
        if version:
            known_classes[version % CLASSES] = Known(version, <PyObject*>shape)
    return shape


cdef inline object own(object node, Py_ssize_t offset, str name):
    if offset and at_offset(node, offset)[0] != NULL:
        return <object>at_offset(node, offset)[0]
    return getattr(node, name)


cdef object origin_of(object node):
    cdef PyObject* shape = known_shape(node)
    return own(node, 0 if shape == NULL else (<Shape>shape).origin, "_origin")


cdef object at_of(object node):
    cdef PyObject* shape = known_shape(node)
    return own(node, 0 if shape == NULL else (<Shape>shape).at, "_at")


cdef object extra_of(object node):
    cdef PyObject* shape = known_shape(node)
    return own(node, 0 if shape == NULL else (<Shape>shape).extra, "_extra")


@cython.final
cdef class Slot:
    cdef object cls
    cdef str field
    cdef Py_ssize_t offset


cdef object load(object element, object slot):
    cdef Slot known = <Slot?>slot
    if type(element) is known.cls and at_offset(element, known.offset)[0] != NULL:
        return <object>at_offset(element, known.offset)[0]
    return getattr(element, known.field)


cdef int store(object element, object slot, object value) except -1:
    """For a field that has no property over it."""
    cdef Slot known = <Slot?>slot
    if type(element) is known.cls:
        put(element, known.offset, value)
    else:
        setattr(element, known.field, value)
    return 0


cdef int append(object nodes, object node) except -1:
    return PyList_Append(nodes, node)


def markup_of_one(markup, word):
    return markup([word])


@cython.final
cdef class AttributeSlot:
    """An attribute, as the loops below want it."""

    cdef object key, value, read, markups, singles, markup, opening, whole
    cdef bytes name
    cdef bint is_required, has_default, is_atomic, is_text, is_verbatim

    def __init__(self, kind, attribute):
        self.key, self.value, self.name = attribute.name, attribute.value, attribute.name.encode()
        self.is_required, self.has_default = attribute.required, attribute.default is not None
        self.is_atomic = self.value.item is self.value and self.value.is_built_in
        self.is_text = self.value.parse is str
        self.is_verbatim = self.value.holds == (str,) and self.is_atomic and not self.has_default
        self.read, self.opening = self.value.read, f' {attribute.name}="'
        self.markup, self.markups = kind.markups(attribute)
        self.singles = type(self.markups)(partial(markup_of_one, self.markup))
        self.whole = int if int in self.value.holds else bool  # a cache takes True for 1

    cdef object parsed(self, const char* data):
        cdef Py_ssize_t size = strlen(data)
        cdef Entry* entry = entry_for(data, size)
        if entry != NULL and entry.memo == <PyObject*>self.read:
            return <object>entry.value
        text = PyUnicode_DecodeUTF8(data, size, NULL) if entry == NULL else <object>entry.text
        if self.is_text:
            return text
        if not self.is_atomic:
            return self.value.parse(text)
        value = cached(self.read, text)
        if entry != NULL and entry.text == <PyObject*>text:  # parsing may have let others in
            put_pointer(&entry.value, value)
            put_pointer(&entry.memo, self.read)
        return value


cdef inline bint is_named(const char* ours, const char* theirs) noexcept:
    while ours[0] == theirs[0]:
        if ours[0] == 0:
            return True
        ours += 1
        theirs += 1
    return False


cdef bint is_all_text(object value) except -1:
    if type(value) is not list:
        return type(value) is str
    for item in <list>value:
        if type(item) is not str:
            return False
    return True


@cython.final
cdef class Shape:
    def __init__(self, kind):
        self.kind, self.cls, self.name = kind, kind.cls, kind.name
        self.opening, self.closing = f"<{kind.name}", f"</{kind.name}>"
        self.branches, self.is_empty, self.has_text = kind.branches, kind.is_empty, kind.has_text

    def __dealloc__(self):
        PyMem_Free(self.fields)

    cpdef object slot(self, str field):
        cdef Slot slot = Slot()
        slot.cls, slot.field, slot.offset = self.cls, field, offset_of(self.kind.slot(field))
        return slot

    cdef inline bint fits(self, object element) except -1:
        """Whether an element is of the very class, whose slots are then known."""
        if self.fields == NULL:
            self.lay_out()
        return type(element) is self.cls and len(self.name) > 0

    cdef int lay_out(self) except -1:
        kind = self.kind
        members = [AttributeSlot(kind, attribute) for attribute in kind.attributes.values()]
        offsets = [offset_of(kind.slot(field)) for field in kind.fields]
        holds = [{"many": MANY, "text": TEXT}.get(child.holds, ONE) for child in kind.children]
        self.origin, self.at, self.extra = [offset_of(kind.slot(n)) for n in ("_origin", "_at", "_extra")]
        self.attributes, self.count = len(members), len(offsets)
        self.required = sum([(<AttributeSlot>member).is_required for member in members])
        self.has_plain_text = kind.has_plain_text
        if not kind.binding.has_plain_values:
            self.may_cycle = True
        if self.fields != NULL:  # another thread was first; none can come in from here on
            return 0
        cdef Field* fields = <Field*>PyMem_Calloc(self.count + 1, sizeof(Field))
        if fields == NULL:
            raise MemoryError
        cdef Py_ssize_t at
        for at in range(self.count):
            fields[at].offset = offsets[at]
            if at < self.attributes:
                fields[at].about, fields[at].name = <PyObject*>members[at], (<AttributeSlot>members[at]).name
                fields[at].is_optional = not ((<AttributeSlot>members[at]).is_required or (<AttributeSlot>members[at]).has_default)
            else:
                fields[at].holds = holds[at - self.attributes]
        self.members, self.fields = members, fields
        return 0

    cdef int learn(self, list texts, object share, object origin) except -1:
        """Keep what the generated reader makes of a tag's required attributes alone."""
        attributes, least = self.kind.attributes, []
        for name, text in zip(texts[::2], texts[1::2]):
            if name in attributes and attributes[name].required:
                least += (name, text)
        element = self.kind.read(least, share, origin, 0)
        blanks = []
        cdef Py_ssize_t at
        cdef PyObject* value
        if not self.fits(element):
            return 0
        for at in range(self.count):
            value = at_offset(element, self.fields[at].offset)[0]
            if value != NULL and self.fields[at].holds == VALUE:
                if (<AttributeSlot>self.fields[at].about).is_required:
                    value = NULL
                elif not (<object>value is None or (<AttributeSlot>self.fields[at].about).is_atomic):
                    self.blanks = []  # each element needs its own copy of this default
                    return 0
            blanks.append(... if value == NULL else <object>value)
        if self.blanks is None:
            for at in range(self.count):
                self.fields[at].blank = NULL if blanks[at] is ... else <PyObject*>blanks[at]
            self.blanks = [*blanks, ...]
        return 0

    cdef object blank(self, object origin, Py_ssize_t at):
        cdef Py_ssize_t index
        cdef Field* field
        while len(numbers) <= at < SHARED_NUMBERS:
            numbers.append(len(numbers))
        number = numbers[at] if at < SHARED_NUMBERS else at
        element = _PyObject_GC_New(<PyTypeObject*>self.cls)
        memset(at_offset(element, sizeof(PyObject)), 0, Py_TYPE(element).tp_basicsize - sizeof(PyObject))
        put(element, self.origin, origin)
        put(element, self.at, number)
        put(element, self.extra, None)
        for index in range(self.count):
            field = &self.fields[index]
            if field.holds == MANY:
                nodes = [] if type(<object>field.blank) is list else type(<object>field.blank)()
                if not self.may_cycle:
                    PyObject_GC_UnTrack(<PyObject*>nodes)
                put(element, field.offset, nodes)
            elif field.blank != NULL:
                Py_XINCREF(field.blank)
                at_offset(element, field.offset)[0] = field.blank
        # A tree of plain values has no cycle, so the collector need never search it.
        if self.may_cycle:
            PyObject_GC_Track(<PyObject*>element)
        return element

    cdef object read(self, object tag, object share, object origin, Py_ssize_t at):
        if type(tag) is not Tag or not self.blanks:
            texts = listed(tag)
            element = self.kind.read(texts, share, origin, at)
            if self.blanks is None and self.name:
                self.learn(texts, share, origin)
            return element
        element = self.blank(origin, at)
        cdef const char** item = (<Tag>tag).items
        cdef Py_ssize_t index = 0, tried, missing = self.required
        while item[0] != NULL:
            for tried in range(self.attributes):  # they mostly come in the declared order
                if index == self.attributes:
                    index = 0
                if is_named(self.fields[index].name, item[0]):
                    missing -= (<AttributeSlot>self.fields[index].about).is_required
                    break
                index += 1
            else:
                tried = -1
            if tried < 0 or item[1][0] == 0:
                name, text = name_of(item[0]), text_of(item[1])
                self.kind.read_other(element, name, text)
            else:
                member = <AttributeSlot>self.fields[index].about
                put(element, self.fields[index].offset, member.parsed(item[1]))
                if member.has_default:
                    origin = <object>at_offset(element, self.origin)[0]
                    put(element, self.origin, cached(origin.stating, member.key))
                index += 1
            item += 2
        if missing:
            raise ValueError(self.name)
        return element

    cdef str write(self, object element):
        if not self.fits(element):
            return self.kind.write(element)
        cdef Sink sink = None
        cdef Py_ssize_t at
        cdef PyObject* held
        for at in range(self.attributes):
            held = at_offset(element, self.fields[at].offset)[0]
            if held == NULL:
                return self.kind.write(element)
            if held == <PyObject*>None and self.fields[at].is_optional:
                continue
            member, value = <AttributeSlot>self.fields[at].about, <object>held
            if sink is None:
                sink = spare.pop() if len(spare) > 8 else Sink(None, False)
                sink.add(self.opening)
            if member.is_verbatim and type(value) is str and is_safe(value, True):
                sink.add(member.opening)
                sink.add(value)
                sink.add('"')
            elif member.is_atomic and (type(value) is str or type(value) is member.whole):
                sink.add(cached(member.markups, value))
            elif type(value) is list and len(<list>value) == 1 and is_all_text(value):
                sink.add(cached(member.singles, value[0]))  # most lists have one word
            else:
                sink.add(member.markup(value))
        if sink is None:
            return self.opening
        tag = sink.take()
        spare.append(sink)
        return tag

    cdef bint same(self, object a, object b) except -1:
        if not (self.fits(a) and self.fits(b)):
            return self.kind.same(a, b)
        cdef Py_ssize_t at
        cdef PyObject *ours
        cdef PyObject *theirs
        for at in range(self.attributes):
            ours, theirs = at_offset(a, self.fields[at].offset)[0], at_offset(b, self.fields[at].offset)[0]
            if ours == NULL or theirs == NULL or Py_TYPE(<object>ours) != Py_TYPE(<object>theirs):
                return False
            if ours != theirs:  # values are shared less here than by the generated readers
                first, second = <object>ours, <object>theirs
                if first != second:
                    return False
                if not (is_all_text(first) and is_all_text(second)):  # equal times, say, may be spelt differently
                    spell = (<AttributeSlot>self.fields[at].about).value.format
                    if spell(first) != spell(second):
                        return False
        return True

    cdef object nodes(self, object element):
        if not self.fits(element):
            return self.kind.nodes(element)
        cdef Py_ssize_t at
        cdef PyObject* held
        cdef list nodes = None
        for at in range(self.attributes, self.count):
            held = at_offset(element, self.fields[at].offset)[0]
            if held == NULL:
                return self.kind.nodes(element)
            if self.fields[at].holds == TEXT:
                if self.has_plain_text and type(<object>held) is str and len(<str>held):
                    return (<object>held,)
                return self.kind.nodes(element)
            if self.fields[at].holds == MANY and self.count == self.attributes + 1:
                return <object>held
            value = <object>held  # a reference of our own, before any other code can run
            if nodes is None:
                nodes = []
            if held == <PyObject*>None:
                continue
            if self.fields[at].holds == MANY:
                nodes.extend(value)
            else:
                nodes.append(value)
        return () if nodes is None else nodes

    cdef int push(self, object element, list stack) except -1:
        if not self.fits(element):
            stack.extend(reversed(self.kind.nodes(element)))
            return 0
        cdef Py_ssize_t at, index
        cdef PyObject* held
        for at in range(self.count - 1, self.attributes - 1, -1):
            held = at_offset(element, self.fields[at].offset)[0]
            if held == NULL:
                getattr(element, self.kind.fields[at])  # to raise the usual error
            elif held == <PyObject*>None:
                pass
            elif self.fields[at].holds != MANY:
                stack.append(<object>held)
            elif PyList_Check(<object>held):
                for index in range(PyList_GET_SIZE(<object>held) - 1, -1, -1):
                    stack.append(<object>PyList_GET_ITEM(<object>held, index))
            else:
                nodes = <object>held
                stack.extend(reversed(list(nodes)))
        return 0
