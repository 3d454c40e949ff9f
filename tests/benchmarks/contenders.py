"""Each tool behind one interface: read a file and visit it, write it, edit and save it.

From the published DTD, a peer skips what that does not declare, and so does less
work than we do. No peer is allowed to load a DOCTYPE's DTD.
"""

import dataclasses
import importlib
import io
import os
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

from lxml import etree

KEEP_ORDER = "--compound-fields"  # without it, xsdata loses the order of children
BIN = Path(sys.executable).parent


def call(*command, cwd):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        [*map(str, command)], cwd=cwd, env=environment, check=True, capture_output=True
    )
    importlib.invalidate_caches()


class Getters(dict):
    """For each class, how to get its values and children, so that no visit pays for finding out."""

    def __init__(self, fields_of):
        self.fields_of = fields_of

    def __missing__(self, cls):
        values, children = self.fields_of(cls)
        self[cls] = attrgetter("__class__", *values), children
        return self[cls]


def visit(root, getters):
    """Read every value of a peer's tree."""
    pending = [root]
    for node in pending:
        values, children = getters[type(node)]
        values(node)
        for field in children:
            if (child := getattr(node, field)) is not None:
                pending += child if type(child) is list else [child]
    return root


class Dtdbind:
    def __init__(self, format, work):
        self.package = importlib.import_module(format.package)
        published = {
            e.name: {a.name for a in e.attributes()}
            for e in etree.DTD(format.dtd).elements()
        }

        def fields_of(cls):
            kind = cls._kind
            known = published.get(kind.name, kind.attributes)
            fields = [
                a.field
                for a in kind.attributes.values()
                if a.name.rpartition(":")[2] in known
            ]
            return fields + [kind.text_field] * bool(kind.text_field), None

        self.getters = Getters(fields_of)
        self.edited = format.edited

    def read(self, path):
        document, getters = self.package.load(path), self.getters
        for element in document.iter():
            getters[type(element)][0](element)
        return document

    def write(self, document):
        return document.root.to_xml()

    def edit(self, path, target):
        document = self.package.load(path)
        name, field, value = self.edited
        setattr(next(document.iter(getattr(self.package, name))), field, value)
        document.save(target)


class GenerateDS:
    def __init__(self, format, work):
        name = f"gds_{format.name}_{format.dtd.stem}".replace("-", "_")
        if not (work / f"{name}.py").exists():
            call("trang", "-I", "dtd", "-O", "xsd", format.dtd, f"{name}.xsd", cwd=work)
            call(
                "generateDS",
                "-f",
                "-q",
                "--member-specs=list",
                "-o",
                f"{name}.py",
                f"{name}.xsd",
                cwd=work,
            )
        self.module = importlib.import_module(name)
        self.getters = Getters(self.fields_of)

    def fields_of(self, cls):
        # Text, or a wrapper in mixed content.
        if not hasattr(cls, "member_data_items_"):
            return [], ["value"] if cls is self.module.MixedContainer else []
        own = vars(cls())
        specs = [
            spec
            for base in cls.__mro__
            for spec in vars(base).get("member_data_items_", ())
        ]
        names = {
            spec: spec.name if spec.name in own else f"{spec.name}_" for spec in specs
        }
        names = {spec: name for spec, name in names.items() if name in own}
        children = [
            name
            for spec, name in names.items()
            if "use" not in (spec.child_attrs or {"use": 0})
        ]
        values = [name for name in names.values() if name not in children]
        return values, ["content_"] if "content_" in own else children

    def parse(self, path):
        return self.module.parse(str(path), silence=True, print_warnings=False)

    def read(self, path):
        return visit(self.parse(path), self.getters)

    def write(self, root):
        root.export(text := io.StringIO(), 0)
        return text.getvalue()

    def edit(self, path, target):
        with open(target, "w", encoding="utf-8") as file:
            self.parse(path).export(file, 0)


class PythonHsreplay:
    def __init__(self, format, work):
        from hsreplay.document import HSReplayDocument

        self.document = HSReplayDocument
        self.getters = Getters(self.fields_of)

    def fields_of(self, cls):
        # A Game may lack some.
        return [] if cls.tagname == "Game" else ["ts", *cls.attributes], ["nodes"]

    def read(self, path):
        with open(path, "rb") as file:
            document = self.document.from_xml_file(file)
        for game in document.games:
            visit(game, self.getters)
        return document

    def write(self, document):
        return document.to_xml()


class Xsdata:
    def __init__(self, format, work):
        from xsdata.formats.dataclass.parsers import XmlParser
        from xsdata.formats.dataclass.parsers.config import ParserConfig
        from xsdata.formats.dataclass.serializers import XmlSerializer

        name = f"xsdata_{format.name}"
        if not (work / name).exists():
            call(
                "xsdata",
                "generate",
                format.dtd,
                "--package",
                name,
                KEEP_ORDER,
                cwd=work,
            )
        importlib.import_module(name)

        def leniently(cls, values):  # or it refuses most real files
            return cls(
                **{field.name: None for field in dataclasses.fields(cls) if field.init}
                | values
            )

        config = ParserConfig(fail_on_unknown_properties=False, class_factory=leniently)
        self.parser, self.serializer = XmlParser(config=config), XmlSerializer()
        self.getters = Getters(self.fields_of)

    def fields_of(self, cls):
        fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        children = [
            f.name
            for f in fields
            if f.metadata.get("type") in ("Element", "Elements", "Wildcard")
        ]
        return [field.name for field in fields if field.name not in children], children

    def read(self, path):
        return visit(self.parser.from_path(path), self.getters)

    def write(self, root):
        return self.serializer.render(root)


class Lxml:
    """No types and no objects: the limit for any binding."""

    def __init__(self, format, work):
        self.parser = etree.XMLParser(no_network=True, resolve_entities=False)

    def read(self, path):
        tree = etree.parse(path, self.parser)
        for element in tree.iter():
            element.values()
        return tree

    def write(self, tree):
        return etree.tostring(tree, encoding="unicode")


CONTENDERS = {
    "dtdbind": Dtdbind,
    "generateDS": GenerateDS,
    "python-hsreplay": PythonHsreplay,
    "xsdata": Xsdata,
    "lxml": Lxml,
}
