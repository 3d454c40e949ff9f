"""Which element a comment describes. In each DTD here, the comment `Of x.` is about <x>."""

import pytest

from dtdbind.dtd.reader import read_schema
from support import write

A, B, C = (f"<!ELEMENT {name} EMPTY>" for name in "xyz")
OF_A, OF_B, OF_C = (f"<!-- Of {name}. -->" for name in "xyz")

LAYOUTS = {
    "before": (f"{OF_A}\n{A}\n{OF_B}\n{B}\n{OF_C}\n{C}", "xyz"),
    "before, spaced": (f"{A}\n\n{OF_B}\n{B}\n\n{OF_C}\n\n{C}", "yz"),
    "before, as a tree": (f"{A}\n  {OF_B}\n  {B}\n{OF_C}\n{C}", "yz"),
    "before, on the line": (f"{OF_A} {A}\n{OF_B} {B}\n{C}", "xy"),
    "before, in a DOCTYPE": (
        f"<!DOCTYPE x [\n{OF_A}\n{A}\n{OF_B}\n{B}\n{C}]><x/>",
        "xy",
    ),
    "after": (f"{A}\n{OF_A}\n{B}\n{OF_B}\n{C}\n{OF_C}", "xyz"),
    "after, spaced": (f"{A}\n{OF_A}\n\n{B}\n{OF_B}\n{C}", "xy"),
    "after, indented": (f"{A}\n\t{OF_A}\n{B}\n\t{OF_B}\n{C}", "xy"),
    "after, on the line": (f"{A} {OF_A}\n{B}\n{C} {OF_C}", "xz"),
    "after, with a preface": (
        f"<!-- Version 2 -->\n{A}\n{B}\n\t{OF_B}\n{C}\n\t{OF_C}",
        "yz",
    ),
    "within": (f"{A}\n{OF_A}\n<!ATTLIST x n ID #IMPLIED>\n{B}\n{C}", "x"),
    "unclear": (f"{A}\n{OF_A}\n{B}\n{OF_C}\n{C}", ""),
    "a preface": (f"<!-- Version 2 -->\n\n{A}\n\n{OF_B}\n{B}\n{C}", "y"),
    "a licence": (f"<!-- Copyright 2001 -->\n{A}\n\n{OF_B}\n{B}\n{C}", "y"),
    "a heading": (f"{OF_A}\n{A}\n\n<!-- Leaves -->\n\n{B}\n{C}", "x"),
    "a close heading": (f"{OF_A}\n{A}\n\n<!-- Leaf elements -->\n{B}\n{C}", "x"),
    "a last word": (f"{OF_A}\n{A}\n\n{OF_B}\n{B}\n{C}\n<!-- That is all. -->", "xy"),
    "switched off": (f"{OF_A}\n{A}\n\n<!-- <!ELEMENT w ANY> -->\n{B}\n{C}", "x"),
    "ignored": (f"{OF_A}\n{A}\n\n<!-- Of w. -->\n<![IGNORE[ w ]]>{B}{C}", "x"),
    "of an entity": (f'{OF_A}\n{A}\n<!ENTITY e "">\n<!-- Of e. -->\n\n{B}{C}', "x"),
    "a module's own habit": (f'{OF_A}\n{A}\n<!ENTITY % m SYSTEM "m">%m;', "xyz"),
}


def comments(folder, dtd):
    write(folder, {"n.dtd": dtd, "m": f"{B}\n{OF_B}\n{C}\n{OF_C}\n"})
    elements = read_schema(folder / "n.dtd").elements
    return {name: e.comment for name, e in elements.items() if e.comment}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r\r\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_comment_goes_to_its_element_or_to_none(layout, line_end, tmp_path):
    dtd, described = LAYOUTS[layout]
    found = comments(tmp_path, dtd.replace("\n", line_end))
    assert found == {name: f"Of {name}." for name in described}


@pytest.mark.parametrize(("named", "other"), [("x", "y"), ("y", "z")])
def test_a_comment_that_names_its_element_shows_the_habit(named, other, tmp_path):
    dtd = f"{A}\n<!-- The {named} element. -->\n{B}\n<!-- More. -->\n{C}"
    assert comments(tmp_path, dtd) == {named: f"The {named} element.", other: "More."}
