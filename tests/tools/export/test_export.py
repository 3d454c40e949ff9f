"""What an export's tables hold."""

import json
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from importlib import import_module

import pytest
from lxml import etree

from dtdbind.errors import DtdbindError
from dtdbind.workers.parallel import Workers
from dtdbind_formats import hsreplay, triplea
from support import (
    SAMPLES,
    SHARED,
    lxml_tree,
    needs_shared,
    peak_memory,
    quietly,
    write,
)

pq = pytest.importorskip("pyarrow.parquet")
duckdb = pytest.importorskip("duckdb")
exporting = import_module("dtdbind.tools.export")


def export(package, files, out, **options):
    return exporting.export(
        package.__name__, files, out, workers=Workers(1), report=pytest.fail, **options
    )


def folders(out):
    return json.loads((out / ".dtdbind" / "export.json").read_text())["datasets"]


def rows(dataset, *columns):
    found = pq.read_table(dataset).sort_by("_row").to_pylist()
    return [tuple(row[column] for column in columns) for row in found]


@pytest.fixture
def exported(bind, tmp_path):
    def exported(dtd, document, settings=None, roots=(), **options):
        write(tmp_path, {"in.xml": document})
        export(
            bind(dtd, settings, roots=roots),
            [tmp_path / "in.xml"],
            tmp_path / "out",
            **options,
        )
        return tmp_path / "out"

    return exported


def value_in(row, fields):
    """An attribute's or a text's value, from its columns."""
    cells = {part: row[column] for part, column in fields.items() if part != "from"}
    offset = cells.pop("offset", None)
    value = next((cell for cell in cells.values() if cell is not None), None)
    if offset is None:
        return value
    zone = timezone(timedelta(seconds=offset))
    if isinstance(value, datetime):
        value += timedelta(seconds=offset)
    return value.replace(tzinfo=zone)


def rebuilt(out, package):
    """Each file's XML, from the tables alone; the package only spells the values."""
    nodes = {}
    for name, folder in folders(out).items():
        table = pq.read_table(out / folder)
        fields = {}
        for column in table.schema:
            if about := column.metadata:
                parts = fields.setdefault(about[b"dtdbind.xml"].decode(), {})
                parts[about[b"dtdbind.part"].decode()] = column.name
        for row in table.to_pylist():
            key = row["_file"], row["_parent"]
            nodes.setdefault(key, []).append((row["_position"], name, fields, row))

    def xml(name, fields, row):
        if name == "@text":
            return escape(row["text"])
        kind = package.__dtdbind__.binding.infos.get(name)
        texts = {}
        for key, parts in fields.items() if kind else ():
            inherited = "from" in parts and row[parts["from"]] is not None
            if not inherited and (value := value_in(row, parts)) is not None:
                declared = kind.attributes.get(key)
                texts[key] = (declared.value if declared else kind.text).format(value)
        texts |= dict(row["_verbatim"] or ()) | dict(row["_extra"] or ())
        text = escape(texts.pop("#text", ""))
        below = sorted(nodes.get((row["_file"], row["_row"]), ()))
        assert [node[0] for node in below] == list(range(len(below)))
        name = name if kind else row["_element"]
        assert all(node[3]["_parent_element"] == name for node in below)
        tag = "".join(f' {key}="{escape(value)}"' for key, value in texts.items())
        return f"<{name}{tag}>{''.join(xml(*n[1:]) for n in below) or text}</{name}>"

    return {file: xml(*at[0][1:]) for (file, up), at in nodes.items() if up is None}


def escape(text):
    return text.translate({ord(c): f"&#{ord(c)};" for c in '<>&"\t\n\r'})


DRIFTED = (
    '<doc n="x1" new="1">stray<title>A<b>B</b>C<odd/></title><title>twin</title>'
    '<p>one &amp; <b>two</b> <b></b>\n<odd k="v">in<b>side</b></odd>end</p>'
    '<size unit="">12</size><size>big</size><size></size><br>text<br></br></br></doc>'
)
DOC = """
<!ELEMENT doc (title, p*, size*, br?)> <!ATTLIST doc n CDATA #REQUIRED>
<!ELEMENT title (#PCDATA)> <!ELEMENT p (#PCDATA | b)*> <!ELEMENT b (#PCDATA)>
<!ELEMENT size (#PCDATA)> <!ELEMENT br EMPTY> <!ELEMENT unused EMPTY>
"""
DOC_TYPES = '[types]\n"doc@n" = "int"\nsize = "int"'


@pytest.mark.parametrize("inherit", [(), ("n",)])
def test_a_drifted_document_can_be_rebuilt(bind, tmp_path, inherit):
    package = bind(DOC, DOC_TYPES, roots=["doc"])
    write(tmp_path, {"in.xml": DRIFTED})
    export(package, [tmp_path / "in.xml"], out := tmp_path / "out", inherit=inherit)
    (again,) = rebuilt(out, package).values()
    assert etree.canonicalize(again) == etree.canonicalize(DRIFTED)
    assert rows(out / "title", "text") == [("AC",), ("twin",)]
    assert rows(out / "size", "text") == [(12,), (None,), (None,)]


@needs_shared
@pytest.mark.parametrize("package", [hsreplay, triplea], ids=["hsreplay", "triplea"])
def test_real_files_can_be_rebuilt(package, tmp_path):
    folder = SHARED / "corpus" / package.__name__.rpartition(".")[2]
    files = sorted(folder.glob("*.xml"), key=lambda file: file.stat().st_size)[:24:2]
    export(package, files, tmp_path)
    documents = rebuilt(tmp_path, package)
    for file in files:
        again = documents[str(file.resolve())]
        assert quietly(package.loads, again) == quietly(package.load, file), file


def test_rows_follow_the_document_and_join(tmp_path):
    export(hsreplay, [SAMPLES / "replay.xml"], tmp_path)
    tree = lxml_tree((SAMPLES / "replay.xml").read_bytes())
    assert (
        duckdb.sql(f"""
        select c._row, c._position, c.tag, b.type
        from '{tmp_path}/TagChange/*.parquet' c join '{tmp_path}/Block/*.parquet' b
        on (c._file, c._parent) = (b._file, b._row) order by c._row
        """).fetchall()
        == [
            (list(tree.iter()).index(c), c.getparent().index(c), int(c.get("tag")), 7)
            for c in tree.iterfind(".//Block/TagChange")
        ]
    )


NOON = datetime(2024, 3, 9, 12)
TYPES = {
    "int": (
        {"v": "BIGINT"},
        {"+07": (7,), str(-(2**63)): (-(2**63),)},
        {str(2**63): (None,), "1_0": (None,), "9" * 5000: (None,)},
    ),
    "float": ({"v": "DOUBLE"}, {"1e-3": (0.001,)}, {"nan": (None,)}),
    "Decimal": (
        {"v": "DECIMAL(38,12)"},
        {"1.50": (Decimal("1.5"),), "9" * 26: (Decimal("9" * 26),)},
        {"0.3333333333333": (Decimal("0.333333333333"),), "1e999999": (None,)},
    ),
    "bool": ({"v": "BOOLEAN"}, {"TRUE": (True,), "false": (False,)}, {"2": (None,)}),
    "date": ({"v": "DATE"}, {"2024-03-09": (date(2024, 3, 9),)}, {"May": (None,)}),
    "datetime | time": (
        {"v": "TIMESTAMP", "v_time": "TIME", "v_offset": "INTEGER"},
        {
            "2024-03-09T12:00:00": (NOON, None, None),
            "2024-03-09T12:00:00Z": (NOON, None, 0),
            "2024-03-09T06:30:00-05:30": (NOON, None, -19800),
            "12:00:00.0000010": (None, time(12, 0, 0, 1), None),
            "12:00+01:00": (None, time(12), 3600),
        },
        {
            "12:00:00.0000001": (None, time(12), None),
            "0001-01-01T00:00:00+01:00": (None, None, None),
        },
    ),
    "int | str": (
        {"v": "BIGINT", "v_str": "VARCHAR"},
        {"4": (4, None), "Bob": (None, "Bob"), "": (None, "")},
        {str(2**70): (None, None)},
    ),
    "fractions.Fraction": ({"v": "VARCHAR"}, {"2/4": ("2/4",)}, {"half": (None,)}),
    "http.HTTPStatus": ({"v": "VARCHAR"}, {"404": ("404",)}, {"4": (None,)}),
}


@pytest.mark.parametrize("setting", TYPES)
def test_a_value_is_in_its_typed_columns_or_else_verbatim(exported, setting):
    columns, exact, inexact = TYPES[setting]
    out = exported(
        "<!ELEMENT r (a*)> <!ELEMENT a EMPTY> <!ATTLIST a v CDATA #IMPLIED>",
        "<r>" + "".join(f'<a v="{text}"/>' for text in exact | inexact) + "<a/></r>",
        f'[types]\n"a@v" = "{setting}"',
    )
    found = duckdb.sql(f"select columns('^v') from '{out}/a/*.parquet' order by _row")
    assert dict(zip(found.columns, map(str, found.types), strict=True)) == columns
    absent = (None,) * len(columns)
    assert found.fetchall() == [*exact.values(), *inexact.values(), absent]
    assert [kept for (kept,) in rows(out / "a", "_verbatim")] == [
        *[None] * len(exact),
        *[[("v", text)] for text in inexact],
        None,
    ]


def test_lists_enumerations_and_defaults(exported):
    out = exported(
        """<!ELEMENT r (a*)> <!ELEMENT a EMPTY>
        <!ATTLIST a words NMTOKENS "x y" ids NMTOKENS #IMPLIED size (s | m) "m">""",
        '<r><a/><a words=" z " ids="1 b 3" size="s"/><a ids="" size="xl"/></r>',
        '[types]\n"a@ids" = "int | str"',
    )
    assert rows(out / "a", "words", "ids", "ids_str", "size", "_verbatim") == [
        (["x", "y"], None, None, "m", None),
        (["z"], [1, None, 3], [None, "b", None], "s", None),
        (["x", "y"], [], [], None, [("size", "xl")]),
    ]


def test_other_spellings_and_empty_values_follow_the_settings(exported):
    out = exported(
        '<!ELEMENT r (a*)> <!ELEMENT a EMPTY> <!ATTLIST a new CDATA "none">',
        '<R><b old="1"/><A new="2" old="3"/><a new=""/></R>',
        'ignore-element-case = true\nempty-is-absent = true\n[spellings]\nb = "a"\nold = "new"',
    )
    assert rows(out / "a", "new", "_extra", "_parent_element") == [
        ("1", None, "r"),
        ("2", [("old", "3")], "r"),
        ("none", None, "r"),
    ]


def test_a_prefix_is_the_dtds(exported):
    out = exported(
        """<!ELEMENT r (m:a)> <!ATTLIST r xmlns:m CDATA #FIXED "urn:m">
        <!ELEMENT m:a EMPTY>""",
        '<r><x:a xmlns:x="urn:m" xmlns:y="urn:y"/></r>',
    )
    assert rows(out / "m+a", "_extra") == [([("xmlns:y", "urn:y")],)]


def test_column_names_never_clash(exported):
    names = ["_file", "_ROW", "file", "v", "v_str", "V"]
    declared = " ".join(f"{name} CDATA #IMPLIED" for name in names)
    given = " ".join(f'{name}="is {name}"' for name in names)
    out = exported(
        f"<!ELEMENT a EMPTY> <!ATTLIST a {declared}>",
        f"<a {given}/>",
        '[types]\n"a@v" = "int | str"',
    )
    found = duckdb.sql(f"from '{out}/a/*.parquet'")
    assert found.columns == pq.read_table(out / "a").column_names
    row = dict(zip(found.columns, found.fetchall()[0], strict=True))
    assert (row["_row"], row["v_str"], row["v_str_2"]) == (0, "is v_str", "is v")
    assert {f"is {name}" for name in names} <= set(row.values())


def test_awkward_names_get_folders_that_every_file_system_takes(exported):
    names = ["m:x", "item", "Item", "_x", "aux", "end.", "größe"]
    out = exported(
        f"<!ELEMENT r ({' | '.join(names)})*>"
        + "".join(f"<!ELEMENT {name} EMPTY>" for name in names),
        "<r>" + "".join(f"<{name}/>" for name in names) + "</r>",
    )
    found = [folders(out)[name] for name in names]
    assert found == ["m+x", "item", "Item~2", "_x", "aux~", "end.~", "größe"]
    for position, folder in enumerate(found):
        assert rows(out / folder, "_position") == [(position,)]
        query = f"select _position from '{out / folder}/*.parquet'"
        assert duckdb.sql(query).fetchall() == [(position,)]


def test_the_schema_does_not_depend_on_the_files(tmp_path):
    write(tmp_path, {"bare.xml": '<HSReplay version="1" odd="1"><odd/></HSReplay>'})
    export(hsreplay, [tmp_path / "bare.xml"], bare := tmp_path / "bare")
    export(hsreplay, [SAMPLES / "replay.xml"], full := tmp_path / "full")
    assert set(folders(bare)) == {
        *hsreplay.__dtdbind__.binding.infos,
        "@text",
        "@undeclared",
    }
    for folder in folders(bare).values():
        first, *others = map(
            pq.read_schema, [*(bare / folder).iterdir(), *(full / folder).iterdir()]
        )
        assert all(first.equals(other, check_metadata=True) for other in others)
        assert first.metadata[b"dtdbind.format"] == b"2"
    assert duckdb.sql(f"select tag from '{bare}/Tag/*.parquet'").fetchall() == []


NESTED = """
<!ELEMENT r (a*)> <!ELEMENT a (a | b)*> <!ELEMENT b (#PCDATA)>
<!ATTLIST a ts CDATA #IMPLIED> <!ATTLIST r xml:lang CDATA "en">
"""


def test_an_attribute_comes_from_the_nearest_ancestor(exported):
    out = exported(
        NESTED,
        '<r><a ts="1"><a ts="2"><b/></a><a><odd><b xml:lang="de"/></odd></a></a><a/></r>',
        '[types]\n"a@ts" = "int"',
        inherit=["xml:lang", "ts", "ts"],
    )
    assert rows(out / "a", "ts", "ts_from") == [
        (1, None),
        (2, None),
        (1, 1),
        (None, None),
    ]
    assert rows(out / "b", "ts", "ts_from", "xml_lang") == [(2, 2, "en"), (1, 1, "de")]
    assert rows(out / "@undeclared", "_element", "ts") == [("odd", 1)]


def test_inheriting_an_unknown_attribute_is_an_error(exported, tmp_path):
    with pytest.raises(DtdbindError, match='attribute "tss"; did you mean "ts"'):
        exported(NESTED, "<r/>", inherit=["tss"])
    assert not (tmp_path / "out").exists()


def test_memory_does_not_grow_with_a_file(bind, tmp_path, monkeypatch):
    monkeypatch.setattr("dtdbind.tools.export.parts._BUFFER_BYTES", 2**16)
    package, peaks = bind(NESTED), []
    record = f"<b>{'some more text' * 7}</b>"  # 5,000 of them make several pieces
    for count in (1, 5_000, 50_000):
        write(tmp_path, {"in.xml": f"<r><a>{record * count}</a></r>"})
        out = tmp_path / str(count)
        peaks.append(peak_memory(export, package, [tmp_path / "in.xml"], out))
        assert rows(out / "b", "_position") == [(n,) for n in range(count)]
    assert peaks[2] < 2 * peaks[1]


PROSE = """<!ELEMENT p (#PCDATA | p | b | list | any)*> <!ELEMENT b (#PCDATA)>
<!ELEMENT list (b*)> <!ELEMENT any ANY> <!ATTLIST any text CDATA #IMPLIED>"""


def test_mixed_content_has_its_whole_text(exported):
    document = (
        "<p>a <b>b<i>c</i>d</b><p>e&#13;\n<list><b>\U0001f600</b></list><p/></p>"
        '<odd>f<any text="own">g<![CDATA[<h>]]></any></odd><!-- no --> i</p>'
    )
    out, tree = exported(PROSE, document, roots=["p"]), lxml_tree(document.encode())
    assert pq.read_table(out / "p")["text"].to_pylist() == [
        p.xpath("string()") for p in tree.iter("p")
    ]
    assert rows(out / "any", "text", "text_2") == [("own", "g<h>")]


def test_a_text_over_the_limit_is_null_and_those_inside_it_are_not(
    exported, monkeypatch
):
    monkeypatch.setattr("dtdbind.tools.export.rows.MAX_CHARACTERS", 12)
    inner = [f"{n}-" * (n % 5) for n in range(30)]
    nest = "<p><p><p>nested</p></p></p>"
    flat = "".join(f"x<p>{text[:2]}<b>{text[2:]}</b></p>" for text in inner)
    out = exported(PROSE, f"<p>{flat}{nest}</p>", roots=["p"])
    assert [text for (text,) in rows(out / "p", "text")] == [
        None,
        *inner,
        None,
        "nested",
        "nested",
    ]


def test_memory_does_not_grow_with_a_mixed_root(bind, tmp_path, monkeypatch):
    monkeypatch.setattr("dtdbind.tools.export.parts._BUFFER_BYTES", 2**16)
    monkeypatch.setattr("dtdbind.tools.export.rows.MAX_CHARACTERS", 10_000)
    package, peaks = bind(PROSE, roots=["p"]), []
    for count in (1, 1_000, 10_000):
        write(
            tmp_path, {"in.xml": f"<p>{('<p>' + 'word ' * 100 + '</p>') * count}</p>"}
        )
        out = tmp_path / str(count)
        peaks.append(peak_memory(export, package, [tmp_path / "in.xml"], out))
    assert peaks[2] < 2 * peaks[1]


def test_documents_end_to_end_are_numbered_through_the_file(exported):
    one = '<?xml version="1.0"?>\n<!DOCTYPE r [<!ENTITY e "{}">]>\n<r{}><a><b>&e;</b></a></r>\n'.format
    out = exported(
        NESTED, one("first", ' xml:lang="de"') + one("second", ""), inherit=["xml:lang"]
    )
    assert rows(out / "r", "_row", "_parent", "_position") == [
        (0, None, 0),
        (3, None, 1),
    ]
    assert rows(out / "b", "_parent", "text", "xml_lang") == [
        (1, "first", "de"),
        (4, "second", "en"),
    ]


def test_a_value_with_an_entity_that_nothing_declares_is_damaged(exported):
    document = '<!DOCTYPE p SYSTEM "p.dtd"><p odd="&a;">&b; <b>x&c;</b><b>y</b><any text="&d;"/></p>'
    out = exported(PROSE, document, roots=["p"])
    assert rows(out / "b", "text", "_verbatim") == [
        (None, [("#text", "x&c;")]),
        ("y", None),
    ]
    assert rows(out / "any", "text", "_verbatim") == [(None, [("text", "&d;")])]
    assert rows(out / "p", "text", "_extra") == [("&b; x&c;y", [("odd", "&a;")])]
    assert rows(out / "@text", "text") == [("&b; ",)]
