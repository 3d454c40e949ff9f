cimport cython
from cpython.object cimport PyObject

from ..xml.tape cimport Bytes, Tape
from .nodes cimport Content

cdef class BaseElement
cdef class SlotLayout

cdef class UnbuiltContent:
    cdef readonly Tape tape
    cdef unsigned long builder  # the thread that is building, or 0

    cpdef build(self, BaseElement element)
    cdef _build(self, BaseElement element)

cdef class BaseElement:
    cdef public object _origin, _extra, _parent
    cdef public Content _content
    cdef public UnbuiltContent _unbuilt
    cdef SlotLayout _layout
    cdef object __weakref__
    cdef public int _number, _tape_index

@cython.final
cdef class Slot:
    cdef object member
    cdef type cls
    cdef Py_ssize_t offset

    cdef PyObject** within(self, BaseElement element) except NULL
    cpdef load(self, BaseElement element)
    cpdef store(self, BaseElement element, value)
    cpdef replace(self, BaseElement element, old, new)
    cpdef bint is_set(self, BaseElement element) except -1

cdef struct Field:
    Py_ssize_t offset
    PyObject* attribute  # borrowed from `SlotLayout.attribute_slots`, like the next
    PyObject* default    # NULL if it is required, or if each element needs its own copy
    int holds
    bint is_optional

@cython.final
cdef class SlotLayout:
    cdef readonly object info
    cdef readonly str name, closing, text_field, field_for_text
    cdef readonly dict content_fields
    cdef readonly bint has_child_fields, is_empty, has_text, has_plain_text, is_mixed
    cdef public object table, private_class
    cdef bint may_cycle
    cdef type cls
    cdef str opening
    cdef list attribute_slots, mutable_defaults
    cdef object attribute_by_name
    cdef Field* fields
    cdef Py_ssize_t attributes, count

    cdef bint fits(self, BaseElement element) except -1
    cdef int lay_out(self) except -1
    cpdef untrack(self, BaseElement element, part)
    cpdef bint track(self, BaseElement element) except -1
    cpdef clear_children(self, BaseElement element)
    cpdef BaseElement read(self, Tape tape, Py_ssize_t index, origin)
    cdef int read_attributes(self, BaseElement element, Bytes strings) except -1
    cpdef str write(self, BaseElement element)
    cpdef write_to(self, BaseElement element, list texts)
    cpdef bint same(self, BaseElement first, BaseElement second) except -1
    cpdef nodes(self, BaseElement element)
    cpdef push(self, BaseElement element, list stack)

cpdef bint needs_no_escaping(str text) noexcept
cpdef set_slice(held, Py_ssize_t start, Py_ssize_t stop, list items)
cpdef weak_link(BaseElement element)
