cimport cython

from ..model.slots cimport BaseElement, UnbuiltContent
from ..xml.tape cimport Tape

@cython.locals(tape=Tape, index=Py_ssize_t)
cpdef bytes dump_content(UnbuiltContent unbuilt, BaseElement element)

@cython.locals(tape=Tape)
cpdef restore_content(BaseElement element, bytes dump)
