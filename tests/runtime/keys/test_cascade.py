"""`remove(cascade=True)`, on any binding with references."""

import pytest

DTD = """
<!ELEMENT d (lists?, must?, (u | g | r | need | own | p)*)>
<!ELEMENT must (need+)>
<!ELEMENT g (need+)> <!ATTLIST g id ID #IMPLIED>
<!ELEMENT u EMPTY> <!ATTLIST u id ID #REQUIRED>
<!ELEMENT need EMPTY> <!ATTLIST need to IDREFS #REQUIRED>
<!ELEMENT own EMPTY> <!ATTLIST own by CDATA #IMPLIED>
<!ELEMENT p (#PCDATA | need)*>
<!ELEMENT r EMPTY>
<!ATTLIST r one IDREF #IMPLIED all IDREFS #IMPLIED csv CDATA #IMPLIED for CDATA #IMPLIED
    n CDATA "" v CDATA #IMPLIED>
<!ELEMENT lists (list*)>
<!ELEMENT list (m*)> <!ATTLIST list name CDATA #REQUIRED>
<!ELEMENT m EMPTY> <!ATTLIST m is CDATA #REQUIRED>
"""
SETTINGS = r"""
keys = ["list@name"]
[references]
"own@by" = { to = "u", needed = true }
"r@csv" = { to = "u", separator = ",", item = '-?(.*)' }
"r@v" = { to = "u", separator = ":", after = "n", pattern = '\d+:(.*)' }
[variables]
name = "list@name"
member = "m@is"
used-in = ["r@csv", "r@v"]
all = "$NAME$"
separator = ","
loop = "r@for"
each = "@NAME@"
together = ":"
"""
LISTS = (
    '<lists><list name="l">{}<m is="b"/></list>'
    '<list name="k"><m is="1"/><m is="2"/></list></lists>'
)
WITH, WITHOUT = LISTS.format('<m is="a"/>'), LISTS.format("")


@pytest.fixture
def remove(bind):
    package = bind(DTD, SETTINGS)

    def remove(content):
        end = '<u id="b"/><u id="c"/></d>'
        doc = package.loads(f'<d>{content}<u id="a"/>{end}', strict=True)
        left = doc.remove(doc.get(package.U, "a"), cascade=True)
        text = doc.to_bytes().decode().removeprefix("<d>").removesuffix(end)
        return text, [(m.path, m.is_reference) for m in left], doc.validate()

    return remove


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('<r all="b a c a"/>', '<r all="b c"/>'),
        ('<r csv="-a, b"/><r csv="b, -a,c"/>', '<r csv="b"/><r csv="b,c"/>'),
        (
            '<r n="1" v="a:b"/><r n="1:a:b" v="c"/>',
            '<r n="1" v="b"/><r n="1:b" v="c"/>',
        ),
        ('<r one="a" all="a"/><r v="1:a"/>', "<r/><r/>"),
        ('<need to="a"/><need to="a b"/>', '<need to="b"/>'),
        ('<own by="a"/><own by="b"/>', '<own by="b"/>'),
        ('<p>x <need to="a"/>y</p>', "<p>x y</p>"),
        ('<g><need to="a"/><need to="b"/></g>', '<g><need to="b"/></g>'),
        # <g> needs a child, and takes its own ID with it.
        ('<g id="g"><need to="a"/><need to="a"/></g><r all="g b"/>', '<r all="b"/>'),
        (WITH + '<r csv="$l$,a"/>', WITHOUT + '<r csv="$l$"/>'),
        (WITH + '<r for="$l$" v="1:@l@"/>', WITHOUT + '<r for="$l$" v="1:@l@"/>'),
    ],
)
def test_the_item_goes_or_else_the_attribute_or_else_the_element(remove, before, after):
    assert remove(before) == (after, [], [])


def test_a_list_that_starts_in_another_attribute_may_lose_its_last_item(remove):
    text, left, problems = remove('<r n="1:b" v="a"/>')
    assert ('v="1:b"' in text, "1:b:" in text, left, problems) == (True, False, [], [])


@pytest.mark.parametrize(
    ("content", "path"),
    [
        (WITH + '<r for="$l$:$k$" v="@k@:@l@"/>', "/d/lists/list/m"),
        (WITH + '<r for="$k$" v="@k@:a:b"/>', "/d/r"),
    ],
)
def test_what_only_a_guess_could_take_out_is_returned(remove, content, path):
    text, left, problems = remove(content)
    assert text == content and (path, True) in left and problems


@pytest.mark.parametrize(
    ("setting", "before", "after"),
    [
        ("keep = 'always'", '<r csv="a,b"/>', None),
        ("keep = 'always'", WITH + '<r for="$l$" v="1:@l@"/><r csv="$l$"/>', None),
        ("keep = 'last'", '<r csv="a,b"/><r csv="a"/>', '<r csv="b"/><r csv="a"/>'),
        (
            "keep-in = { 'r@n' = '^x' }",
            '<r n="xy" csv="a,b"/><r n="yx" csv="a,b"/>',
            '<r n="xy" csv="a,b"/><r n="yx" csv="b"/>',
        ),
        # Without "a", the pattern would not match, and "b" is no reason to lose the value.
        ("pattern = '(.+,.+)'", '<r csv="a,b"/>', None),
    ],
)
def test_a_reference_that_must_stay_is_returned(bind, setting, before, after):
    package = bind(DTD, SETTINGS.replace("item = '-?(.*)'", setting))
    end = '<u id="b"/></d>'
    doc = package.loads(f'<d>{before}<u id="a"/>{end}', strict=True)
    left = doc.remove(doc.get(package.U, "a"), cascade=True)
    assert doc.to_bytes().decode() == f"<d>{after or before}{end}"
    assert [mention.is_reference for mention in left] == [True]


def test_a_plain_word_is_returned_and_not_changed(remove):
    assert remove("<p>see a</p>") == ("<p>see a</p>", [("/d/p", False)], [])


def test_what_the_root_requires_stays(bind):
    package = bind(DTD.replace("must?", "must"), SETTINGS)
    doc = package.loads('<d><must><need to="a"/></must><u id="a"/></d>')
    (left,) = doc.remove(doc.get(package.U, "a"), cascade=True)
    assert left.path == "/d/must/need"
    assert doc.to_bytes() == b'<d><must><need to="a"/></must></d>'
