"""One package imported twice, with the core and without, and all that can be seen of each."""

import copy
import importlib.util
import io
import itertools
import os
import re
import sys
import warnings
from random import Random
from unittest.mock import patch

from dtdbind.core import SWITCH, obstacle
from lxml import etree

from strategies import NAMES, RandomDtd, spoil

_numbers = itertools.count()


def is_compiled(package):
    return type(package.UnknownElement._shape).__module__ == "dtdbind.core.shapes"


def imported(folder, switch):
    name = f"twin_{next(_numbers)}"
    spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    with patch.dict(os.environ, {SWITCH: switch}):
        spec.loader.exec_module(package)
    return package


def twins(package, folder):
    """The compiled and the plain import of a package that has its own runtime."""
    other = imported(folder, str(int(is_compiled(package))))
    compiled, plain = (package, other) if is_compiled(package) else (other, package)
    assert is_compiled(compiled) and not is_compiled(plain), obstacle()
    return compiled, plain


def outcome(action, *arguments, **options):
    """What a call gives or raises, and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = action(*arguments, **options)
        except ValueError as error:
            result = type(error).__name__, str(error)
    return result, [str(warning.message) for warning in caught]


def facts(top):
    """Each element's class, values, stated defaults and what it holds beyond its fields."""
    return [
        (
            type(e).__name__,
            [(f, outcome(shown, e, f)) for f in e._info.fields],
            (e._origin.stated, e._origin.namespaces, e._at),
            e._extra is None or (e._extra.attributes, brief(e._extra.children)),
        )
        for e in top.iter()
    ]


def shown(element, field):
    return brief(getattr(element, field))


def brief(value):
    if isinstance(value, list):
        return type(value).__name__, [brief(item) for item in value]
    return type(value).__name__, getattr(value, "xml_name", None) or repr(value)


def flat(data):
    """With no nesting, which `repr` and `==` would overflow on, and with 1 unlike True."""
    parts = [data]
    for part in parts:
        if isinstance(part, dict | list):
            parts += [*part, *part.values()] if isinstance(part, dict) else part
    return [
        len(part) if isinstance(part, dict | list) else repr(part) for part in parts
    ]


class Trickle(io.BytesIO):
    """A file that comes in small pieces."""

    def read(self, size=-1):
        return super().read(61)


def streamed(package, file, *kinds, **options):
    seen = []

    def read():
        for element in package.stream(file, *kinds, **options):
            seen.append((facts(element), outcome(element.to_xml)))

    return outcome(read), seen


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def written(package, root):
    with package.writer(file := io.BytesIO(), copy.copy(root)) as out:
        for node in root.iter_nodes():
            out.write(node)
    return file.getvalue()


def edit(random, document):
    """Move a value from one element to another, or disturb a list."""
    elements = list(document.iter())
    element = random.choice(elements)
    if not element._info.fields:
        return
    field = random.choice(element._info.fields)
    value = getattr(element, field)
    if isinstance(value, list):
        value[:] = random.choice([value[::-1], value[1:], value + value[:1]])
    elif not hasattr(value, "xml_name"):
        donor = random.choice([e for e in elements if e._info is element._info])
        setattr(element, field, getattr(donor, field))


def observed(package, data):
    """Pairs of what is done with a document and what comes of it."""
    kinds = [kind.cls for kind in package.__dtdbind__.binding.kinds.values()]
    validate, loaded = package.__dtdbind__.validate, []
    yield "load", outcome(lambda: loaded.append(package.loads(data)))
    yield "strict", outcome(lambda: package.loads(data, strict=True) is None)
    yield "validate file", outcome(lambda: repr(validate(io.BytesIO(data))))
    yield "stream", streamed(package, Trickle(data), *kinds[1::2], kinds[-1])
    yield "strict stream", streamed(package, io.BytesIO(data), *kinds[1:], strict=True)
    for document in loaded:
        root, random = document.root, Random(0)
        yield "objects", facts(document)
        yield "positions", [document.position(e) for e in document.iter()]
        yield "walk", [(e.xml_name, len(above)) for e, above in document.walk()]
        yield "text", outcome(root.to_text)
        yield "dictionary", outcome(lambda root=root: flat(root.to_dict()))
        yield "indented", outcome(root.to_xml, indent=2)
        yield "writer", outcome(written, package, root)
        for _ in range(2):
            yield "problems", repr(outcome(document.validate))
            yield "xml", outcome(root.to_xml)
            yield "bytes", outcome(document.to_bytes)
            yield "save", outcome(saved, document)
            for _ in range(3):
                yield "edit", outcome(edit, random, document)


def assert_alike(compiled, plain, data):
    pairs = zip(observed(compiled, data), observed(plain, data), strict=True)
    for ours, theirs in pairs:
        assert ours == theirs, f"{ours!s:.3000}\n{theirs!s:.3000}\n{data[:3000]}"


# An attribute's type in the DTD and in the settings, and texts for it. The first fits.
TYPED = {
    "n": ("CDATA", '"int"', ["1", "007", "-3", " 5 ", "9" * 30, "", "x", "٣"]),
    "f": ("CDATA", '"float"', ["1", "1.0", "-0.0", "0.0", "1e3", "nan"]),
    "sum": ("CDATA", '"Decimal"', ["1.0", "1.00", "1", ""]),
    "day": ("CDATA", '"date"', ["2024-02-29", "2023-02-29"]),
    "u": ("CDATA", '"int | bool | str"', ["1", "true", "0", "False", "é", "x" * 120]),
    "ns": ("NMTOKENS", '"int"', ["1 2", "1", " 3  4 ", "1 x", ""]),
    "ip": (
        "CDATA",
        '{ type = "ipaddress.IPv4Address", example = "127.0.0.1" }',
        ["127.0.0.1", "127.0.0.2", "1"],
    ),
    "way": ("(up|down)", None, ["up", "down", " up ", "1"]),
    "x:ref": ("CDATA", None, ["1", "", "true"]),
}
SWAPS = [
    (b"x:", b"y:"),
    (b":x=", b":y="),
    (b"urn:x", b"urn:other"),
    (b"<b", b"<B"),
    (b"<b", b'<b xmlns="urn:b"'),
    (b" n=", b" number="),
    (b' p="', b' p="&known;'),
    (b' q="', b' q="&unknown;'),
    (b"<e/>", b"<eel/>"),
    (b"<e/>", b"<e> </e>"),
    (b"\n", b"\r\n"),
]
INSERTS = [
    *(
        b"&known;",
        b"&unknown;",
        b"&own;",
        b"&#32;",
        b"&#0;",
        b"&",
        b"\xff",
        b"\xc2\xa0",
    ),
    *(b"<!--c-->", b"<?p i?>", b"<![CDATA[ ]]>", b"<![CDATA[<x>]]>", b"\n  ", b"text"),
    *(b"<e/>", b"<z k='1'>t<e/></z>", b"</b>", b"<x:z/>", b"<w:z xmlns:w='urn:x'/>"),
]
PROLOGS = [
    b"",
    b'<?xml version="1.0"?>\n<!DOCTYPE a SYSTEM "a.dtd">\n',
    b'\xef\xbb\xbf<!DOCTYPE a [<!ENTITY own "<e/>o"><!ATTLIST b n CDATA "4">]>',
]


class TypedDtd(RandomDtd):
    """With settings, typed values, a namespace and an entity."""

    def __init__(self, random):
        super().__init__(random)
        self.typed, self.texts, types = {}, {}, []
        for name in NAMES:
            keys = random.sample(sorted(TYPED), random.randint(0, 4))
            for key in dict.fromkeys(["n"] * (name == "b") + keys):
                kind, setting, texts = TYPED[key]
                default = random.choice(["#REQUIRED", "#IMPLIED", f'"{texts[0]}"'])
                self.typed[name, key] = f"{kind} {default}"
                types += [f'"{name}@{key}" = {setting}'] * bool(setting)
            if self.models[name] == "(#PCDATA)" and random.random() < 0.6:
                key = random.choice(["n", "f", "sum", "u", "ip"])
                _, setting, self.texts[name] = TYPED[key]
                types.append(f"{name} = {setting}")
        options = ("ignore-element-case", "empty-is-absent", "strict-values")
        lines = [f"{option} = {random.choice(['true', 'false'])}" for option in options]
        lines += ["[spellings]", 'eel = "e"', 'number = "n"', "[types]", *types]
        self.settings = "\n".join(lines)

    def __str__(self):
        typed = (f"<!ATTLIST {e} {a} {spec}>" for (e, a), spec in self.typed.items())
        more = '<!ATTLIST a xmlns:x CDATA #FIXED "urn:x"><!ENTITY known "k&#233;">'
        return "\n".join([super().__str__(), *typed, more])

    def document(self, random):
        """One that is valid, or is spoilt as a tree, or as bytes, or is cut off."""
        tree, harm = self.element(random), random.randrange(4)

        def pick(texts):
            return random.choice(texts[: None if harm else 1])

        for element in tree.iter():
            if element.tag in self.texts:
                element.text = pick(self.texts[element.tag])
            for (name, key), spec in self.typed.items():
                if name == element.tag and ("#REQ" in spec or random.random() < 0.6):
                    element.set(key.replace("x:", "{urn:x}"), pick(TYPED[key][2]))
        for _ in range(harm):
            spoil(random, tree)
        etree.cleanup_namespaces(tree, top_nsmap={"x": "urn:x"})
        if random.random() < 0.3:
            etree.indent(tree)
        data = etree.tostring(tree, encoding="utf-8")
        for _ in range(harm):
            data = data.replace(*random.choice(SWAPS), random.choice([1, -1]))
            if ends := [found.end() for found in re.finditer(b">", data)][:-1]:
                at = random.choice(ends)
                data = (
                    data[:at] + random.choice([b"", random.choice(INSERTS)]) + data[at:]
                )
        data = random.choice(PROLOGS) + data
        return random.choice(
            [data] * 8 + [data * 2, data[: random.randrange(len(data))]]
        )
