"""The public names and types of a package that is already written, whose DTD may be gone.

Its source is read, not run, since an older release may have written it. The source
does not name parameter entities, so the names of base classes stand in for those.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache

from ...binding.names import field_name
from .api import PublicApi, PublicClass, PublicName
from .api_members import Container, PublicMember, UnionTypes, literal_types
from .changes import Subject

# In _schema.py, an attribute is declared by a call with its XML name and its field.
_ATTRIBUTE = re.compile(r'\b(?:Attribute|enumerated|fixed)\(\s*"([^"]+)",\s*"([^"]+)"')
_NO_SUBJECT = Subject("dtd")
_CONTAINERS: dict[str, Container] = {
    "list": "list",
    "Ordered": "ordered",
    "View": "view",
}


def _name(node: ast.expr | None) -> str:
    """The name that an expression starts with. model.py writes `_str` if a field hides `str`."""
    if isinstance(node, ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id.removeprefix("_") if isinstance(node, ast.Name) else ""


def _assigned(
    body: list[ast.stmt],
) -> dict[str, tuple[ast.expr | None, ast.expr | None]]:
    """The annotation and the value of each name."""
    found: dict[str, tuple[ast.expr | None, ast.expr | None]] = {}
    for node in body:
        match node:
            case ast.AnnAssign(ast.Name(name), annotation, value):
                found[name] = annotation, value
            case ast.Assign([ast.Name(name)], value):
                found[name] = None, value
    return found


def _default(value: ast.expr | None) -> str | None:
    match value:
        case ast.Call(args=[ast.Lambda(body=made)]) | ast.Lambda(body=made):
            return ast.unparse(made)
        case ast.Constant(constant) if constant is not None:
            return str(constant)
        case ast.UnaryOp():
            return ast.unparse(value)
    return None


class _ModelSource:
    """The classes and type aliases in a generated model.py."""

    def __init__(self, source: str, schema: str) -> None:
        # For each attribute's field, the name that it has without a pin or a clash.
        self.plain_names: dict[str, set[str]] = {}
        for xml_name, field in _ATTRIBUTE.findall(schema):
            plain = field_name(xml_name)
            is_numbered = re.fullmatch(rf"{plain.rstrip('_')}_\d+", field)
            self.plain_names.setdefault(field, set()).add(
                field if is_numbered else plain
            )
        body = ast.parse(source).body
        self.classes = {n.name: n for n in body if isinstance(n, ast.ClassDef)}
        self.aliases = {
            name: value
            for name, (annotation, value) in _assigned(body).items()
            if value and _name(annotation) == "TypeAlias" and not name.startswith("_")
        }
        self.elements: dict[str, str] = {
            name: ast.literal_eval(value)
            for name, node in self.classes.items()
            if (value := _assigned(node.body).get("xml_name", (None, None))[1])
        }
        self.terms = cache(self._terms)
        self.members = cache(self._members)

    def _terms(self, node: ast.expr) -> UnionTypes:
        """The types in an annotation, with aliases expanded."""
        match node:
            case ast.BinOp(left, _, right):
                return {**self._terms(left), **self._terms(right)}
            case ast.Tuple(parts) | ast.Call(_, parts):
                return {k: v for part in parts for k, v in self._terms(part).items()}
            case ast.Subscript(_, inner) | ast.Lambda(_, inner):
                return self._terms(inner)
            case ast.Constant(value):
                return {} if value is None else literal_types([str(value)])
        if (name := _name(node)) in self.aliases:
            return self.terms(self.aliases[name])
        return {f"<{self.elements[name]}>" if name in self.elements else name: name}

    def ancestors(self, name: str) -> list[str]:
        bases = [b for b in map(_name, self.classes[name].bases) if b in self.classes]
        return [each for base in bases for each in (*self.ancestors(base), base)]

    def _members(self, owner: str) -> list[PublicMember]:
        return [
            self._member(name, annotation or value, value)
            for name, (annotation, value) in _assigned(self.classes[owner].body).items()
            if not name.startswith("_") and name != "xml_name"
            if annotation or _name(value) == "View"
        ]

    def _member(
        self, name: str, typed: ast.expr | None, value: ast.expr | None
    ) -> PublicMember:
        assert typed is not None
        is_content = False
        if isinstance(value, ast.Call) and _name(value) == "field":
            is_content = any(keyword.arg == "kw_only" for keyword in value.keywords)
            value = next((k.value for k in value.keywords if k.arg != "kw_only"), None)
        if isinstance(typed, ast.Subscript) and _name(typed) == "Single":
            typed = typed.slice
        first = typed.left if isinstance(typed, ast.BinOp) else typed
        container, terms = _CONTAINERS.get(_name(first), "single"), self.terms(typed)
        if container == "view":
            shown, default = f"MutableSequence[{' | '.join(terms.values())}]", None
        else:
            shown = re.sub(r"\b_", "", ast.unparse(typed)).replace("Ordered[", "list[")
            default = _default(value)
        optional = shown.endswith("| None")
        # The key says what the member holds in XML, so that it survives a renaming.
        plain_names = self.plain_names.get(name, ())
        if container == "ordered":
            key = f"#{name}"
        elif is_content:
            key = "#text"
        elif (child := next(iter(terms), "")).startswith("<"):
            key = child
        else:
            key = f"@{min(plain_names) if len(plain_names) == 1 else name}"
        return PublicMember(
            key,
            _NO_SUBJECT,
            name,
            shown,
            container,
            terms,
            optional,
            not value,
            default,
        )


def api_from_source(package: str, model: str, schema: str) -> PublicApi:
    """From `__init__.py`, `model.py` and `_schema.py`.

    Raises ValueError if they are not as generated.
    """
    try:
        body, parsed = ast.parse(package).body, _ModelSource(model, schema)
        exported = dict.fromkeys(ast.literal_eval(_assigned(body)["__all__"][1] or ""))
    except (SyntaxError, KeyError) as error:
        raise ValueError(error) from None
    classes = {
        element: PublicClass(
            name,
            {base: base for base in parsed.ancestors(name) if base in exported},
            [
                *{
                    member.key: member
                    for owner in (*parsed.ancestors(name), name)
                    for member in parsed.members(owner)
                }.values()
            ],
        )
        for name, element in parsed.elements.items()
    }

    def named() -> Iterator[PublicName]:
        bases = {base for name in parsed.elements for base in parsed.ancestors(name)}
        # An alias is recognised after a renaming by the first member that has its type.
        users: dict[str, object] = {}
        for element, cls in classes.items():
            for member in cls.members:
                for name in parsed.aliases.keys() & member.names_used():
                    first_term = next(iter(parsed.terms(parsed.aliases[name])))
                    key = first_term if member.container == "ordered" else member.key
                    users.setdefault(name, (element, key))
        for name in exported:
            if alias := parsed.aliases.get(name):
                identity = users.get(name, name)
                yield PublicName(
                    name, "type alias", _NO_SUBJECT, identity, parsed.terms(alias)
                )
            elif name not in parsed.elements:
                noun = "base class" if name in bases else "name"
                yield PublicName(name, noun, _NO_SUBJECT, name, {})

    # Of several overloads of `load`, the first is the one without `root=`.
    loads = (n for n in body if isinstance(n, ast.FunctionDef) and n.name == "load")
    root = next((load.returns for load in loads), None)
    return PublicApi(classes, [*named()], parsed.terms(root) if root else {})
