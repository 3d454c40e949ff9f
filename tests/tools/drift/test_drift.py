"""`dtdbind drift`: its report, and what it writes."""

import gzip
import json
import tomllib

import pytest

from dtdbind.binding.project import Job
from dtdbind.tools.drift import results_of
from dtdbind.tools.drift.extension import schema_with
from dtdbind.tools.drift.survey import DtdFiles, survey_file, survey_files
from dtdbind.workers.parallel import Workers
from support import DTDS, SHARED, generate, needs_shared, peak_memory, run, write

SHOP = """
<!ELEMENT shop (name, item+)>
<!ELEMENT name (#PCDATA)>
<!ELEMENT item EMPTY>
<!ATTLIST item price CDATA #REQUIRED>
"""
FILES = {
    "shop.dtd": SHOP,
    "in/a.xml": '<shop><name/>\n<item price="1" new="x"/><item new="y"/></shop>',
    "in/b.xml.gz": gzip.compress(b'<shop><name/><item price="2" new="z"/></shop>'),
    "in/c.xml": '<shop><name/><item price="3"/></shop>',
}
WRITE = ("--write-extension", "e.dtd", "--write-settings", "s.toml")


@pytest.fixture
def drift(tmp_path):
    write(tmp_path, FILES)
    return lambda *arguments: run(
        "drift", "--dtd", "shop.dtd", *arguments, cwd=tmp_path
    )


@pytest.fixture
def learn(tmp_path):
    """The results for a DTD and documents, and the schema under the new extension."""

    def learn(dtd, *documents, extension=None, extend=True):
        files = {f"{at}.xml": text for at, text in enumerate(documents)}
        write(tmp_path, {"s.dtd": dtd, "old.dtd": extension or "", **files})
        dtd_files = DtdFiles(tmp_path / "s.dtd", extension and tmp_path / "old.dtd")
        paths = [tmp_path / name for name in files]
        survey, skipped = survey_files(paths, dtd_files, Workers(1))
        assert not skipped
        results = results_of(dtd_files, survey, extend=extend)
        return results, schema_with(dtd_files, results.extension)

    return learn


def types(results):
    return tomllib.loads(results.settings)["types"]


def test_each_departure_is_reported_once_and_the_most_frequent_first(drift):
    done = drift("in")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "times  files  example",
        "    3      2  in/a.xml:2:1: <item> has no attribute new",
        "    1      1  in/a.xml:2:26: <item> lacks the required attribute price",
    ]
    assert done.stderr == "3 files: 2 departures\n"


def test_valid_files_give_status_0(drift):
    done = drift("in/c.xml", *WRITE)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_malformed_file_is_reported_and_gives_no_evidence(drift, tmp_path):
    write(tmp_path, {"in/bad.xml": "<shop>\n<half>&what;</shop>"})
    done = drift("in", "--format", "json", *WRITE)
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert "in/bad.xml:2:15: mismatched tag" in done.stderr
    assert (report["files"], report["errors"]) == (4, [])
    assert [problem["file"] for problem in report["malformed"]] == ["in/bad.xml"]
    first = report["departures"][0]
    assert first.pop("example")["path"] == "/shop/item"
    assert first == {
        "cause": "undeclared attribute",
        "element": "item",
        "subject": "new",
        "times": 3,
        "files": 2,
    }
    assert "half" not in (tmp_path / "e.dtd").read_text()


def test_a_missing_file_gives_status_2_after_the_rest_are_read(drift):
    done = drift("gone.xml", "in")
    assert done.returncode == 2
    assert "gone.xml: cannot read the file" in done.stderr
    assert "has no attribute new" in done.stdout


def test_nothing_is_written_if_nothing_was_read(drift, tmp_path):
    assert drift("gone.xml", *WRITE).returncode == 2
    assert not (tmp_path / "e.dtd").exists()


def test_neither_jobs_nor_order_changes_the_results(drift, tmp_path):
    def outcome(*arguments):
        report = drift(*arguments, *WRITE).stdout
        return report, [(tmp_path / name).read_bytes() for name in ("e.dtd", "s.toml")]

    backwards = ("in/c.xml", "in/b.xml.gz", "in/a.xml")
    assert outcome("in", "--jobs", 1) == outcome(*backwards, "--jobs", 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--write-extension", "shop.dtd"], "is also an input"),
        (["--write-settings", "in/a.xml"], "is also an input"),
        (["--write-settings", "x", "--write-extension", "x"], "the other output"),
        (["--write-extension", "in"], "is a folder"),
        (["--extension", "mine.dtd", "--write-extension", "mine.dtd"], "by hand"),
    ],
)
def test_no_input_or_hand_written_file_is_replaced(drift, tmp_path, arguments, message):
    write(tmp_path, {"mine.dtd": "<!ELEMENT mine EMPTY>"})
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    done = drift("in", *arguments)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert before == {p: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()}


def test_an_extension_grows_in_place_until_it_is_edited(drift, tmp_path):
    write(tmp_path, {"later.xml": "<shop><name/></shop>"})
    again = ("later.xml", "--extension", "e.dtd", "--write-extension", "e.dtd")
    drift("in", *WRITE)
    assert drift(*again).returncode == 1
    assert drift("in", "later.xml", "--extension", "e.dtd").returncode == 0
    with open(tmp_path / "e.dtd", "a") as file:
        file.write("<!-- mine -->")
    assert drift(*again).returncode == 2


def test_a_catalog_finds_modules_and_an_unexpected_root_is_named(drift, tmp_path):
    catalog = (
        '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">'
        '<system systemId="urn:shop" uri="real.dtd"/></catalog>'
    )
    dtd = '<!ENTITY % shop SYSTEM "urn:shop">%shop;'
    write(
        tmp_path, {"real.dtd": SHOP, "shop.dtd": dtd, "c.xml": catalog, "i": "<item/>"}
    )
    done = drift("i", "--catalog", "c.xml", *WRITE)
    assert done.stderr.endswith("--catalog c.xml --root item --out DIR\n")


@pytest.mark.parametrize(
    ("model", "words", "expected"),
    [
        ("(a, b, c)", ["ac"], "(a, b?, c)"),
        ("(a+)", [""], "(a*)"),
        ("(a, b?)", ["aab"], "(a+, b?)"),
        ("(a, b, c)", ["abxc"], "(a, b, x?, c)"),
        ("(a, b?, c)", ["axc", "abxc"], "(a, b?, x?, c)"),
        ("(a, c)", ["ayxc", "axxc"], "(a, y?, x*, c)"),
        ("(a, (b | c))", ["axb"], "(a, x?, (b | c))"),
        ("(a, (b | c))", ["abc"], "(a, b?, c?)"),
        ("(a | b)*", ["axb"], "(a | b | x)*"),
        ("(a | b)*", ["bax"], "((a | b)*, x?)"),
        ("(a, b*, c)", ["abxbc"], "(a, (b | x)*, c)"),
        ("(a, (b | c))*", ["axab"], "((a | x)+, (b | c))*"),
        ("(a, b)", ["abab"], "(a, b)+"),
        ("(a, b, c)", ["acb"], "(a, (b | c)+)"),
        ("(a, b)*", ["aba"], "(a, b?)*"),
        ("(a?, b?, c?)", ["axc"], "(a?, x?, b?, c?)"),
        ("(a*, b*)", ["abxb"], "(a*, (b | x)*)"),
        ("((a, b?) | b)", ["aab"], "(a*, b?)"),
        ("(a, ((b+, c*) | c+))", ["a"], "(a, ((b+, c*) | c+)?)"),
        ("(a, b, a)", ["abax"], "(a, b, a, x?)"),
        ("EMPTY", ["xy"], "(x?, y?)"),
        ("EMPTY", [" "], "(#PCDATA)"),
        ("(a, b)", ["a!b"], "(#PCDATA | a | b)*"),
        ("(#PCDATA)", ["!x"], "(#PCDATA | x)*"),
        (None, ["abb", "bc"], "(a?, b+, c?)"),
        (None, ["abac"], "((a | b)+, c)"),
        (None, ["!", ""], "(#PCDATA)"),
    ],
)
def test_a_model_is_relaxed_only_where_it_must_be(learn, model, words, expected):
    dtd = "".join(f"<!ELEMENT {name} EMPTY>" for name in "abc")
    documents = [
        "<r>{}</r>".format("".join(f"<{c}/>" if c.isalpha() else c for c in word))
        for word in words
    ]
    _, schema = learn(dtd + (f"<!ELEMENT r {model}>" if model else ""), *documents)
    assert str(schema.elements["r"].content) == expected


def holding(values):
    return "<r>{}</r>".format(
        "".join("<e/>" if v is None else f'<e a="{v}"/>' for v in values)
    )


def declaring(attribute):
    return f"<!ELEMENT r (e*)><!ELEMENT e EMPTY><!ATTLIST e a {attribute}>"


@pytest.mark.parametrize(
    ("declared", "values", "expected"),
    [
        ("NMTOKEN #REQUIRED", [None], "NMTOKEN #IMPLIED"),
        ('(x | y) "x"', ["z", " w "], '(x | y | w | z) "x"'),
        ('(x | y) "x"', ["z z"], 'CDATA "x"'),
        ("(x | y) #IMPLIED", range(100), "CDATA #IMPLIED"),
        ('NMTOKEN #FIXED "1"', ["2"], 'NMTOKEN "1"'),
        ('CDATA #FIXED "&lt;&quot;%"', ["2"], 'CDATA "&lt;&quot;%"'),
        ("NMTOKEN #REQUIRED", ["+"], "CDATA #REQUIRED"),
        ("ID #REQUIRED", ["x", "x"], "CDATA #REQUIRED"),
        ("IDREF #IMPLIED", ["x"], "CDATA #IMPLIED"),
        ("IDREFS #IMPLIED", ["x y"], "NMTOKENS #IMPLIED"),
    ],
)
def test_an_attribute_is_relaxed_only_as_far_as_it_must_be(
    learn, declared, values, expected
):
    _, schema = learn(declaring(declared), holding(values))
    assert schema.elements["e"].attributes["a"].declaration() == f"a {expected}"


def test_references_follow_an_id_that_is_relaxed(learn):
    dtd = (
        declaring("ID #IMPLIED") + "<!ATTLIST r one IDREF #IMPLIED all IDREFS #IMPLIED>"
    )
    for value, expected in (("x", ["IDREF", "IDREFS"]), ("1", ["CDATA", "NMTOKENS"])):
        results, schema = learn(dtd, holding([value]))
        assert [a.type for a in schema.elements["r"].attributes.values()] == expected
        assert types(results) == {}


def test_undeclared_entities_are_declared_and_lose_no_text(learn, bind):
    dtd = "<!ELEMENT r (#PCDATA)><!ATTLIST r a CDATA #IMPLIED>"
    text = '<r a="&eacute;">&nbsp;&mine;&LT;<!-- &no; --><![CDATA[&no;]]></r>'
    results, schema = learn(dtd, text)
    assert schema.entities.keys() == {"eacute", "nbsp", "mine", "LT"}
    package = bind(dtd, extension=results.extension)
    root = package.loads(f'<!DOCTYPE r SYSTEM "r.dtd">{text}', strict=True).root
    assert (root.a, root.text) == ("é", "\xa0&mine;<&no;")


def test_evidence_stays_a_comment_and_out_of_docstrings(learn):
    value = "--> &lt;!ELEMENT x ANY> &#10;--"
    results, schema = learn(
        declaring("NMTOKEN #IMPLIED"), holding([value, 1, 2]), "<n/>"
    )
    assert "1 time in 1 file" in results.extension
    assert {name: e.comment for name, e in schema.elements.items()} == dict.fromkeys(
        "ren", ""
    )
    assert types(results) == {}


def test_what_is_written_includes_the_earlier_extension(learn, tmp_path):
    write(tmp_path, {"more.mod": "<!-- A note. --><!ELEMENT note (#PCDATA)>"})
    dtd = '<!ENTITY % n "NMTOKEN">' + declaring("%n; #REQUIRED")
    old = """<!ENTITY % n "CDATA"> <!ENTITY % more SYSTEM "more.mod"> %more;
        <!NOTATION png SYSTEM "image/png"> <!ENTITY logo SYSTEM "l.png" NDATA png>
        <!ENTITY us "We &amp; Co"> <!ELEMENT r (note?, e*)>"""
    results, schema = learn(dtd, holding([None]), extension=old)
    assert "more.mod" not in results.extension
    assert "<!ATTLIST e a %n; #IMPLIED>" in results.extension
    assert schema.elements["e"].attributes["a"].type == "CDATA"
    assert str(schema.elements["r"].content) == "(note?, e*)"
    assert schema.elements["note"].comment == "A note."
    assert (schema.entities, schema.unparsed_entities) == (
        {"us": "We &amp; Co"},
        {"logo": "png"},
    )
    assert not schema.faults


@pytest.mark.parametrize(
    ("declared", "values", "expected"),
    [
        ("CDATA #IMPLIED", ["0", "-12", None], "int"),
        ("CDATA #IMPLIED", ["true", "false"], "bool"),
        ("CDATA #IMPLIED", ["2024-01-31"], "date"),
        (
            "CDATA #IMPLIED",
            ["2024-01-31T10:00:00+01:00", "10:00:00.123456"],
            "datetime | time",
        ),
        ("NMTOKENS #IMPLIED", ["1 2", "3"], "int"),
        ("(1 | 2) #IMPLIED", ["1"], "int"),
        ("(yes | no) #IMPLIED", ["no"], "bool"),
        *(
            ("CDATA #IMPLIED", ["1", odd], None)
            for odd in ("007", "+1", "-0", " 1", "", "1_0", "x", "true")
        ),
        ("CDATA #IMPLIED", ["true", "TRUE"], None),
        ("CDATA #IMPLIED", ["2024-01-31T10:00:00.1234567"], None),
        ('CDATA "auto"', ["1"], None),
        ('CDATA "01"', ["1"], None),
        ("(1 | auto) #IMPLIED", ["1"], None),
        ("(1 | auto) #IMPLIED", range(100), None),
        ("(yes | no) #IMPLIED", ["YES"], None),
        ("IDREF #IMPLIED", ["1"], None),
    ],
)
def test_a_type_is_proposed_only_if_it_changes_nothing(
    learn, declared, values, expected
):
    results, _ = learn(declaring(declared), holding(values))
    assert types(results).get("e@a") == expected


def test_a_near_miss_is_shown_commented_out(learn):
    results, _ = learn(declaring("CDATA #IMPLIED"), holding(["1", "007"]))
    line = '# "e@a" = "int"  # seen 2 times in 1 file, but "007" would become "7"'
    assert line in results.settings.splitlines()


def test_settings_without_an_extension_suit_the_dtd_as_it_is(learn, bind):
    text = '<shop><name>12</name><item price="1" new="2"/><size>3</size></shop>'
    assert types(learn(SHOP, text)[0]).keys() == {
        "name",
        "size",
        "item@price",
        "item@new",
    }
    results, _ = learn(SHOP, text, extend=False)
    assert (types(results), results.types_left_out) == (
        {"name": "int", "item@price": "int"},
        2,
    )
    shop = bind(SHOP, results.settings).loads(
        FILES["in/c.xml"].replace("<name/>", "<name>5</name>")
    )
    assert (shop.root.name.text, shop.root.items[0].price) == (5, 3)


def test_memory_does_not_grow_with_a_file(tmp_path):
    write(tmp_path, {"s.dtd": declaring("(x) #IMPLIED")})
    grammar = DtdFiles(tmp_path / "s.dtd").schema.grammar()

    def peak(count):
        write(tmp_path, {"big.xml": holding(f"{n:0120}" for n in range(count))})

        def survey():
            (departure,) = survey_file(
                grammar, tmp_path / "big.xml"
            ).departures.values()
            assert departure.count.times == count

        return peak_memory(survey)

    assert peak(27_000) < 1.5 * peak(9_000)


@needs_shared
@pytest.mark.parametrize(
    ("dtd", "corpus"), [("game", "triplea"), ("hsreplay", "hsreplay")]
)
def test_two_commands_give_bindings_for_the_whole_corpus(tmp_path, dtd, corpus):
    dtd, corpus = DTDS / f"{dtd}.dtd", SHARED / "corpus" / corpus
    assert run("drift", "--dtd", dtd, corpus, *WRITE, cwd=tmp_path).returncode == 1
    learnt = {"extension": tmp_path / "e.dtd", "settings": tmp_path / "s.toml"}
    package = generate(
        Job(dtd=dtd, **learnt, out=tmp_path / "pkg", tests=tmp_path / "tests")
    )
    done = run("validate", "--bindings", "pkg", corpus, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    root = package.load(min(corpus.iterdir()), strict=True)
    kind, field = (
        (package.Cost, "quantity") if dtd.stem == "game" else (package.Tag, "value")
    )
    assert {type(getattr(element, field)) for element in root.iter(kind)} == {int}


def test_an_entity_at_a_url_is_no_sign_of_text(learn):
    head = '<!DOCTYPE shop [<!ENTITY more SYSTEM "https://example.org/more.xml">]>'
    _, schema = learn(SHOP, f'{head}<shop><name/><item price="1"/> &more; </shop>')
    assert str(schema.grammar().elements["shop"].content) == "(name, item+)"
