"""Which element a comment describes. In each DTD here, the comment `Of x.` is about <x>."""

import re

import pytest

import support
from dtdbind.dtd.reader import read_schema
from real_dtds import real_dtds
from support import write

A, B, C = (f"<!ELEMENT {name} EMPTY>" for name in "xyz")
OF_A, OF_B, OF_C = (f"<!-- Of {name}. -->" for name in "xyz")

LAYOUTS = {
    "before": (f"{OF_A}\n{A}\n{OF_B}\n{B}\n{OF_C}\n{C}", "xyz"),
    "before, spaced": (f"{A}\n\n{OF_B}\n{B}\n\n{OF_C}\n\n{C}", "y"),
    "before, as a tree": (f"{A}\n  {OF_B}\n  {B}\n{OF_C}\n{C}", ""),
    "before indented declarations": (
        f"{OF_A}\n  {A}\n{OF_B}\n  {B}\n{OF_C}\n  {C}",
        "xyz",
    ),
    "before, on the line": (f"{OF_A} {A}\n{OF_B} {B}\n{C}", "xy"),
    "before, in a DOCTYPE": (
        f"<!DOCTYPE x [\n{OF_A}\n{A}\n{OF_B}\n{B}\n{C}]><x/>",
        "xy",
    ),
    "after": (f"{A}\n{OF_A}\n{B}\n{OF_B}\n{C}\n{OF_C}", "xyz"),
    "after, spaced": (f"{A}\n{OF_A}\n\n{B}\n{OF_B}\n{C}", "xy"),
    "after, indented": (f"{A}\n\t{OF_A}\n{B}\n{C}\n\t{OF_C}", "xz"),
    "after, indented, with no blank line": (
        f'{A}\n\t{OF_A}\n{B}\n\t{OF_B}\n{C}\n\t{OF_C}\n<!ENTITY e "">',
        "xyz",
    ),
    "before, indented": (f"\t{OF_A}\n{A}\n\t{OF_B}\n{B}\n\t{OF_C}\n{C}", "x"),
    "after, on the line": (f"{A} {OF_A}\n{B}\n{C} {OF_C}", "xz"),
    "after, with a preface": (
        f"<!-- A DTD -->\n{A}\n{B}\n\t{OF_B}\n{C}\n\t{OF_C}",
        "yz",
    ),
    "within": (f"{A}\n{OF_A}\n<!ATTLIST x n ID #IMPLIED>\n{B}\n{C}", "x"),
    "unclear": (f"{A}\n{OF_A}\n{B}\n{OF_C}\n{C}", ""),
    "a preface": (f"<!-- Version 2 -->\n\n{A}\n\n{OF_B}\n{B}\n{C}", "y"),
    "a licence": (f"<!-- Copyright 2001 -->\n{A}\n\n{OF_B}\n{B}\n{C}", "y"),
    "a heading": (f"{OF_A}\n{A}\n\n<!-- Leaves -->\n\n{B}\n{C}", "x"),
    "a close heading": (f"{OF_A}\n{A}\n\n<!-- Leaf elements -->\n{B}\n{C}", "x"),
    "a heading in capitals": (f"{OF_A}\n{A}\n\n<!-- RELEASE NUMBER -->\n{B}\n{C}", "x"),
    "a heading within": (
        f"{A}\n\n<!-- Release -->\n\n<!ATTLIST x n ID #IMPLIED>\n{B}",
        "",
    ),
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


def test_a_comment_that_stands_apart_may_name_its_element(tmp_path):
    dtd = f"{A}\n<!ATTLIST x n ID #IMPLIED>\n\n<!-- The y element. -->\n\n{B}\n{C}"
    assert comments(tmp_path, dtd) == {"y": "The y element."}


def test_a_name_does_not_take_a_comment_from_the_declaration_that_it_touches(tmp_path):
    dtd = f'{A}\n\n<!-- x has this model. -->\n<!ENTITY % e "">\n{B}'
    assert comments(tmp_path, dtd) == {}


@pytest.mark.parametrize("path", real_dtds())
def test_in_real_dtds_a_comment_comes_from_beside_its_own_declaration(path):
    """These DTDs put a comment before its element, within its declarations or on its line."""
    folder = support.SHARED.joinpath(*path.relative_to(support.SHARED).parts[:2])
    files = [
        p for p in folder.rglob("*") if p.suffix in (".dtd", ".mod", ".ent", ".elt")
    ]
    text = "".join(p.read_text("latin-1") for p in files)
    # The element that a comment stands before, or on the line of.
    owners = {}
    for found in re.finditer(
        r"(?:<!\w+\s+(\S+)[^<>]*>[ \t]*)?((?:<!--(?:(?!-->).)*-->\s*)+)(?=(?:<!\[[^\[]*\[\s*)?<!\w+\s+(\S+)|)",
        text,
        re.DOTALL,
    ):
        owners.setdefault(found[1], []).append(found[2])
        owners.setdefault(found[3], []).append(found[2])
    for name, element in read_schema(path).elements.items():
        if element.comment:
            words = set(re.findall("[a-z]+", " ".join(owners[name])))
            assert set(re.findall("[a-z]+", element.comment)) <= words, name


@support.needs_shared
def test_every_element_of_tei_lite_has_its_comment():
    schema = read_schema(support.SHARED / "hard-dtds/teilite/teilite.dtd")
    assert all(element.comment for element in schema.elements.values())
    assert schema.elements["p"].comment == "(paragraph) marks paragraphs in prose."
