"""Elements by the offsets of their slots. `slots.py` says what each method does.

Nothing is decided here: each value and each attribute's markup comes from the class's
`ElementInfo`. An offset is used only on an instance of the class that it is from.
"""

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.list cimport PyList_Check, PyList_GET_ITEM, PyList_GET_SIZE, PyList_SetSlice
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport Py_TYPE, PyObject_TypeCheck, PyTypeObject
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from cpython.weakref cimport PyWeakref_NewRef
from libc.string cimport memchr, memset

from ..xml.tape cimport look_up_name, look_up_value, next_string

from functools import partial
from time import sleep
from types import MemberDescriptorType

from ..base.memo import Memo
from ..base.syntax import tokens
from .origin import NO_SOURCE

cdef extern from "structmember.h":
    ctypedef struct PyMemberDef:
        Py_ssize_t offset

cdef extern from "Python.h":
    ctypedef struct PyMemberDescrObject:
        PyMemberDef* d_member
    object _PyObject_GC_New(PyTypeObject*)
    PyObject* _PyType_Lookup(PyTypeObject*, object)
    bint PyObject_IS_GC(object)
    bint PyObject_GC_IsTracked(object)
    void PyObject_GC_Track(void*)
    void PyObject_GC_UnTrack(void*)

cdef enum:
    VALUE, ONE, MANY, TEXT

cdef object no_children = object()
NO_CHILDREN = no_children
cdef object no_source = NO_SOURCE


cdef inline PyObject** at_offset(object element, Py_ssize_t offset) noexcept:
    return <PyObject**>(<char*><PyObject*>element + offset)


cdef inline void put(PyObject** place, object value) noexcept:
    cdef PyObject* old = place[0]
    Py_XINCREF(<PyObject*>value)
    place[0] = <PyObject*>value
    Py_XDECREF(old)


cdef inline object cached(object memo, object key):
    cdef PyObject* found = PyDict_GetItemWithError(memo, key)
    return memo[key] if found == NULL else <object>found


cdef class UnbuiltContent:
    cpdef build(self, BaseElement element):
        # A lock would cost as much as building. No other thread runs between two lines
        # that call no Python code, so a plain member serves as one.
        cdef unsigned long before, thread = PyThread_get_thread_ident()
        while self.builder != 0 and self.builder != thread:
            sleep(1e-4)
        before, self.builder = self.builder, thread
        try:
            if element._unbuilt is self:
                self._build(element)
                element._unbuilt = None
        finally:
            self.builder = before

    cdef _build(self, BaseElement element):
        raise NotImplementedError


cdef class BaseElement:
    def __cinit__(self):
        cdef PyObject* found = _PyType_Lookup(Py_TYPE(self), "_layout")
        is_made = found != NULL and type(<object>found) is SlotLayout
        self._layout = <object>found if is_made else getattr(type(self), "_layout", None)
        self._origin = no_source


Item = BaseElement | str


cdef class ExtraSlots:
    cdef public object attributes, _children, _invalid, _owner

    def __init__(self, attributes=None, children=None):
        self.attributes = {} if attributes is None else attributes
        self._children = children


@cython.final
cdef class Slot:
    def __cinit__(self, member):
        if type(member) is not MemberDescriptorType:
            raise TypeError(f"{member!r} is no slot")
        self.member, self.cls = member, member.__objclass__
        self.offset = (<PyMemberDescrObject*><PyObject*>member).d_member.offset

    cdef inline PyObject** within(self, BaseElement element) except NULL:
        if not PyObject_TypeCheck(element, <PyTypeObject*>self.cls):
            raise TypeError(f"expected a {self.cls.__name__}, found {type(element).__name__}")
        return at_offset(element, self.offset)

    cpdef load(self, BaseElement element):
        cdef PyObject* held = self.within(element)[0]
        return self.member.__get__(element) if held == NULL else <object>held

    cpdef store(self, BaseElement element, value):
        put(self.within(element), value)

    cpdef replace(self, BaseElement element, old, new):
        if self.within(element)[0] == <PyObject*>old:
            put(self.within(element), new)
        return self.load(element)

    cpdef bint is_set(self, BaseElement element) except -1:
        return self.within(element)[0] != NULL

    def clear(self, element):
        self.member.__delete__(element)


def slot_for(info, slots, name):
    """A declared attribute's slot, the name of one that simply goes to `extra`, or None."""
    is_special = name.startswith("xmlns") or name in info.grammar.spellings
    return slots.get(name, None if is_special else name)


def markup_of_one(markup, word):
    return markup([word])


@cython.final
cdef class AttributeSlot:
    """An attribute, as the loops below want it."""

    cdef object name, value, default, values, markups, singles, markup, opening, whole
    cdef object last, last_markup
    cdef Py_ssize_t offset
    cdef bint has_default, is_atomic, is_verbatim, is_tokens

    def __init__(self, info, attribute):
        self.name, self.value = attribute.name, attribute.value
        self.last = object()
        self.offset = (<Slot?>info.slots[attribute.field]).offset
        self.has_default = attribute.default is not None
        self.default = self.value.parse(attribute.default) if self.has_default else None
        self.is_atomic = self.value.is_immutable
        self.is_tokens = self.value.parse is tokens
        self.is_verbatim = self.value.holds == (str,) and self.is_atomic and not self.has_default
        self.values = None if self.value.parse is str else self.value.read
        self.opening = f' {attribute.name}="'
        self.markup, self.markups = info.markups(attribute)
        self.singles = Memo(partial(markup_of_one, self.markup))
        # A cache takes True for 1, so it is used for only one of the two classes.
        self.whole = bool if bool in self.value.holds else int if int in self.value.holds else str


cpdef bint needs_no_escaping(str text) noexcept:
    cdef bint is_suspect = False
    for character in text:
        is_suspect |= (character < " ") | (character >= "\ud800") | (character == '"')
        is_suspect |= (character == "&") | (character == "<") | (character == ">")
    return not is_suspect


cpdef set_slice(held, Py_ssize_t start, Py_ssize_t stop, list items):
    PyList_SetSlice(held, start, stop, items)


cpdef weak_link(BaseElement element):
    link = PyWeakref_NewRef(element, None)
    PyObject_GC_UnTrack(<PyObject*>link)  # with no callback, it holds nothing
    return link


cdef bint is_all_text(object value) except -1:
    if type(value) is not list:
        return type(value) is str
    for item in <list>value:
        if type(item) is not str:
            return False
    return True


@cython.final
cdef class SlotLayout:
    def __cinit__(self, info):
        self.info, self.cls, self.name = info, info.cls, info.name
        self.opening, self.closing = f"<{info.name}", f"</{info.name}>"
        self.has_child_fields, self.is_empty, self.has_text = info.has_child_fields, info.is_empty, info.has_text
        self.has_plain_text = info.has_plain_text
        self.is_mixed = info.has_text and info.has_child_fields
        self.text_field, self.field_for_text = info.text_field, info.field_for_text
        self.content_fields = info.content_fields

    def __dealloc__(self):
        PyMem_Free(self.fields)

    cdef inline bint fits(self, BaseElement element) except -1:
        """Whether an element is of the very class or its private subclass, so that no property hides a slot."""
        if self.fields == NULL:
            self.lay_out()
        cls = type(element)
        if cls is not self.cls and not (cls is self.private_class and isinstance(element, self.cls)):
            return False
        return len(self.name) > 0

    cdef int lay_out(self) except -1:
        info = self.info
        attributes = list(info.attributes.values())
        slots = [AttributeSlot(info, attribute) for attribute in attributes]
        by_name = Memo(partial(slot_for, info, dict(zip(info.attributes, slots))))
        required = [attribute.required for attribute in attributes]
        offsets = [(<Slot?>info.slots[child.field]).offset for child in info.children]
        holds = [{"many": MANY, "text": TEXT}.get(child.holds, ONE) for child in info.children]
        mutable = [a for a in attributes if a.default is not None and not a.value.is_immutable]
        if not info.binding.has_plain_values:
            self.may_cycle = True
        if self.fields != NULL:  # another thread was first; none can come in from here on
            return 0
        self.attributes, self.count = len(slots), len(slots) + len(offsets)
        cdef Field* fields = <Field*>PyMem_Calloc(self.count + 1, sizeof(Field))
        if fields == NULL:
            raise MemoryError
        cdef Py_ssize_t at
        for at in range(self.attributes):
            slot = <AttributeSlot>slots[at]
            fields[at].offset, fields[at].attribute = slot.offset, <PyObject*>slot
            fields[at].is_optional = not (required[at] or slot.has_default)
            if fields[at].is_optional or (slot.has_default and slot.is_atomic):
                fields[at].default = <PyObject*>slot.default
        for at in range(self.attributes, self.count):
            fields[at].offset, fields[at].holds = offsets[at - self.attributes], holds[at - self.attributes]
        self.attribute_slots, self.attribute_by_name, self.mutable_defaults = slots, by_name, mutable
        self.fields = fields
        return 0

    cpdef untrack(self, BaseElement element, part):
        if PyObject_GC_IsTracked(part) and not PyObject_GC_IsTracked(element):
            PyObject_GC_UnTrack(<PyObject*>part)

    cpdef bint track(self, BaseElement element) except -1:
        if PyObject_GC_IsTracked(element):
            return False
        cdef list parts = [element]
        cdef Py_ssize_t at
        cdef PyObject* held
        for at in range(self.attributes, self.count if self.fits(element) else 0):
            held = at_offset(element, self.fields[at].offset)[0]
            if held != NULL and PyList_Check(<object>held):
                parts.append(<object>held)
        if element._extra is not None:
            parts += [element._extra, element._extra._children]
        if element._content is not None:
            parts += [element._content, element._content.nodes] + element._content.nodes
        for part in parts:
            if PyObject_IS_GC(part) and not PyObject_GC_IsTracked(part):
                PyObject_GC_Track(<PyObject*>part)
        return True

    cpdef clear_children(self, BaseElement element):
        if not (self.fits(element) or PyObject_TypeCheck(element, <PyTypeObject*>self.cls)):
            raise TypeError(f"expected a {self.cls.__name__}")
        cdef Py_ssize_t at
        for at in range(self.attributes, self.count):
            put(at_offset(element, self.fields[at].offset), no_children if self.fields[at].holds == MANY else None)

    cpdef BaseElement read(self, Tape tape, Py_ssize_t index, origin):
        if self.fields == NULL:
            self.lay_out()
        cdef Py_ssize_t at
        cdef BaseElement element = <BaseElement>_PyObject_GC_New(<PyTypeObject*>self.cls)
        memset(at_offset(element, sizeof(PyObject)), 0, Py_TYPE(element).tp_basicsize - sizeof(PyObject))
        # BaseElement starts with its six members that are objects. None may be NULL.
        for at in range(6):
            put(at_offset(element, sizeof(PyObject)) + at, None)
        element._origin, element._layout = origin, self
        if self.may_cycle:  # a value of a user's class may refer to its element
            PyObject_GC_Track(<PyObject*>element)
        for at in range(self.attributes):
            Py_XINCREF(self.fields[at].default)
            at_offset(element, self.fields[at].offset)[0] = self.fields[at].default
        for attribute in self.mutable_defaults:
            setattr(element, attribute.field, attribute.value.parse(attribute.default))
        cdef Bytes strings
        tape.read_strings(index, &strings)
        next_string(&strings)  # the element's name
        if strings.size <= 0:
            return element
        try:
            self.read_attributes(element, strings)
        except ValueError:
            return None
        return element

    cdef inline int read_attributes(self, BaseElement element, Bytes strings) except -1:
        cdef Bytes name, text
        cdef AttributeSlot slot
        while strings.size > 0:
            name = next_string(&strings)
            text = next_string(&strings)
            found = look_up_name(self.attribute_by_name, name)
            if type(found) is str:
                if element._extra is None:
                    element._extra = element._extra_class()
                    self.untrack(element, element._extra)
                (<ExtraSlots?>element._extra).attributes[found] = look_up_value(None, text)
                continue
            slot = <AttributeSlot>found
            if slot is None or text.size == 0:
                self.info.read_other(element, look_up_name(None, name), look_up_value(None, text))
                continue
            if slot.is_atomic:
                put(at_offset(element, slot.offset), look_up_value(slot.values, text))
            elif slot.is_tokens and memchr(text.data, c" ", text.size) == NULL:
                words = [look_up_value(None, text)]  # most lists have one word
                self.untrack(element, words)
                put(at_offset(element, slot.offset), words)
            else:
                put(at_offset(element, slot.offset), slot.value.parse(look_up_value(None, text)))
            if slot.has_default:
                element._origin = cached(element._origin.with_specified, slot.name)
        return 0

    cpdef str write(self, BaseElement element):
        texts = []
        self.write_to(element, texts)
        return "".join(texts)

    cpdef write_to(self, BaseElement element, list texts):
        if not self.fits(element):
            return texts.append(self.info.writer(element))
        cdef Py_ssize_t at
        cdef PyObject* held
        texts.append(self.opening)
        for at in range(self.attributes):
            held = at_offset(element, self.fields[at].offset)[0]
            if held == NULL:
                raise AttributeError
            if held == <PyObject*>None and self.fields[at].is_optional:
                continue
            slot, value = <AttributeSlot>self.fields[at].attribute, <object>held
            if value is slot.last:
                texts.append(slot.last_markup)
            elif slot.is_verbatim and type(value) is str and needs_no_escaping(value):
                texts.append(f'{<str>slot.opening}{<str>value}"')
            elif slot.is_atomic and (type(value) is str or type(value) is slot.whole):
                texts.append(cached(slot.markups, value))
            elif type(value) is list and len(<list>value) == 1 and is_all_text(value):
                texts.append(cached(slot.singles, value[0]))  # most lists have one word
            else:
                markup = slot.markup(value)
                texts.append(markup)
                if slot.is_atomic and type(value) in slot.value.holds:  # neighbours often share a time
                    slot.last, slot.last_markup = value, markup

    cpdef bint same(self, BaseElement first, BaseElement second) except -1:
        if first._layout is not self or second._layout is not self:
            return False
        if not (self.fits(first) and self.fits(second)):
            return False
        cdef Py_ssize_t at
        cdef PyObject* ours
        cdef PyObject* theirs
        for at in range(self.attributes):
            ours = at_offset(first, self.fields[at].offset)[0]
            theirs = at_offset(second, self.fields[at].offset)[0]
            if ours == NULL or theirs == NULL or Py_TYPE(<object>ours) != Py_TYPE(<object>theirs):
                return False
            if ours != theirs:
                a, b = <object>ours, <object>theirs
                if a != b:
                    return False
                if not (is_all_text(a) and is_all_text(b)):  # equal times may be spelt differently
                    spell = (<AttributeSlot>self.fields[at].attribute).value.format
                    if spell(a) != spell(b):
                        return False
        return True

    cpdef nodes(self, BaseElement element):
        if element._unbuilt is not None:
            unbuilt = element._unbuilt
            unbuilt.build(element)
        if not self.fits(element):
            return self.info.nodes(element)
        cdef Py_ssize_t at
        cdef PyObject* held
        cdef list nodes = None
        for at in range(self.attributes, self.count):
            held = at_offset(element, self.fields[at].offset)[0]
            if held == NULL:
                return self.info.nodes(element)  # to raise the usual error
            if self.fields[at].holds == TEXT:
                if self.has_plain_text and type(<object>held) is str and len(<str>held):
                    return (<object>held,)
                return self.info.nodes(element)
            if self.fields[at].holds == MANY and self.count == self.attributes + 1:
                return () if held == <PyObject*>no_children else <object>held
            if held == <PyObject*>None or held == <PyObject*>no_children:
                continue
            value = <object>held  # a reference of our own, before any other code can run
            if nodes is None:
                nodes = []
            if self.fields[at].holds == MANY:
                nodes.extend(value)
            else:
                nodes.append(value)
        return () if nodes is None else nodes

    cpdef push(self, BaseElement element, list stack):
        nodes = self.nodes(element)
        cdef Py_ssize_t index
        if PyList_Check(nodes):
            for index in range(PyList_GET_SIZE(nodes) - 1, -1, -1):
                stack.append(<object>PyList_GET_ITEM(nodes, index))
        elif nodes:
            stack.extend(reversed(nodes))
