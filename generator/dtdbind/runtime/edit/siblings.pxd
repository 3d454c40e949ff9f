from ..keys.index cimport ParentSlot
from ..model.slots cimport BaseElement
