"""`stream` finds its records in a document of another format."""

import io
import json

import pytest

import support
from dtdbind.runtime.xml import feed

pytestmark = pytest.mark.filterwarnings("error")

DTD = """
<!ELEMENT collection (record*)>
<!ELEMENT record (header, title, note*)>
<!ELEMENT header (year)>
<!ELEMENT title (#PCDATA)> <!ELEMENT year (#PCDATA)> <!ELEMENT note (#PCDATA)>
"""
OAI = 'xmlns="http://www.openarchives.org/OAI/2.0/"'
HEADER = "<identifier>oai:x:1</identifier><datestamp>2024-03-09</datestamp>"


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("envelopes")
    return support.bind(folder, DTD, '[types]\n"year" = "int"\n')


def record(title, declaration='xmlns=""', year=1999):
    header = f"<header><year>{year}</year></header>"
    return f"<record {declaration}>{header}<title>{title}</title></record>"


def reply(*records, namespace=OAI):
    deleted = f'<record><header status="deleted">{HEADER}</header></record>\n'
    listed = "".join(
        f"<record><header>{HEADER}</header><metadata>{each}</metadata></record>\n"
        for each in records
    )
    return (
        f'<?xml version="1.0"?>\n<OAI-PMH {namespace}><title>Reply</title>'
        f"<ListRecords>\n{deleted}{listed}</ListRecords></OAI-PMH>\n"
    )


def stream(m, text, *kinds):
    return [*m.stream(io.BytesIO(text.encode()), *kinds)]


@pytest.mark.parametrize("size", [32, 2**16])
@pytest.mark.parametrize(
    "form",
    ["{}", "<collection>{}</collection>", '<collection xmlns="urn:x">{}</collection>'],
)
def test_a_record_lies_in_a_root_or_states_the_namespace(m, form, size, monkeypatch):
    monkeypatch.setattr(feed, "PIECE_BYTES", size)
    declaration = 'xmlns=""' if form == "{}" else ""
    text = reply(*(form.format(record(title, declaration)) for title in "ab")) * 2
    assert [each.title.text for each in stream(m, text, m.Record)] == [*"abab"]
    assert [each.text for each in stream(m, text, m.Title)] == [*"abab"]
    assert [each.year.text for each in stream(m, text, m.Header)] == [1999] * 4


def test_records_in_the_namespace_of_their_dtd_equal_those_of_a_plain_file(bind):
    m = bind(DTD + '<!ATTLIST collection xmlns CDATA #FIXED "urn:a">')
    prefixed = record("a", 'xmlns:p="urn:a"').replace("<", "<p:").replace("p:/", "/p:")
    found = stream(m, reply(record("a", 'xmlns="urn:a"'), prefixed), m.Record)
    bare = prefixed.replace('xmlns:p="urn:a"', "")
    found += stream(m, reply(bare, namespace=f'{OAI} xmlns:p="urn:a"'), m.Record)
    assert found == [m.Record.from_xml(record("a", ""))] * 3


def test_an_envelope_may_have_a_root_with_a_declared_name(m):
    text = f"<record {OAI}><header>{HEADER}</header><metadata>{record('a')}</metadata></record>"
    assert [each.title.text for each in stream(m, text, m.Record)] == ["a"]


def test_without_a_record_the_root_is_wrong(m):
    for text, kind in [(reply(), m.Record), (reply(record("a")), m.Element)]:
        with pytest.raises(m.XmlError, match=":2:1: the root is <OAI-PMH>"):
            stream(m, text, kind)


def test_a_record_that_drifts_is_given_with_its_own_line(m):
    text = reply(record("a", year="MM"))
    column = text.splitlines()[3].index("<year>") + 1
    with pytest.warns(
        m.DriftWarning, match="1 value missing or not of the right type;"
    ):
        (found,) = stream(m, text, m.Record)
    with pytest.raises(m.XmlError, match=f":4:{column}: <year> text"):
        _ = found.header.year.text


@pytest.mark.parametrize("stated", ["", 'xmlns="urn:records"'])
def test_what_may_be_a_record_is_not_skipped_in_silence(m, stated):
    text = f"<reply>{record('a')}<more>{record('b', stated)}</more></reply>"
    with pytest.warns(m.DriftWarning, match="a <record> outside the DTD's roots was"):
        assert [each.title.text for each in stream(m, text, m.Record)] == ["a"]


def test_an_error_page_has_no_records(m):
    page = "<html><head><title>Not found</title></head></html>"
    with pytest.raises(m.XmlError, match=r"the root is <html>.* --root title"):
        stream(m, page, m.Title)


def test_convert_takes_each_record(m, tmp_path):
    (tmp_path / "a.xml").write_text(reply(record("a"), record("b")))
    options = ["--bindings=pkg", "--to=jsonl", "--each=record", tmp_path / "a.xml"]
    done = support.run("convert", *options, cwd=m.__path__[0] + "/..")
    titles = [json.loads(line)["title"]["text"] for line in done.stdout.splitlines()]
    assert (titles, "warning" in done.stderr) == (["a", "b"], False)


def test_leaving_the_envelopes_namespace_adds_nothing_to_the_childrens_data(m):
    [found] = stream(m, reply(record("a", 'xmlns=""')), m.Record)
    assert found.to_dict()["header"] == {"year": {"text": 1999}}
