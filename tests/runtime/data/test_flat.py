"""`to_dict(flat=True)`, and real data frames made from it."""

import json
from datetime import date, time
from decimal import Decimal

import duckdb
import pandas
import polars
import pytest

import support
from dtdbind.binding.project import Job
from support import generate, quietly, shared

DTD = """
<!ELEMENT set (article*)>
<!ELEMENT article (pmid, title, pages?, free?, author*, keyword*, year*, (grant | bank | note)*)>
<!ATTLIST article status (new | done) "new" ref CDATA #IMPLIED score CDATA #IMPLIED
  due CDATA #IMPLIED title_lang CDATA #IMPLIED xmlns:m CDATA #FIXED "urn:m">
<!ELEMENT pmid (#PCDATA)><!ATTLIST pmid version CDATA "1">
<!ELEMENT title (#PCDATA | i)*><!ATTLIST title lang CDATA #IMPLIED>
<!ELEMENT i (#PCDATA)>
<!ELEMENT pages (#PCDATA)>
<!ELEMENT free EMPTY>
<!ELEMENT author ((last, first?) | (first, last))>
<!ELEMENT last (#PCDATA)>
<!ELEMENT first (#PCDATA)>
<!ELEMENT keyword (#PCDATA | i)*><!ATTLIST keyword major (true | false) "false">
<!ELEMENT year (#PCDATA)>
<!ELEMENT grant EMPTY><!ATTLIST grant id CDATA #REQUIRED>
<!ELEMENT bank (#PCDATA)>
<!ELEMENT note (#PCDATA | i)*>
"""
SETTINGS = """[types]
pmid = "int"
year = "int"
"pmid@version" = "int"
"article@ref" = "int | str"
"article@score" = "int | float"
"article@due" = { type = "date | str", format = "%d.%m.%Y" }
"""
XML = """<set>
<article ref="7" score="1" due="09.03.2024"><pmid>1</pmid><title>Plain</title></article>
<article status="done" ref="x7" score="0.5" due="2024-03-09" title_lang="own">
<pmid version="2">2</pmid><title lang="en">On <i>E. coli</i>s</title><pages/><free/>
<author><last>Bao</last><first>Li</first></author><author><first>A</first><last>Ng</last></author>
<keyword major="true">a<i>b</i></keyword><keyword>c</keyword><year>2020</year>
<bank>x</bank><grant id="g"/><note>n<i>o</i></note><bank>y</bank></article>
</set>"""
ROWS = [
    {"status": "new", "ref": "7", "score": 1.0, "due": "2024-03-09", "pmid": 1, "pmid_version": 1, "title": "Plain"},
    {
        "status": "done", "ref": "x7", "score": 0.5, "due": "2024-03-09", "title_lang": "own",
        "pmid": 2, "pmid_version": 2, "title": "On E. colis", "title_lang_": "en", "pages": "", "free": True,
        "authors": [{"last": "Bao", "first": "Li"}, {"first": "A", "last": "Ng"}],
        "keywords": [{"text": "ab", "major": True}, {"text": "c", "major": False}],
        "years": [2020], "banks": ["x", "y"], "grants": [{"id": "g"}], "notes": ["no"],
    },
]  # fmt: skip


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("flat")


@pytest.fixture(scope="module")
def pubs(folder):
    return support.bind(folder, DTD, SETTINGS, roots=["set"])


@pytest.fixture
def rows(pubs):
    return [article.to_dict(flat=True) for article in pubs.loads(XML).root.articles]


def test_the_form(rows):
    assert json.dumps(rows) == json.dumps(ROWS)


def test_an_element_of_text_is_an_object_by_itself(pubs):
    title = pubs.Title.from_xml('<title lang="en">a<i>b</i></title>')
    assert title.to_dict(flat=True) == {"text": "ab", "lang": "en"}
    assert pubs.Pmid(5).to_dict(flat=True) == {"text": 5, "version": 1}


def test_what_is_unreadable_is_named_and_changes_no_type(pubs):
    xml = """<!DOCTYPE set SYSTEM "s.dtd"><set><article score="high" new="1"><pmid>x</pmid>
    <pages>1<sup>a</sup>-2</pages><year>soon</year><year>1</year><note>&nbsp;</note><odd/></article></set>"""
    (article,) = quietly(pubs.loads, xml).root.articles
    unreadable = {
        "score": "high",
        "pmid": "x",
        "title": "",
        "years": "soon",
        "notes": "<note>&nbsp;</note>",
    }
    assert article.to_dict(flat=True) == {
        "status": "new",
        "pmid_version": 1,
        "pages": "1a-2",
        "years": [None, 1],
        "notes": [None],
        "extra": {"unreadable": unreadable},
    }


def test_an_object_is_never_empty(bind):
    package = bind(
        "<!ELEMENT a (b, c)><!ELEMENT b (c?)><!ELEMENT c EMPTY><!ATTLIST c n CDATA #IMPLIED>"
    )
    row = package.A(b=package.B(), c=package.C()).to_dict(flat=True)
    assert row == {"b": {"c": None}, "c": {"n": None}}


def test_an_object_of_the_wrong_class_is_refused(pubs):
    with pytest.raises(TypeError, match=r"Set\.articles takes Article, not Free"):
        pubs.Set(articles=[pubs.Free()])


def test_the_depth_limit_is_that_of_xml(bind):
    package = bind("<!ELEMENT a (a?)>")
    deep = package.A.from_xml("<a>" * 1000 + "</a>" * 1000)
    assert [*deep.to_dict(flat=True)] == ["a"]
    with pytest.raises(package.XmlError, match="1000 levels"):
        package.A(a=deep).to_dict(flat=True)


def test_polars(rows, tmp_path):
    polars.DataFrame(rows).write_parquet(tmp_path / "a.parquet")
    frame = polars.read_parquet(tmp_path / "a.parquet")
    assert frame["title"].to_list() == ["Plain", "On E. colis"]
    assert (frame["pmid"].dtype, frame["ref"].dtype) == (polars.Int64, polars.String)
    authors = frame.select("pmid", "authors").explode("authors").unnest("authors")
    assert authors.drop_nulls("last")["last"].to_list() == ["Bao", "Ng"]


def test_pandas(rows):
    frame = pandas.DataFrame(rows)
    assert frame["title"].str.len().tolist() == [5, 11]
    assert (frame["pmid"].sum(), frame["score"].mean()) == (3, 0.75)
    keywords = pandas.json_normalize(rows[1:], "keywords", "pmid")
    assert keywords.to_numpy().tolist() == [["ab", True, 2], ["c", False, 2]]


def test_duckdb_reads_what_convert_writes(pubs, folder):
    support.write(folder, {"a.xml": XML})
    command = (
        "convert --bindings pkg --to jsonl --each article --flat a.xml --out a.jsonl"
    )
    assert support.run(*command.split(), cwd=folder).returncode == 0
    assert [*map(json.loads, (folder / "a.jsonl").read_text().splitlines())] == ROWS
    table = duckdb.read_json(str(folder / "a.jsonl"))
    assert not [each for each in table.types if "JSON" in str(each)]
    found = (
        table.filter("free").project("title, authors[2].last, len(banks)").fetchall()
    )
    assert found == [("On E. colis", "Ng", 2)]


def test_convert_cannot_read_the_flat_form_back(pubs, folder):
    done = support.run(
        "convert", "--bindings", "pkg", "--to", "xml", "--flat", "a.json", cwd=folder
    )
    assert done.returncode == 2 and "--flat" in done.stderr


def types_by_path(value, path=()):
    if value is not None:
        yield path, type(value)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from types_by_path(inner, (*path, key))
    elif isinstance(value, list):
        for inner in value:
            yield from types_by_path(inner, (*path, 0))


@pytest.mark.parametrize("path", shared("families/*/family.json"))
@pytest.mark.once
def test_a_key_has_one_type_in_all_real_documents(path, tmp_path):
    family = json.loads(path.read_text("utf-8"))
    package = generate(Job(dtd=path.parent / family["dtd"], out=tmp_path / "p"))
    rows = {}
    for name in family["valid"]:
        file = next(path.parent.rglob(name))
        root = quietly(lambda f: package.load(f, root=package.Element), file).root
        rows.setdefault(root.xml_name, []).append(root.to_dict(flat=True))
    for alike in rows.values():
        found = {*types_by_path(alike)}
        assert len(found) == len(dict(found))
        frame = polars.DataFrame(alike, infer_schema_length=None)
        frame.write_parquet(tmp_path / "a.parquet")
        assert polars.read_parquet(tmp_path / "a.parquet").height == len(alike)


PRICES = '<!ELEMENT i (#PCDATA)><!ATTLIST i price CDATA #REQUIRED n CDATA "2" day CDATA #IMPLIED at NMTOKENS #IMPLIED>'
PRICE_TYPES = '[types]\n"i@price" = "Decimal"\n"i@n" = "int | Decimal"\n"i@day" = "date"\n"i@at" = "time"'


def test_decimals_and_dates_are_python_values(bind):
    item = bind(PRICES, PRICE_TYPES).I
    xml = '<i price="1.50" day="2024-03-09" at="08:00:00"/>'
    row = item.from_xml(xml).to_dict(flat=True)
    typed = {"price": Decimal("1.50"), "n": Decimal(2), "day": date(2024, 3, 9)}
    assert repr(row) == repr({"text": "", **typed, "at": [time(8)]})
    assert pandas.DataFrame([row, row])["price"].sum() == Decimal("3.00")


def test_convert_writes_a_decimal_as_a_number_with_all_its_digits(bind, tmp_path):
    bind(PRICES, PRICE_TYPES)
    xml = r'<i price="12345678901234567890.10" day="20240309">"\u0000 5"</i>'
    support.write(tmp_path, {"a.xml": xml})
    command = "convert --bindings pkg --to jsonl --flat a.xml"
    assert support.run(*command.split(), cwd=tmp_path).stdout == (
        r'{"text":"\"\\u0000 5\"","price":12345678901234567890.10,"n":2,"day":"2024-03-09"}'
        + "\n"
    )
