"""A writer's verdict on objects is the validator's verdict on their text."""

import dataclasses
import io
from random import Random

import pytest
from lxml import etree

from strategies import NAMES, RandomDtd, spoil
from support import SEEDS, quietly

VALUES = [None, "", "?", "on", " x", "x y", True, 7, ["x"], ["?"], []]


def tamper(random, root):
    """Put something in one field, whatever its type says."""
    elements = list(root.iter())
    element = random.choice(elements)
    fields = [f.name for f in dataclasses.fields(element) if f.name[0] != "_"]
    field, leaves = random.choice(fields), [e for e in elements if not e.to_dict()]
    if isinstance(held := getattr(element, field, None), list) and held:
        held.pop() if random.random() < 0.5 else held.extend(leaves[:1] or ["text"])
    else:
        setattr(element, field, random.choice(VALUES))


def written(package, child, check):
    with package.writer(file := io.BytesIO(), package.R(), check=check) as out:
        out.write(child)
    return file.getvalue()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_writer_refuses_exactly_what_has_problems(seed, bind):
    random = Random(seed)
    dtd = RandomDtd(random)
    for attributes in dtd.attributes.values():
        del attributes["id"]  # an element with an ID is always parsed
    package = bind(f"<!ELEMENT r ({'|'.join(NAMES)})*>{dtd}", roots=["r"])
    verdicts = set()
    for round in range(90):
        tree = dtd.element(random, random.choice(NAMES))
        if round % 3 == 1:
            spoil(random, tree)
        data = b"<r>" + etree.tostring(tree) + b"</r>"
        (child,) = quietly(package.loads, data).root.children
        try:
            if round % 3 == 2:
                tamper(random, child)
            text = written(package, child, check=False)
        except (package.XmlError, IndexError, TypeError, AttributeError):
            continue
        is_valid = not quietly(package.loads, text).validate()
        verdicts.add(is_valid)
        if is_valid:
            assert written(package, child, check=True) == text
        else:
            with pytest.raises(package.XmlError, match="not written"):
                written(package, child, check=True)
    assert verdicts == {True, False}


def test_lines_stay_true_after_children_that_were_not_parsed(bind):
    package = bind("<!ELEMENT r (a*)><!ELEMENT a (#PCDATA)><!ATTLIST a n NMTOKEN 'x'>")
    children = [package.A("one\ntwo"), package.A("three"), package.A(n="?")]
    with package.writer(file := io.BytesIO(), package.R(), check=False) as out:
        for child in children:
            out.write(child)
    (expected,) = quietly(package.loads, file.getvalue()).validate()
    with package.writer(io.BytesIO(), package.R()) as out:
        out.write(children[0])
        out.write(children[1])
        with pytest.raises(package.XmlError) as refusal:
            out.write(children[2])
    (found,) = refusal.value.problems
    assert (found.line, found.path) == (expected.line, expected.path)
