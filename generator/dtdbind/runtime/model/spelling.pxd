cimport cython

from .nodes cimport Content, Node

cpdef bytes concatenated(bytes before, bytes after)
cpdef bytes markup_of(Node text, Content content)
@cython.locals(node=Node, last=Node, text=Node, texts=list, result=list)
cpdef list as_one_item(list nodes, str field, Content content)
