"""Each tool behind one interface, with a method for each work that it takes part in.

From the published DTD, a peer skips what that does not declare, and so does less
work than we do. No peer is allowed to load a DOCTYPE's DTD.
"""

import dataclasses
import importlib
import io
import json
import os
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import xmltodict
from lxml import etree

from dtdbind import cli, core
from dtdbind.dtd.reader import read_schema

KEEP_ORDER = "--compound-fields"  # without it, xsdata loses the order of children
TARGET = "written.xml"
BIN = Path(sys.executable).parent


def call(*command, cwd):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        [*map(str, command)], cwd=cwd, env=environment, check=True, capture_output=True
    )
    importlib.invalidate_caches()


def needs(method):
    """Marks a work that takes what another method makes of the file."""

    def mark(work):
        work.needs = method
        return work

    return mark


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
    def __init__(self, format, folder):
        self.package = importlib.import_module(format.package)
        self.load, self.edited = self.package.load, format.edited
        shape = self.package.UnknownElement._shape
        is_compiled = type(shape).__module__.startswith(core.__name__)
        assert is_compiled == (os.environ[core.SWITCH] == "0"), core.obstacle()
        declared = read_schema(format.dtd).elements

        def fields_of(cls):
            kind = cls._info
            known = declared.get(kind.name, kind).attributes
            fields = [a.field for a in kind.attributes.values() if a.name in known]
            return fields + [kind.text_field] * bool(kind.text_field), None

        self.getters = Getters(fields_of)

    def visit(self, top):
        getters = self.getters
        for element in top.iter():
            getters[type(element)][0](element)
        return top

    def read(self, path):
        return self.visit(self.load(path))

    def stream(self, path):
        for programme in self.package.stream(path, self.package.Programme):
            self.visit(programme)

    @needs("load")
    def write(self, document):
        return document.root.to_xml()

    @needs("load")
    def indent(self, document):
        document.root.to_xml(indent=2)

    @needs("load")
    def writer(self, document, check=True):
        with self.package.writer(TARGET, self.package.Tv(), check=check) as out:
            for programme in document.root.programmes:
                out.write(programme)

    @needs("load")
    def unchecked_writer(self, document):
        self.writer(document, check=False)

    def edit(self, path):
        document = self.load(path)
        name, field, value = self.edited
        setattr(next(document.iter(getattr(self.package, name))), field, value)
        document.save(TARGET)

    def validate_file(self, path):
        self.package.__dtdbind__.validate(path)

    def validate_tree(self, path):
        self.load(path).validate()

    def to_dict(self, path):
        return self.load(path).root.to_dict()

    @needs("to_dict")
    def from_dict(self, data):
        self.package.Tv.from_dict(data).to_xml()

    def convert(self, path):
        options = f"--bindings {self.package.__name__} --to jsonl --each programme"
        arguments = ["convert", *options.split(), str(path), "--out", "written.jsonl"]
        cli.dtdbind(arguments, standalone_mode=False)

    @needs("load")
    def text(self, document):
        for programme in document.root.programmes:
            programme.to_text()

    @needs("load")
    def select(self, document):
        list(document.iter(self.package.Title, self.package.Desc))

    @needs("load")
    def position(self, document):
        for programme in document.root.programmes:
            document.position(programme)


class GenerateDS:
    def __init__(self, format, folder):
        name = f"gds_{format.name}_{format.dtd.stem}".replace("-", "_")
        if not (folder / f"{name}.py").exists():
            call(
                "trang", "-I", "dtd", "-O", "xsd", format.dtd, f"{name}.xsd", cwd=folder
            )
            call(
                "generateDS",
                "-f",
                "-q",
                "--member-specs=list",
                "-o",
                f"{name}.py",
                f"{name}.xsd",
                cwd=folder,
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

    @needs("read")
    def write(self, root):
        root.export(text := io.StringIO(), 0)
        return text.getvalue()

    def edit(self, path):
        with open(TARGET, "w", encoding="utf-8") as file:
            self.parse(path).export(file, 0)


class PythonHsreplay:
    def __init__(self, format, folder):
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

    @needs("read")
    def write(self, document):
        return document.to_xml()


class Xsdata:
    def __init__(self, format, folder):
        from xsdata.formats.dataclass.parsers import XmlParser
        from xsdata.formats.dataclass.parsers.config import ParserConfig
        from xsdata.formats.dataclass.serializers import XmlSerializer

        name = f"xsdata_{format.name}"
        if not (folder / name).exists():
            call(
                "xsdata",
                "generate",
                format.dtd,
                "--package",
                name,
                KEEP_ORDER,
                cwd=folder,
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

    @needs("read")
    def write(self, root):
        return self.serializer.render(root)


class Lxml:
    """No types and no objects."""

    def __init__(self, format, folder):
        self.parser = etree.XMLParser(no_network=True, resolve_entities=False)
        self.dtd = etree.DTD(format.flat)

    def load(self, path):
        return etree.parse(path, self.parser)

    def visit(self, top):
        for element in top.iter(etree.Element):
            element.values(), element.text
        return top

    def read(self, path):
        return self.visit(self.load(path))

    def stream(self, path):
        options = {"no_network": True, "resolve_entities": False}
        for _, programme in etree.iterparse(path, tag="programme", **options):
            self.visit(programme).clear()
            if programme.getprevious() is not None:
                del programme.getparent()[0]

    @needs("load")
    def write(self, tree):
        return etree.tostring(tree, encoding="unicode")

    @needs("load")
    def indent(self, tree):
        etree.indent(tree)
        self.write(tree)

    @needs("load")
    def writer(self, tree):
        with etree.xmlfile(TARGET, encoding="utf-8") as out, out.element("tv"):
            for programme in tree.getroot():
                out.write(programme)

    def validate_file(self, path):
        self.dtd.validate(self.load(path))

    unchecked_writer, validate_tree = writer, validate_file

    @needs("load")
    def text(self, tree):
        for programme in tree.getroot():
            "".join(programme.itertext())

    @needs("load")
    def select(self, tree):
        list(tree.iter("title", "desc"))

    @needs("load")
    def position(self, tree):
        return [programme.sourceline for programme in tree.getroot()]


class Xmltodict:
    def __init__(self, format, folder):
        pass

    def to_dict(self, path):
        return xmltodict.parse(path.read_bytes())

    @needs("to_dict")
    def from_dict(self, data):
        xmltodict.unparse(data)

    def convert(self, path):
        with path.open("rb") as file, open("written.jsonl", "w") as out:
            xmltodict.parse(
                file,
                item_depth=2,
                item_callback=lambda _, item: out.write(json.dumps(item) + "\n"),
            )


CONTENDERS = {
    "dtdbind": Dtdbind,
    "generateDS": GenerateDS,
    "generateDS, with our extension": GenerateDS,
    "python-hsreplay": PythonHsreplay,
    "xsdata": Xsdata,
    "lxml": Lxml,
    "xmltodict": Xmltodict,
}
