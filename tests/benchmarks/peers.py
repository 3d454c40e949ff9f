"""dtdbind and the other binding tools, behind one interface.

The other tools get the published DTD and skip what it does not declare. So they do less
work than we do, and their answers cannot equal ours. A file counts for a tool if the
tool writes back at least half of its elements. No tool loads the DTD of a DOCTYPE.
"""

import dataclasses
import gc
import importlib
import io
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path

import reading
from inputs import refresh
from measure import process

TARGET = Path("saved.xml")
EDITED = "Edited"


def run_tool(*command, cwd):
    """Run a command, which may be one of this environment's."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    subprocess.run(command, cwd=cwd, env=environment, check=True, capture_output=True)


def edit_root(root):
    """Change a map's name, or a replay's version."""
    if hasattr(root, "info"):
        root.info.name = EDITED
    else:
        root.version = EDITED


class Dtdbind:
    def __init__(self, files, folder):
        self.load = importlib.import_module(files.package).load

    def read(self, path):
        reading.visit(document := self.load(path))
        return document

    def write(self, document):
        return document.root.to_xml()

    def edit(self, path):
        document = self.load(path)
        edit_root(document.root)
        document.save(TARGET)


class Peer:
    """A subclass has `load`, `write` and `fields_of`.

    `fields_of(cls)` gives the names of a class's values, and those of its children.
    """

    def __init__(self):
        self.getters = {}

    def visit(self, root):
        pending = [root]
        for node in pending:
            try:
                read_values, children = self.getters[type(node)]
            except KeyError:
                values, children = self.fields_of(type(node))
                read_values = attrgetter("__class__", *values)
                self.getters[type(node)] = read_values, children
            read_values(node)
            for field in children:
                if (child := getattr(node, field)) is not None:
                    pending += child if type(child) is list else [child]

    def read(self, path):
        self.visit(root := self.load(path))
        return root

    def edit(self, path):
        edit_root(root := self.load(path))
        TARGET.write_text(self.write(root), "utf-8")


class GenerateDS(Peer):
    distribution = "generateDS"

    def __init__(self, files, folder):
        super().__init__()
        name = f"generateds_{files.label}"

        def generate(out):
            run_tool("trang", "-I", "dtd", "-O", "xsd", files.dtd, "a.xsd", cwd=out)
            options = ["-f", "-q", "--member-specs=list", "-o", f"{name}.py"]
            run_tool("generateDS", *options, "a.xsd", cwd=out)

        refresh(folder / name, version(self.distribution), generate)
        sys.path.append(str(folder / name))
        self.module = importlib.import_module(name)

    def fields_of(self, cls):
        if not hasattr(cls, "member_data_items_"):  # text, or a part of mixed content
            return [], ["value"] if cls is self.module.MixedContainer else []
        fields = vars(cls())
        values, children = [], []
        for base in cls.__mro__:
            for spec in vars(base).get("member_data_items_", ()):
                name = spec.name if spec.name in fields else f"{spec.name}_"
                is_attribute = not spec.child_attrs or "use" in spec.child_attrs
                if name in fields:
                    (values if is_attribute else children).append(name)
        return values, ["content_"] if "content_" in fields else children

    def load(self, path):
        return self.module.parse(str(path), silence=True, print_warnings=False)

    def write(self, root):
        root.export(text := io.StringIO(), 0)
        return text.getvalue()


class Xsdata(Peer):
    distribution = "xsdata"

    def __init__(self, files, folder):
        from xsdata.formats.dataclass.parsers import XmlParser
        from xsdata.formats.dataclass.parsers.config import ParserConfig
        from xsdata.formats.dataclass.serializers import XmlSerializer

        super().__init__()
        name = f"xsdata_{files.label}"

        def generate(out):
            # Without --compound-fields, xsdata loses the order of children.
            options = ["--package", name, "--compound-fields"]
            run_tool("xsdata", "generate", files.dtd, *options, cwd=out)

        def allow_missing(cls, values):  # or it refuses most real files
            fields = {f.name: None for f in dataclasses.fields(cls) if f.init}
            return cls(**fields | values)

        refresh(folder / name, version(self.distribution), generate)
        sys.path.append(str(folder / name))
        importlib.import_module(name)
        config = ParserConfig(
            fail_on_unknown_properties=False, class_factory=allow_missing
        )
        self.load = XmlParser(config=config).from_path
        self.write = XmlSerializer().render

    def fields_of(self, cls):
        fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        kinds = ("Element", "Elements", "Wildcard")
        children = [f.name for f in fields if f.metadata.get("type") in kinds]
        return [f.name for f in fields if f.name not in children], children


class PythonHsreplay(Peer):
    """Only reading and writing are run: other parts of that package download data."""

    distribution = "hsreplay"

    def __init__(self, files, folder):
        from hsreplay.document import HSReplayDocument

        super().__init__()
        self.document_class = HSReplayDocument

    def fields_of(self, cls):
        if cls is self.document_class:
            return [], ["games"]
        if cls.tagname == "Game":  # which may lack some of its attributes
            return [], ["nodes"]
        return ["ts", *cls.attributes], ["nodes"]

    def load(self, path):
        with path.open("rb") as file:
            return self.document_class.from_xml_file(file)

    def write(self, document):
        return document.to_xml()


_tool = None  # the one that this process runs


def _start(tool_class, files, folder):
    global _tool
    _tool = tool_class(files, folder)


def _count_elements(path):
    return len(re.findall(rb"<[^/!?]", path.read_bytes()))


def _saves_edit(path):
    """Whether the tool saves an edit, along with at least half of the elements."""
    _tool.edit(path)
    has_edit = f'"{EDITED}"'.encode() in TARGET.read_bytes()
    return has_edit and 2 * _count_elements(TARGET) >= _count_elements(path)


def _usable(paths):
    usable = []
    for path in paths:
        with suppress(Exception):  # each tool refuses a file in its own way
            if _saves_edit(path):
                usable.append(path)
    return usable


def _seconds(paths):
    """CPU seconds to read the files, to write them, and to load, edit and save them."""
    _tool.write(_tool.read(paths[0]))  # loads what is loaded only once
    gc.collect()
    clock, writing = time.process_time, 0
    started = clock()
    for path in paths:
        tree = _tool.read(path)
        before = clock()
        _tool.write(tree)
        writing += clock() - before
        del tree  # freeing it counts as reading
    middle = clock()
    for path in paths:
        _tool.edit(path)
    return middle - started - writing, writing, clock() - middle


def compare(peer, files, folder, plain):
    """The files that count, and each side's seconds for each of the three jobs.

    The sides are the peer, dtdbind and, if `plain`, dtdbind as plain Python. There is
    one timed pass, since a peer's takes many seconds.
    """
    with ExitStack() as stack:
        theirs = stack.enter_context(process())
        theirs(_start, peer, files, folder)
        if not (paths := theirs(_usable, files.paths)):
            sys.exit(f"{peer.distribution} can edit none of the {files.label}")
        sides = [theirs]
        for is_plain in (False, True) if plain else (False,):
            sides.append(ours := stack.enter_context(process(is_plain)))
            ours(_start, Dtdbind, files, folder)
            for path in paths:
                if not ours(_saves_edit, path):
                    sys.exit(f"{path}: dtdbind did not save the edit")
        return paths, [call(_seconds, paths) for call in sides]
