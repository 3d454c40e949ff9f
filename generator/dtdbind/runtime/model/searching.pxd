cimport cython

cpdef Py_ssize_t index_between(items, item, Py_ssize_t start, Py_ssize_t stop) except -2
@cython.locals(reach=Py_ssize_t, guess=Py_ssize_t)
cpdef Py_ssize_t index_near(items, item, list guesses) except -2
