"""A save changes only what was edited."""

import copy
import gzip
import os
import pickle
import stat
from datetime import UTC

import pytest

import support
from dtdbind_formats import hsreplay, triplea
from support import SAMPLES, line_changes, quietly

MAP = (SAMPLES / "map.xml").read_bytes()
BOOK = """
<!ENTITY nbsp "&#160;">
<!ENTITY sig "<note>signed</note>">
<!ELEMENT book (title?, (part | note)*, end?)>
<!ATTLIST book state CDATA "draft" lang CDATA #IMPLIED café CDATA #IMPLIED>
<!ELEMENT title (#PCDATA)>
<!ELEMENT part (part*, p*)>
<!ATTLIST part name CDATA #IMPLIED>
<!ELEMENT p (#PCDATA | em)*>
<!ELEMENT em (#PCDATA)>
<!ELEMENT note (#PCDATA)>
<!ELEMENT end EMPTY>
"""


@pytest.fixture(scope="module")
def b(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("book"), BOOK)


@pytest.fixture
def doc():
    return triplea.loads(MAP)


def changes(document):
    return [
        line[0] + line[1:].strip() for line in line_changes(MAP, document.to_bytes())
    ]


def test_a_value_changes_alone_and_keeps_its_quotes(doc):
    doc.root.map.territories[2].name = "King's <Strait>"
    doc.root.map.territories[2].water = False
    assert (
        changes(doc)[1]
        == "+<territory name='King&apos;s &lt;Strait&gt;' water='false'/>"
    )


def test_an_attribute_comes_and_goes(doc):
    doc.root.info.version = None
    doc.root.map.territories[0].water = True
    assert [line for line in changes(doc) if line[0] == "+"] == [
        '+<info name="Two Shores"/>',
        '+<territory name="Northland" water="true"/> <!-- the capital -->',
    ]


def test_an_edit_that_is_undone_leaves_no_trace(doc, tmp_path):
    doc.root.map.territories[0].water = True
    doc.save(tmp_path / "map.xml")
    doc.root.map.territories[0].water = False
    assert doc.to_bytes() == MAP


def test_untouched_values_keep_their_spelling():
    text = '<HSReplay version="1"><Game id=" 007" ts="2024-01-01 10:00:00.1234567Z" type="1"/></HSReplay>'
    document = hsreplay.loads(text)
    document.root.games[0].type = 2
    assert document.to_bytes().decode() == text.replace('type="1"', 'type="2"')


def test_the_same_instant_in_another_zone_is_an_edit():
    document = hsreplay.load(SAMPLES / "replay.xml")
    game = document.root.games[0]
    game.ts = game.ts.astimezone(UTC)
    assert b'<Game id="1" ts="2024-03-09T17:30:00+00:00">' in document.to_bytes()


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_new_element_takes_its_neighbours_layout(newline):
    source = MAP.replace(b"    ", b"\t").replace(b"\n", newline)
    document = triplea.loads(source)
    cost, result = triplea.Cost(resource="PUs", quantity=1), triplea.Result(
        resource_or_unit="PUs", quantity=2
    )
    document.root.production.production_rules.append(
        triplea.ProductionRule(name="r", costs=[cost], results=[result])
    )
    added = (
        b'</productionRule>\n\t\t<productionRule name="r">\n\t\t\t<cost resource="PUs" quantity="1"/>'
        b'\n\t\t\t<result resourceOrUnit="PUs" quantity="2"/>\n\t\t</productionRule>'
    )
    assert document.to_bytes() == source.replace(
        b"</productionRule>", added.replace(b"\n", newline)
    )


def test_a_new_element_joins_its_own_kind_and_parts_no_comment_from_another(doc):
    doc.root.map.connections.insert(
        0, triplea.Connection(t1="Northland", t2="Southland")
    )
    doc.root.map.territories.insert(1, triplea.Territory(name="Midland"))
    assert (
        b'\n\n        <connection t1="Northland" t2="Southland"/>\n        <!-- '
        in doc.to_bytes()
    )
    assert (
        b'<!-- the capital -->\n        <territory name="Midland"/>\n' in doc.to_bytes()
    )


def test_an_empty_tag_opens_for_its_first_child(doc):
    doc.get(triplea.Step, "redMove").step_properties.append(
        triplea.StepProperty(name="a", value="b")
    )
    assert (
        b'player="Reds">\n                <stepProperty name="a" value="b"/>\n            </step>\n'
        in doc.to_bytes()
    )


def test_removing_takes_the_line_but_leaves_comments(doc):
    del doc.root.map.territories[:2]
    assert changes(doc) == [
        '-<territory name="Northland"/> <!-- the capital -->',
        '-<territory name="Southland"/>',
        "+<!-- the capital -->",
    ]


def test_reordering_moves_whole_lines(doc):
    doc.root.map.territories.reverse()
    assert sorted(doc.to_bytes().splitlines()) == sorted(MAP.splitlines())
    assert [t.name for t in triplea.loads(doc.to_bytes()).iter(triplea.Territory)][
        -1
    ] == "Northland"


def test_twins_are_told_apart(b):
    document = b.loads(
        "<book>\n <note>a</note><!--1-->\n <note>a</note><!--2-->\n</book>"
    )
    second = document.root.notes[1]
    assert document.parent(second) is document.root
    document.remove(second)
    assert document.to_bytes() == b"<book>\n <note>a</note><!--1-->\n <!--2-->\n</book>"
    with pytest.raises(b.XmlError, match="not in the document"):
        document.parent(second)


def test_a_move_between_documents_keeps_comments_and_meaning(b):
    source = (
        '<!DOCTYPE book [<!ENTITY me "Ann"><!ATTLIST part name CDATA "own">]>\r\n<book>\r\n'
        "\t<part>\r\n\t\t<!-- keep -->\r\n\t\t<p>&me; é</p>\r\n\t</part>\r\n</book>"
    )
    target = b.loads(
        b'<?xml version="1.0" encoding="ascii"?><book>\n  <part>\n    <part/>\n  </part>\n</book>'
    )
    target.root.parts[0].parts.append(b.loads(source).root.parts[0])
    moved = b'<part/>\n    <part name="own">\n    \t<!-- keep -->\n    \t<p>Ann &#233;</p>\n    </part>\n'
    assert moved in target.to_bytes()


def test_text_in_a_cdata_section_stays_in_one(doc):
    value = doc.root.property_list.properties[0].value_element
    value.text = value.text.replace("small", "<i>small</i>") + "]]>"
    assert (
        b"<![CDATA[<b>Two Shores</b> is a <i>small</i> map\nfor trying things out.]]]]><![CDATA[>]]>"
        in doc.to_bytes()
    )


def test_changing_text_keeps_the_entities_and_comments_in_it(b):
    document = b.loads(
        "<book><part><p>one&nbsp;two <!--c-->and&#33; <em>three</em> four</p></part></book>"
    )
    children = document.root.parts[0].ps[0].children
    children[0] = children[0].replace("one", "1").replace("and", "&")
    assert (
        b"<p>1&nbsp;two <!--c-->&amp;&#33; <em>three</em> four</p>"
        in document.to_bytes()
    )


def test_an_element_from_an_entity_is_written_out_only_when_edited(b):
    document = b.loads("<book>\n <title>a</title>\n &sig;\n</book>")
    document.root.title.text = "b"
    assert document.to_bytes() == b"<book>\n <title>b</title>\n &sig;\n</book>"
    document.root.notes[0].text = "sealed"
    assert (
        document.to_bytes()
        == b"<book>\n <title>b</title>\n <note>sealed</note>\n</book>"
    )


def test_a_value_that_equals_the_dtds_default_but_not_the_doctypes_is_written(b):
    document = b.loads('<!DOCTYPE book [<!ATTLIST book state CDATA "final">]><book/>')
    assert document.root.state == "final"
    document.root.state = "draft"
    assert document.to_bytes().endswith(b'<book state="draft"/>')


@pytest.mark.parametrize(
    "encoding", ["iso-8859-1", "shift_jis", "cp1251", "iso-2022-jp", "cp500"]
)
def test_a_character_that_the_encoding_lacks_becomes_a_reference(b, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><book><title><![CDATA[a]]></title></book>'
    document = b.loads(text.encode(encoding))
    document.root.lang = document.root.title.text = "¥ ☃ é 山"
    assert 'lang="' in (saved := document.to_bytes()).decode(encoding)
    assert "&#9731;" in saved.decode(encoding)
    assert b.loads(saved).root == document.root


def test_a_name_that_the_encoding_lacks_is_an_error(b):
    document = b.loads(b'<?xml version="1.0" encoding="ascii"?><book/>')
    document.root.café = "x"
    with pytest.raises(b.XmlError, match="a name has a character that ascii lacks"):
        document.to_bytes()


def test_bytes_that_a_codec_would_respell_survive_an_edit(b):
    source = b'<?xml version="1.0" encoding="cp932"?><book state="\x87\x90\x81\xe0" lang="a"/>'
    document = b.loads(source)
    document.root.lang = "b"
    assert document.to_bytes() == source.replace(b'"a"', b'"b"')


@pytest.mark.parametrize("text", ["\x00", "a\x0bb", "\ufffe", "\ud800"])
def test_a_character_that_xml_forbids_is_an_error(doc, text, tmp_path):
    for element, field in [
        (doc.root.info, "name"),
        (next(doc.iter(triplea.Value)), "text"),
    ]:
        setattr(element, field, text)
        with pytest.raises(triplea.XmlError, match="XML cannot hold the character U"):
            doc.save(tmp_path / "map.xml", check=False)
        assert "XML cannot hold" in doc.validate()[0].message
        setattr(element, field, "fine")
    assert list(tmp_path.iterdir()) == []


def test_a_copied_or_pickled_document_saves_just_as_exactly(doc):
    doc.root.info.name = "Other"
    assert (
        copy.deepcopy(doc).to_bytes()
        == pickle.loads(pickle.dumps(doc)).to_bytes()
        == doc.to_bytes()
    )


def test_a_new_document_is_indented_but_not_in_mixed_content(b):
    p = b.P(children=[b.Em(text="a"), b.Em(text="b")])
    document = b.Document(b.Book(items=[b.Part(ps=[p])]), public_id="-//X//EN")
    assert document.to_bytes().decode() == (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE book PUBLIC "-//X//EN" "schema.dtd">\n'
        "<book>\n  <part>\n    <p><em>a</em><em>b</em></p>\n  </part>\n</book>\n"
    )


def test_a_save_refuses_new_problems_and_lists_them(doc, tmp_path):
    path = tmp_path / "map.xml"
    path.write_bytes(MAP)
    doc.root.map.connections[0].t1 = "Nortland"
    doc.get(triplea.ProductionRule, "buyInfantry").results.clear()
    with pytest.raises(triplea.XmlError) as refusal:
        doc.save(path)
    assert [problem.line for problem in refusal.value.problems] == [13, 34]
    assert 'no territory is named "Nortland"; did you mean "Northland"?' in str(
        refusal.value
    )
    assert path.read_bytes() == MAP
    doc.save(path, check=False)
    doc.root.map.territories.append(triplea.Territory(name="Isle"))
    doc.save(path)  # the file has those problems now
    assert len(triplea.load(path).validate()) == 2


@pytest.mark.parametrize(
    ("field", "value"), [("quantity", "many"), ("quantity", 1.5), ("quantity", None)]
)
def test_a_save_refuses_a_value_of_the_wrong_type(doc, field, value, tmp_path):
    setattr(next(doc.iter(triplea.Cost)), field, value)
    with pytest.raises(triplea.XmlError, match="quantity"):
        doc.save(tmp_path / "map.xml")


def test_old_problems_never_block_a_save_but_their_like_does(tmp_path):
    broken = (
        MAP.replace(b't1="Southland"', b't1="Nowhere"')
        .replace(b'"3"', b'"x"')
        .replace(b"<map>", b"<map><new/>")
    )
    document = quietly(triplea.loads, broken)
    document.root.map.territories.insert(0, triplea.Territory(name="First"))
    document.root.map.connections.reverse()
    document.save(tmp_path / "map.xml")
    document.root.map.connections.append(triplea.Connection(t1="Nowhere", t2="First"))
    with pytest.raises(triplea.XmlError, match="1 problem"):
        document.save(tmp_path / "map.xml")


def test_removing_a_required_child_is_refused_until_it_is_replaced(doc, tmp_path):
    doc.remove(doc.root.info)
    with pytest.raises(triplea.XmlError, match="expected <info> before <map>"):
        doc.save(tmp_path / "map.xml")
    doc.root.info = triplea.Info(name="New")
    assert changes(doc) == [
        '-<info name="Two Shores" version="1.0"/>',
        '+<info name="New"/>',
    ]


def test_a_save_follows_a_symlink_and_keeps_permissions(doc, tmp_path):
    real, link = tmp_path / "real.xml", tmp_path / "link.xml"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    doc.save(link)
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (MAP, 0o640)


@pytest.mark.parametrize(
    "failure", [OSError(28, "No space left on device"), KeyboardInterrupt()]
)
def test_a_failed_save_leaves_the_old_file_and_nothing_else(
    doc, failure, tmp_path, monkeypatch
):
    def fail(descriptor):
        raise failure

    (tmp_path / "map.xml").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((triplea.XmlError, KeyboardInterrupt)):
        doc.save(tmp_path / "map.xml")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_gz_path_is_saved_and_read_compressed(doc, tmp_path):
    doc.save(tmp_path / "map.xml.gz")
    assert gzip.decompress((tmp_path / "map.xml.gz").read_bytes()) == MAP
    assert triplea.load(tmp_path / "map.xml.gz").to_bytes() == MAP
