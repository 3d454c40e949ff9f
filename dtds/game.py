"""Reading a map's attachments as the engine does: with their variables filled in."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar, overload

from dtdbind_formats import triplea

_T = TypeVar("_T", int, float, bool, str)

_MOST_MEMBERS = 1_000_000  # a few nested variables can ask for billions

# The `type` of the attachments for each kind of element.
_TYPES = {
    "player": "player",
    "relationshipType": "relationship",
    "resource": "resource",
    "techname": "technology",
    "territory": "territory",
    "territoryEffect": "territoryEffect",
    "unit": "unitType",
}

_Owner = (
    triplea.Player
    | triplea.RelationshipType
    | triplea.Resource
    | triplea.Techname
    | triplea.Territory
    | triplea.TerritoryEffect
    | triplea.Unit
)


class Game(triplea.Game):
    def variables(self) -> dict[str, list[str]]:
        """The members of each variable, with those of the variables that it includes."""
        found: dict[str, list[str]] = {}
        count = 0
        for variable in self.variable_list.variables if self.variable_list else ():
            members: list[str] = []
            for member in (each.name for each in variable.elements):
                members += (nested := found.get(_variable_in(member), [member]))
                if (count := count + len(nested)) > _MOST_MEMBERS:
                    raise ValueError(f"variables have over {_MOST_MEMBERS:,} members")
            found[variable.name] = members
        return found

    def attachments(self, owner: _Owner | None = None) -> list[triplea.Attachment]:
        """The attachments of a unit, a player or the like, or all, with variables filled in.

        One that uses a variable is given as copies, and any other as itself.
        """
        variables = self.variables()
        found = {}
        for attachment in self.attachment_list.attachments:
            if owner is not None and (
                attachment.type != _TYPES[owner.xml_name]
                or not (attachment.foreach or attachment.attach_to == owner.name)
            ):
                continue
            for turn in _turns(attachment.foreach or "", variables):
                attach_to = _filled(attachment.attach_to, turn)
                if owner is None or attach_to == owner.name:
                    made = _made(attachment, turn, variables)
                    # A later one takes the place of an earlier one with its name.
                    found[made.type, attach_to, made.name] = made
        return [*found.values()]

    @overload
    def option(
        self, owner: _Owner, name: str, *, attachment: str | None = None
    ) -> str | None: ...

    @overload
    def option(
        self, owner: _Owner, name: str, kind: type[_T], *, attachment: str | None = None
    ) -> _T | None: ...

    def option(
        self,
        owner: _Owner,
        name: str,
        kind: type[Any] = str,
        *,
        attachment: str | None = None,
    ) -> Any:
        """An option's last value as `kind`, or None: `game.option(tank, "attack", int)`."""
        if not (texts := self.options(owner, name, attachment=attachment)):
            return None
        try:
            if kind is bool:
                return {"true": True, "false": False}[texts[-1].lower()]
            return kind(texts[-1])
        except (KeyError, ValueError):
            message = (
                f"{name} of {owner.name} is {texts[-1]!r}, which is no {kind.__name__}"
            )
            raise ValueError(message) from None

    def options(
        self, owner: _Owner, name: str, *, attachment: str | None = None
    ) -> list[str]:
        """Each value of an option, after its count if any, in one attachment or in all."""
        return [
            f"{option.count}:{option.value}" if option.count else option.value
            for each in self.attachments(owner)
            if attachment in (None, each.name)
            for option in each.options
            if name in (option.name, option.name[:1].lower() + option.name[1:])
        ]


def _variable_in(text: str) -> str:
    return text[1:-1] if text.startswith("$") and text.endswith("$") else ""


def _turns(foreach: str, variables: dict[str, list[str]]) -> Iterator[dict[str, str]]:
    """What each `@name@` stands for, in each turn of a `foreach`."""
    groups = []
    for group in foreach.split("^") if foreach.strip() else ():
        names = [_variable_in(term) for term in group.split(":")]
        try:
            rows = zip(*(variables[name] for name in names), strict=True)
            groups.append([[*zip(names, row, strict=True)] for row in rows])
        except (KeyError, ValueError):
            message = (
                f"foreach={foreach!r} needs variables that exist and are equally long"
            )
            raise ValueError(message) from None
    for turn in product(*groups):
        yield {f"@{name}@": member for row in turn for name, member in row}


def _filled(text: str, values: dict[str, str]) -> str:
    for mark, value in values.items():
        text = text.replace(mark, value)
    return text


def _made(
    attachment: triplea.Attachment,
    turn: dict[str, str],
    variables: dict[str, list[str]],
) -> triplea.Attachment:
    def expanded(text: str) -> str:
        text = _filled(text, turn)
        used = (
            (name for name in variables if f"${name}$" in text) if "$" in text else ()
        )
        return _filled(text, {f"${name}$": ":".join(variables[name]) for name in used})

    options = [
        replace(option, value=expanded(option.value), count=expanded(option.count))
        for option in attachment.options
        if all(turn[mark] for mark in turn if mark in f"{option.count}:{option.value}")
    ]
    if not turn and options == attachment.options:
        return attachment
    return replace(
        attachment,
        name=_filled(attachment.name, turn),
        attach_to=_filled(attachment.attach_to, turn),
        foreach=None,
        options=options,
    )
