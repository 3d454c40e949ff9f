"""One DTD bound twice, and all that a user can see of each package.

A package that imports the installed runtime runs compiled. One that has its own copy of
the runtime is plain Python, and uses its generated readers and writers.
"""

import copy
import io
import pickle
import warnings
from random import Random

from dtdbind.binding.project import Job
from dtdbind.runtime.base.compiled import OBSTACLE
from strategies import on_one_path
from support import bind, generate, quietly


def checked(compiled, plain):
    assert compiled.COMPILED and not plain.COMPILED, OBSTACLE
    return compiled, plain


def bind_both(folder, dtd, settings=None, **options):
    """The compiled and the plain package for a DTD given as text."""
    return checked(
        bind(folder / "compiled", dtd, settings, **options),
        bind(folder / "plain", dtd, settings, shared_runtime=False, **options),
    )


def generate_both(folder, **job):
    """Likewise for files."""
    return checked(
        generate(Job(**job, out=folder / "compiled")),
        generate(Job(**job, out=folder / "plain", shared_runtime=False)),
    )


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
            (e._origin.specified, e._origin.namespaces, e._number),
            e._extra is None or (e._extra.attributes, brief(e._extra.children)),
        )
        for e in top.iter()
    ]


def shown(element, field):
    return brief(getattr(element, field))


def brief(value):
    if isinstance(value, list):
        return [brief(item) for item in value]
    return type(value).__name__, getattr(value, "xml_name", None) or repr(value)


def flat(data):
    """Nested data as one list, since `==` overflows on deep nesting and takes 1 for True."""
    parts = [data]
    for part in parts:
        if isinstance(part, dict | list):
            parts += [*part, *part.values()] if isinstance(part, dict) else part
    return [
        len(part) if isinstance(part, dict | list) else repr(part) for part in parts
    ]


class SlowFile(io.BytesIO):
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


def edit(random, elements):
    """Move a value from one of these elements to another, or disturb a list."""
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


def observed_unbuilt(package, data, kinds):
    """Each of these starts from a new load, in which nothing but the root is built."""

    def root():
        return quietly(package.loads, data).root

    yield "unbuilt text", outcome(root().to_text, sep="|", skip=kinds[-1])
    yield "unbuilt search", [e._number for e in root().iter(*kinds[-2:])]
    yield "unbuilt xml", outcome(root().to_xml)
    yield "unbuilt copy", facts(copy.deepcopy(root()))
    yield "unbuilt pickle", facts(pickle.loads(pickle.dumps(root())))
    document, random = quietly(package.loads, data), Random(1)
    yield "unbuilt problems", repr(outcome(document.validate))
    for _ in range(3):
        yield "edit on one path", outcome(
            edit, random, on_one_path(random, document.root)
        )
        yield "partly built problems", repr(outcome(document.validate))
        yield "partly built bytes", outcome(document.to_bytes)


def observed(package, data):
    """Pairs of what is done with a document and what comes of it."""
    kinds = [kind.cls for kind in package.__dtdbind__.binding.infos.values()]
    validate, loaded = package.__dtdbind__.validate, []
    yield "load", outcome(lambda: loaded.append(package.loads(data)))
    yield "strict", outcome(lambda: package.loads(data, strict=True) is None)
    yield "validate file", outcome(lambda: repr(validate(io.BytesIO(data))))
    yield "stream", streamed(package, SlowFile(data), *kinds[1::2], kinds[-1])
    yield "strict stream", streamed(package, io.BytesIO(data), *kinds[1:], strict=True)
    for document in loaded:
        yield from observed_unbuilt(package, data, kinds)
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
                yield "edit", outcome(edit, random, list(document.iter()))


def assert_same(compiled, plain, data):
    pairs = zip(observed(compiled, data), observed(plain, data), strict=True)
    for ours, theirs in pairs:
        assert ours == theirs, f"{ours!s:.3000}\n{theirs!s:.3000}\n{data[:3000]}"
