"""An edit keeps the comments, references and line breaks that it does not touch."""

import copy
import dataclasses

import pytest

import support

DTD = """
<!ELEMENT doc (sec*)>
<!ELEMENT sec (title, p*)>
<!ATTLIST sec href CDATA #IMPLIED words NMTOKENS #IMPLIED state CDATA "draft">
<!ELEMENT title (#PCDATA)> <!ATTLIST title href CDATA #IMPLIED>
<!ELEMENT p (#PCDATA | title)*> <!ATTLIST p href CDATA #IMPLIED>
"""
HEAD = '<!DOCTYPE doc [<!ENTITY site "docs/en"><!ENTITY two "&site;&#10;b">]>'
BODY = (
    "<doc><!--0--><sec  state='draft'><!--1--><title>&site;<?a?></title><?page 7?>"
    "<p>&site;<![CDATA[<]]><!--2--></p></sec ></doc>"
)


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("spelling"), DTD)


def body(document):
    return document.to_bytes().decode().removeprefix(HEAD)


@pytest.mark.parametrize(
    "replace", [dataclasses.replace, getattr(copy, "replace", dataclasses.replace)]
)
def test_dataclasses_replace_changes_only_what_it_is_given(m, replace):
    doc = m.loads(HEAD + BODY)
    sec = doc.root.secs[0]
    title, p = replace(sec.title, href="t"), replace(
        sec.ps[0], extra=m.Extra({"x": "1"})
    )
    doc.root = replace(doc.root, secs=[replace(sec, href="s", title=title, ps=[p])])
    assert body(doc) == (
        BODY.replace("'draft'", "'draft' href='s'")
        .replace("<title>", '<title href="t">')
        .replace("<p>", '<p x="1">')
    )


def test_a_replaced_element_and_its_original_can_both_be_saved(m):
    doc = m.loads(HEAD + BODY)
    ps = doc.root.secs[0].ps
    ps.append(dataclasses.replace(ps[0], children=["docs/en!"]))
    assert body(doc) == BODY.replace("</p>", "</p><p>&site;<![CDATA[!]]><!--2--></p>")


@pytest.mark.parametrize(
    ("markup", "old", "new", "expected"),
    [
        ("&site;/v1", "v1", "v2", "&site;/v2"),
        (
            "v1 &site; v1 &#x41;&apos; v1",
            "v1",
            "v22",
            "v22 &site; v22 &#x41;&apos; v22",
        ),
        ("one, two,\n  v1", "v1", "v2", "one, two,\n  v2"),
        ("a b\r\n\tc a", "a", "long", "long b\r\n\tc long"),
        ("&two; x", "x", "<\n", "&two; &lt;&#10;"),
        ("x&#10;y\nz", "x", "", "&#10;y\nz"),
        ("&site;/&site;", "en/", "de/", "docs/de/&site;"),
        ("&site;", "docs/en", "other", "other"),
        ("a\rx\nb", "x", "", "a  b"),
    ],
)
def test_an_attribute_keeps_its_references_and_line_breaks(
    m, markup, old, new, expected
):
    text = '<doc><sec href="{}"><title/></sec></doc>'
    doc = m.loads(HEAD + text.format(markup))
    sec = doc.root.secs[0]
    sec.href = sec.href.replace(old, new)
    assert body(doc) == text.format(expected)
    assert support.lxml_tree(doc.to_bytes())[0].get("href") == sec.href


def test_a_list_of_tokens_keeps_its_line_breaks(m):
    text = '<doc><sec words="a b\n    &#99;  d"><title/></sec></doc>'
    doc = m.loads(text)
    doc.root.secs[0].words[0] = "z"
    doc.root.secs[0].words.append("e")
    assert body(doc) == text.replace('"a', '"z').replace('d"', 'd e"')


def test_a_default_is_written_on_request_even_for_an_element_without_children(bind):
    m = bind('<!ELEMENT a (b*)> <!ELEMENT b EMPTY> <!ATTLIST b on CDATA "yes">')
    doc = m.loads("<a><b/><b/></a>")
    m.with_defaults(doc.root.bs[1])
    assert doc.to_bytes() == b'<a><b/><b on="yes"/></a>'
