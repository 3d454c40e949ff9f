"""Reading dictionaries of format 1, in which some fields had other names.

There, ordered lists were numbered (`items_2`), and an attribute kept its name against
a child (`title` and `title_element`, now `title_attribute` and `title`). A dictionary
does not state its format, so each object is judged by its keys and their values.
"""

from __future__ import annotations

from collections.abc import Mapping

from ..model.element_info import ElementInfo
from ..model.nodes import EXTRA
from .form import TAG


def with_current_keys(
    info: ElementInfo, data: Mapping[str, object], former: Mapping[str, str]
) -> Mapping[str, object]:
    """The object with today's keys. `former` maps each old key to its new one."""
    extra = data.get(EXTRA)
    unreadable = extra.get("unreadable") if isinstance(extra, Mapping) else None
    entries = {key: value for key, value in data.items() if value is not None}
    entries.update(unreadable if isinstance(unreadable, Mapping) else {})
    has_new_key = any(new in entries for new in former.values() if new not in former)
    if has_new_key or not any(
        _is_old(info, key, entries[key]) for key in former if key in entries
    ):
        return data

    def renamed(fields: Mapping[str, object]) -> dict[str, object]:
        return {former.get(key, key): value for key, value in fields.items()}

    current = renamed(data)
    if isinstance(extra, Mapping):
        current[EXTRA] = new_extra = {**extra}
        if isinstance(unreadable, Mapping):
            new_extra["unreadable"] = renamed(unreadable)
        if isinstance(order := extra.get("order"), list):
            new_extra["order"] = [
                former.get(entry, entry) if isinstance(entry, str) else entry
                for entry in order
            ]
    return current


def _is_old(info: ElementInfo, key: str, value: object) -> bool:
    """Whether an entry cannot be meant for the field that has this name today."""
    child = next((child for child in info.children if child.field == key), None)
    if child is None:
        return key not in info.fields
    if value is None:  # a required value that the file lacked
        return child.holds != "one"
    if isinstance(value, list) != (child.holds == "many"):
        return True
    return any(
        (
            len(child.names) == 1 and item.get(TAG) not in (None, *child.names)
            if isinstance(item, Mapping)
            else not info.content_fields[key].plain
        )
        for item in (value if isinstance(value, list) else [value])
    )
