cpdef bint has_same_tag(live, old) except -1
