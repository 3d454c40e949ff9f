cimport cython

from ..model.slots cimport BaseElement
from ..read.drift cimport ReadTable, table_of
from ..save.original cimport keeps_tags
from ..save.start_tag cimport has_bare_tag

cpdef check_class(BaseElement element, cls)
@cython.locals(table=ReadTable, new=BaseElement, texts=dict)
cpdef BaseElement with_same_attributes(BaseElement old, cls)
cpdef bint can_share_text(BaseElement new, BaseElement old) except -1
