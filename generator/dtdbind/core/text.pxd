cdef bint is_safe(str text, bint in_attribute) noexcept

cdef class Escaper:
    cdef object function
    cdef bint is_quick

    cdef object escape(self, object text)
