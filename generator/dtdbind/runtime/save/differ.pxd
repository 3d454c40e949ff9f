cpdef bint has_same_tag(live, old) except -1
cpdef list suspects(live, old, content)
