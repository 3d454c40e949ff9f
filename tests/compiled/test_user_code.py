"""A user's code runs in the middle of compiled code. Nothing that it does may crash or leak."""

import copy
import gc
import io
import itertools
import pickle
import signal
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from support import bind, quietly, write

DTD = """<!ELEMENT box (item|box)*>
<!ELEMENT item (#PCDATA)>
<!ATTLIST item n CDATA #REQUIRED own CDATA #IMPLIED way (up|down) "up">"""
NUMBERS = '[types]\n"item@n" = "int"\n'
OWN = NUMBERS + '"item@own" = { type = "hooked.Value", example = "x" }'
HOOKED = """
from dataclasses import dataclass

hooks = {}

@dataclass
class Value:
    text: str

    def __post_init__(self):
        hooks.get(self.text, bool)()

    def __str__(self):
        return self.text
"""
HOOKING = b'<box><item n="1"/><item n="2" own="hook"/><item n="3" own="after"/></box>'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user_code")
    write(folder, {"hooked.py": HOOKED})
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder


@pytest.fixture(scope="module", params=[True, False], ids=["compiled", "plain"])
def is_compiled(request):
    return request.param


@pytest.fixture(scope="module")
def package_for(folder, is_compiled):
    """Makes a new package, none of whose classes has been used."""
    numbers = itertools.count()

    def make(settings):
        place = folder / f"{is_compiled}{next(numbers)}"
        package = bind(place, DTD, settings, roots=["box"], shared_runtime=is_compiled)
        assert package.COMPILED is is_compiled
        return package

    return make


@pytest.fixture(scope="module")
def own(package_for):
    """A package with a type of the user's own."""
    return package_for(OWN)


@pytest.fixture
def hooks(own):
    yield (hooks := sys.modules["hooked"].hooks)
    hooks.clear()


def children(box):
    return getattr(box, box._info.fields[-1])


def items(count, start=0):
    inside = (
        f'<item n="{n}" way="up">t{n}</item>' for n in range(start, start + count)
    )
    return f"<box>{''.join(inside)}</box>".encode()


READERS = {
    "load": lambda package, data: list(package.loads(data).iter(package.Item)),
    "stream": lambda package, data: list(
        package.stream(io.BytesIO(data), package.Item)
    ),
    "validate": lambda package, data: package.__dtdbind__.validate(io.BytesIO(data)),
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_an_exception_comes_out_as_it_is_and_ends_the_reading(kind, read, own, hooks):
    error, later = kind(), []

    def fail():
        raise error

    hooks |= {"hook": fail, "after": lambda: later.append(1)}
    with pytest.raises(kind) as caught:
        read(own, HOOKING)
    assert caught.value is error and not later and gc.isenabled()
    hooks.clear()
    assert [item.n for item in READERS["load"](own, HOOKING)] == [1, 2, 3]


@pytest.mark.parametrize("name", ["load", "stream"])
def test_user_code_may_read_other_documents_and_collect(name, own, hooks):
    inner = []

    def read_others():
        inner.append(READERS[name](own, items(9000))[-1].n)
        with suppress(own.XmlError):
            own.loads("<box><item")
        gc.collect()

    hooks["hook"] = read_others
    data = HOOKING.replace(b'own="hook"', b'own="hook" way="down"')
    found = [(item.n, item.way) for item in READERS[name](own, data)]
    assert found == [(1, "up"), (2, "down"), (3, "up")] and set(inner) == {8999}


def test_a_writer_that_is_closed_by_user_code_writes_no_more(own, hooks):
    box = own.loads(HOOKING).root
    out = own.writer(io.BytesIO(), own.Box()).__enter__()
    hooks["hook"] = lambda: out.__exit__(OSError, OSError(), None)
    with suppress(RuntimeError, own.XmlError):
        out.write(box)
    with pytest.raises(own.XmlError, match="only inside"):
        out.write(box)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_long_parse_midway(package_for):
    code = """if True:
        import gc, os, signal, pkg
        count = 2_000_000
        data = b"<box>" + b'<item n="1"/>' * count + b"</box>"
        tapes = []
        def interrupt(number, frame):
            tapes[:] = [each for each in gc.get_objects() if type(each).__name__ == "Tape"]
            if not any(getattr(tape, "elements", 0) for tape in tapes):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            else:
                os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGVTALRM, interrupt)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        try:
            pkg.loads(data)
        except KeyboardInterrupt:
            print(0 < tapes[0].elements < count / 2)
            print(gc.isenabled(), pkg.loads("<box/>").root.to_xml(), flush=True)
            raise
    """
    folder = Path(package_for(NUMBERS).__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True
    )
    assert done.stdout.split() == ["True", "True", "<box/>"], done.stderr
    assert done.returncode == -signal.SIGINT


def test_threads_share_a_package_from_its_first_use(package_for):
    package = package_for(OWN)

    def work(start):
        data = items(300, start).replace(b'way="up"', b'own="x" way="down"')
        document = package.loads(data, strict=True)
        assert document.root.to_xml().encode() == data
        assert len(document.root.to_dict()) == 1
        children(document.root)[0].n = -1
        assert document.to_bytes() == data.replace(b'"%d"' % start, b'"-1"', 1)
        return [item.n for item in READERS["stream"](package, data)]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(work, range(0, 4800, 300)))
    finally:
        sys.setswitchinterval(interval)
    assert [n for part in found for n in part] == list(range(4800)) and gc.isenabled()


class Notes:
    pass


@pytest.mark.parametrize(
    ("mixins", "members"),
    [
        ((), {}),
        ((), {"__slots__": ("parent",)}),
        ((Notes,), {"__slots__": ()}),
    ],
    ids=["dict", "slots", "mixin"],
)
def test_a_subclass_is_written_and_a_cycle_through_it_is_collected(
    mixins, members, package_for
):
    package = package_for(NUMBERS)
    document = package.loads(b'<box><box/><box><item n="1"/></box></box>')
    list(document.iter())
    mine = type("Mine", (package.Item, *mixins), members)(n=7, text="t")
    mine.parent = children(document.root)[1]
    children(mine.parent).append(mine)
    expected = '<box><box/><box><item n="1"/><item n="7">t</item></box></box>'
    assert document.root.to_xml() == document.to_bytes().decode() == expected
    assert [item.n for item in document.iter(package.Item)] == [1, 7]
    alive = weakref.ref(mine)
    del document, mine
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("tag", ["box", "odd"])
def test_a_cycle_through_undeclared_content_is_collected(tag, package_for):
    package = package_for(NUMBERS)
    text = f"<box><box/><odd/><{tag}><box/></{tag}><box/></box>"
    root = quietly(package.loads, text).root
    inner = list(root.iter(package.Box))[-2]
    children(inner).append(root)
    alive = weakref.ref(root)
    del root, inner
    gc.collect()
    assert alive() is None


def test_a_cycle_through_a_value_is_collected(own):
    item = READERS["load"](own, HOOKING)[-1]
    item.own.element, alive = item, weakref.ref(item.own)
    del item
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("settings", [NUMBERS, OWN], ids=["numbers", "own"])
def test_a_long_run_keeps_no_memory_and_no_references(settings, folder, tmp_path):
    package = bind(tmp_path, DTD, settings, roots=["box"])
    data = items(5)[:-6] + b'<item n="x" own="y" z="1"><odd/></item><!--c--> t</box>'

    def rounds(count):
        for _ in range(count):
            document = package.loads(data)
            document.root.to_xml(), document.root.to_dict(), document.validate()
            children(document.root)[0].n = 2
            document.to_bytes()
            next(package.stream(io.BytesIO(data), package.Item))
            unbuilt = package.loads(b"<box>%b</box>" % items(3)).root
            unbuilt.to_text(), copy.deepcopy(unbuilt).to_xml()
            pickle.loads(pickle.dumps(unbuilt)).to_xml()
            for read in READERS.values():
                with suppress(package.XmlError):
                    read(package, data[:-3])
        gc.collect()

    item = READERS["load"](package, items(5))[-1]
    watched = [package.Item, package.Box, package.Item._layout, item.way, item._info]

    def held_after(count):
        quietly(rounds, count)
        # Python's own caches keep the names that were looked up.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        return sys.getallocatedblocks(), [*map(sys.getrefcount, watched)]

    before, after = held_after(20), held_after(200)
    assert after[1] == before[1]
    assert after[0] - before[0] < 50
