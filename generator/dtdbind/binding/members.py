"""The Python names of one class's fields and views, and the docs of its fields."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Mapping, Sequence

from ..dtd.schema import Declaration, Schema
from ..runtime.base.errors import quoted
from ..runtime.grammar.content_model import PCDATA
from .child_fields import FieldContent, choices_of, fields_of, occurrences
from .entity_sets import EntitySets
from .names import MEMBER_NAMES, Namespace, field_name, snake_case
from .settings import Settings

_FIELD_DOC = re.compile(
    r"^([ \t]*)(?:[-*@] ?)?(\S+?): +(\S.*(?:\n\1[ \t]+\S.*)*)\n?", re.MULTILINE
)
_LONGEST_LIST_OF_MEMBERS = 32  # characters in a name such as `term_or_def`
# Stored settings and dictionaries may still have a field called `find`.
_MEMBERS_IN_FORMAT_1 = MEMBER_NAMES - {"find"}


class Members:
    """The names of a class's members.

    `views` has the name of each view and how many it holds, by its child's XML name.
    `former_keys` maps each name that dictionary format 1 had for a field to today's.
    """

    def __init__(
        self,
        element: Declaration,
        schema: Schema,
        groups: EntitySets,
        settings: Settings,
    ) -> None:
        content = element.content
        if content.has_text:
            names = tuple(name for name in content.names() if name in schema.elements)
            fields = [] if content == PCDATA else [FieldContent(names, "many")]
        else:
            fields = fields_of(content, schema.elements)
        lists = [each for each in fields if content.has_text or len(each.names) > 1]
        viewed = [name for each in lists if not content.has_text for name in each.names]
        holds = occurrences(content) if viewed else {}
        choices = {f"/({each.names[0]})": each for each in choices_of(content, fields)}

        # A member's key is its selector in the settings: `@id`, `/title`, or `/(p)` for the
        # list or the choice that holds <p>.
        keys = {}
        wanted = {f"@{name}": field_name(name) for name in element.attributes}
        for each in fields:
            first = each.names[0] if each.names else ""
            if each in lists:
                keys[each] = f"/({first})"
                wanted[keys[each]] = "children" if len(fields) == 1 else "items"
            else:
                keys[each] = f"/{first}"
                wanted[keys[each]] = field_name(first, many=each.holds == "many")
        if content == PCDATA:
            wanted["#text"] = "text"
        views = {f"/{n}": field_name(n, many=holds[n] == "many") for n in viewed}
        grouped = [*lists, *choices.values()]
        chosen = _chosen_names(element.name, [*wanted, *views], grouped, settings)
        former = _names_in_format_1(wanted, viewed, chosen)

        taken = {
            chosen.get(k, name) for k, name in (wanted | views).items() if _is_child(k)
        }

        def name_of(group: FieldContent) -> str:
            used = groups.of(schema.entities_used[element.name])
            entities = [s.entity for s in used if {*s.members} == {*group.names}]
            return _group_name(group, fields, entities)

        for each in lists:
            if each.names and (len(lists) > 1 or wanted[keys[each]] in taken):
                wanted[keys[each]] = name_of(each)
        of_choices = {key: name_of(each) for key, each in choices.items()}
        found = _without_clashes(wanted | views | of_choices, chosen)
        self.attributes = {name: found[f"@{name}"] for name in element.attributes}
        self.text = found.get("#text")
        self.children = {each: found[key] for each, key in keys.items()}
        self.views = {name: (found[f"/{name}"], holds[name]) for name in viewed}
        self.choices = {each: found[key] for key, each in choices.items()}
        self.former_keys = {
            former[k]: found[k] for k in wanted if former[k] != found[k]
        }


def _is_attribute(key: str) -> bool:
    return key.startswith("@")


def _is_child(key: str) -> bool:
    return key.startswith("/") and not key.startswith("/(")


def _group_name(
    group: FieldContent, fields: Sequence[FieldContent], entities: Sequence[str]
) -> str:
    """Name a list or a choice after its parameter entity, its members, or what it follows."""
    noun, suffix = ("items", "_items") if group.holds == "many" else ("item", "")
    if entities:
        return field_name(entities[0] + suffix)
    members = "_or_".join(map(snake_case, group.names))
    if len(members) <= _LONGEST_LIST_OF_MEMBERS:
        return members + suffix
    places = [at for at, each in enumerate(fields) if each.names[0] in group.names]
    if places[0]:
        return f"{noun}_after_{snake_case(fields[places[0] - 1].names[-1])}"
    if len(places) < len(fields):
        return f"leading_{noun}"
    return "all_items" if suffix else "child"


def _chosen_names(
    element: str, keys: Sequence[str], lists: Sequence[FieldContent], settings: Settings
) -> dict[str, str]:
    """The names that the settings choose. Any child in a list or a choice selects that."""
    selectors = {key: key for key in keys} | {
        f"/({name})": f"/({each.names[0]})" for each in lists for name in each.names
    }
    chosen: dict[str, str] = {}
    pins = settings.names
    for selector, key in selectors.items() if pins else ():
        choice = pins.get(element + selector) or pins.get(f"*{selector}")
        if choice and key not in chosen:
            if choice in _MEMBERS_IN_FORMAT_1 or choice in chosen.values():
                message = f"<{element}> has another member called {quoted(choice)}; choose another"
                raise settings.file.error(message, choice)
            chosen[key] = choice
    return chosen


def _without_clashes(
    wanted: Mapping[str, str], chosen: Mapping[str, str]
) -> dict[str, str]:
    """The settings' names go first, then children, attributes, and the text or lists."""
    space = Namespace("_", [*MEMBER_NAMES, *chosen.values()])
    found = {
        key: space.claim(f"{choice}_") if choice in MEMBER_NAMES else choice
        for key, choice in chosen.items()
    }
    free = {key: name for key, name in wanted.items() if key not in chosen}
    for suffix, is_member in (
        ("element", _is_child),
        ("attribute", _is_attribute),
        ("content", lambda key: key.startswith(("#", "/("))),
    ):
        names = {key: name for key, name in free.items() if is_member(key)}
        late = {
            k: f"{n.rstrip('_')}_{suffix}"
            for k, n in names.items()
            if n in found.values()
        }
        found |= space.claim_all({k: n for k, n in names.items() if k not in late})
        found |= space.claim_all(late)
    return found


def _names_in_format_1(
    fields: Mapping[str, str], viewed: Sequence[str], chosen: Mapping[str, str]
) -> dict[str, str]:
    """The names that stored dictionaries may still have as keys.

    Attributes chose first, every view was plural, and ordered lists were numbered.
    """
    space = Namespace("_", [*_MEMBERS_IN_FORMAT_1, *chosen.values()])
    views = {f"/{name}": field_name(name, many=True) for name in viewed}
    free = {
        key: "find" if name == "find_" else name
        for key, name in {**fields, **views}.items()
        if key not in chosen
    }
    found = {**chosen} | space.claim_all({k: free[k] for k in free if _is_attribute(k)})
    by_attributes = {name for key, name in found.items() if _is_attribute(key)}
    by_lists = {name for key, name in fields.items() if key.startswith("/(")}
    for key, name in free.items():
        if name in by_attributes or (key in views and name in by_lists):
            suffix = "element" if _is_child(key) else "content"
            free[key] = f"{name.rstrip('_')}_{suffix}"
    return found | space.claim_all({k: free[k] for k in free if k not in found})


def split_comment(comment: str, names: Collection[str]) -> tuple[str, dict[str, str]]:
    """Take the `name: text` entries for these XML names out of a comment.

    Gives the rest of the comment, and the text of each entry by its name.
    """
    known = {snake_case(name): name for name in names} | {name: name for name in names}
    docs: dict[str, str] = {}

    def take(entry: re.Match[str]) -> str:
        name = known.get(entry[2]) or known.get(snake_case(entry[2]))
        if name is None or name in docs:
            return entry[0]
        docs[name] = " ".join(entry[3].split())
        return ""

    return textwrap.dedent(_FIELD_DOC.sub(take, comment)).strip(), docs
