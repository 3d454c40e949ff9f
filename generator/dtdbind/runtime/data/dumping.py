"""`to_dict`: the unfolder's plans, and whatever departs from the declarations."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..base.collector import collector_paused
from ..base.compiled import compiled
from ..base.errors import XmlError
from ..base.memo import Memo
from ..base.syntax import prefix_of
from ..grammar.declarations import declares_namespace
from ..model.element_info import BaseElement, ElementInfo
from ..model.extra import EXTRA
from ..model.invalid_values import invalid_values_of
from ..model.shapes import Shape
from ..model.tree import by_field, in_order, refusal
from ..xml.namespaces import Foreign, declaration_of
from .codec import codec_of
from .dict_encoder import ChildPlan, DictEncoder, Plan, ValuePlan
from .form import TAG, attributes_in, choice_in, foreign_in

_ChildPlan, _Plan, _ValuePlan = compiled(ChildPlan), compiled(Plan), compiled(ValuePlan)
_Unfolder = compiled(DictEncoder)


def _plan(shape: Shape) -> Plan:
    kind: ElementInfo = shape.kind
    values, branches = [], []
    for name, attribute in kind.attributes.items():
        codec, text = codec_of(attribute.value), attribute.default
        default = None if text is None else codec.dump(attribute.value.parse(text))
        binds = declares_namespace(name)
        values.append(_ValuePlan(shape, attribute.field, name, codec, default, binds))
    for child in kind.children:
        if child.holds == "text":
            default = "" if kind.has_plain_text else None
            codec = codec_of(kind.text)
            values.append(_ValuePlan(shape, child.field, "", codec, default, False))
        else:
            only = choice_in(kind, child).only
            is_list = child.holds == "many"
            branches.append(
                _ChildPlan(shape, child.field, is_list, only and only.cls._shape)
            )
    return _Plan(values, branches)


class EncoderHooks:
    """Answers the unfolder."""

    tag = TAG
    plans = Memo(_plan)
    refusal = staticmethod(refusal)

    def text(self, node: object) -> str:
        if not isinstance(node, str):
            raise refusal(node)
        return str.__str__(node)

    def misfit(self, element: BaseElement, field: str, error: ValueError) -> XmlError:
        return XmlError(f"<{element.xml_name}> {field}: {error}; assign .{field}")

    def extra(
        self, element: BaseElement, data: dict[str, Any], around: Foreign
    ) -> tuple[dict[str, Any], Foreign]:
        """An element's `extra`, its nodes as they are, and the bindings in force inside it."""
        kind = element._info
        extra = {} if element._extra is None else _surplus(element)
        whole = data | {EXTRA: extra}
        inside = foreign_in(kind, whole, around)
        own, given = dict(element._origin.namespaces), dict(inside)
        if own == given:
            return extra, element._origin.namespaces
        names = attributes_in(kind, whole)
        used = [prefix_of(element.xml_name), *filter(None, map(prefix_of, names))]
        known = kind.grammar.namespaces
        needed = {
            prefix: uri
            for prefix in used
            if (uri := own.get(prefix, known.get(prefix))) is not None
            and uri != given.get(prefix, known.get(prefix))
            and declaration_of(prefix) not in names
        }
        if needed:
            extra["namespaces"] = needed
        return extra, tuple((given | needed).items())

    def add_extra(
        self,
        data: dict[str, Any],
        extra: dict[str, Any],
        unfold: Callable[[Any, None], list[Any]],
    ) -> None:
        if "children" in extra:
            extra["children"] = unfold(extra["children"], None)
        for field, found in extra.get("unreadable", {}).items():
            if isinstance(found, list):
                extra["unreadable"][field] = unfold(found, None)
        data[EXTRA] = extra


def _surplus(element: BaseElement) -> dict[str, Any]:
    extra = element.extra
    parts = {
        "attributes": dict(extra.attributes),
        "children": extra._children,
        "unreadable": {
            field: damage.text if damage.nodes is None else damage.nodes
            for field, damage in invalid_values_of(element).items()
        },
        "order": extra._order and _order(element),
    }
    return {key: part for key, part in parts.items() if part}


def _order(element: BaseElement) -> list[object]:
    """The field of each node, unless they simply come field by field."""
    order, text = in_order(element), element._info.text_field
    usual = [field for field, nodes in by_field(element).items() for _ in nodes]
    if [field for field, _ in order] == usual:
        return []
    return [{field: node} if field == text else field for field, node in order]


_ADVISOR = EncoderHooks()


@collector_paused
def to_dict(element: BaseElement, tagged: bool = False) -> dict[str, Any]:
    """With `tagged`, even the outermost object says which element it is."""
    unfolder = _Unfolder(_ADVISOR)
    is_known = element._info.name and not tagged
    data: dict[str, Any] = unfolder.node(element, element._shape if is_known else None)
    unfolder.finish()
    return data
