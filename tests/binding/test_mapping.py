"""From a DTD and its settings to names and types."""

import inspect
import sys
from datetime import date, datetime
from decimal import Decimal

import pytest

from dtdbind.binding import names
from dtdbind.binding.project import Inputs
from dtdbind.errors import DtdbindError
from dtdbind.pipeline import binding_of
from support import is_formatted, quietly, run, write


def empty(*elements):
    return "".join(f"<!ELEMENT {name} EMPTY>" for name in elements)


def planned(folder, dtd, settings=""):
    write(folder, {"a.dtd": dtd, "a.toml": settings})
    return binding_of(Inputs(dtd=folder / "a.dtd", settings=folder / "a.toml"))


def assert_verifies(folder, *options):
    done = run(
        "verify", "schema.dtd", "--out", "pkg", "--tests", "tests", *options, cwd=folder
    )
    assert done.returncode == 0, done.stdout
    assert is_formatted(folder / "pkg", folder / "tests")


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        ("(a, b?, c*, d+)", "a: A; b: B | None; cs: list[C]; ds: list[D]"),
        ("(a* | b*)", "as_: list[A]; bs: list[B]"),
        ("(a, b)?", "a: A | None; b: B | None"),
        ("((a, b) | c)", "a: A | None; b: B | None; c: C | None"),
        ("((b, c) | (a, c))", "b: B | None; a: A | None; c: C"),
        ("(a, a?)", "as_: list[A]"),
        ("(a, b)*", "children: list[A | B]"),
        ("(a, b, a, c)", "items: list[A | B]; c: C"),
        (
            "((a | b)+, (c | d)*)",
            "a_or_b_items: list[A | B]; c_or_d_items: list[C | D]",
        ),
        ("(a | b | c | d)*", "children: list[RChild]"),
        ("(#PCDATA | a)*", "children: list[str | A]"),
        ("ANY", "children: list[str | Element]"),
        ("(a, ghost?)", "a: A"),
    ],
)
def test_a_content_model_gives_these_fields(model, fields, tmp_path):
    binding = planned(tmp_path, f"<!ELEMENT r {model}>{empty(*'abcd')}")
    assert (
        "; ".join(f"{f.name}: {f.type}" for f in binding.classes["r"].children)
        == fields
    )


@pytest.mark.parametrize(
    ("xml", "cls", "field", "many"),
    [
        ("playerID", "PlayerID", "player_id", "player_ids"),
        ("HSReplay", "HSReplay", "hs_replay", "hs_replays"),
        ("userIDs", "UserIDs", "user_ids", "user_ids"),
        (
            "remove-connection",
            "RemoveConnection",
            "remove_connection",
            "remove_connections",
        ),
        ("mml:math", "MmlMath", "mml_math", "mml_maths"),
        ("territory", "Territory", "territory", "territories"),
        ("key", "Key", "key", "keys"),
        ("class", "Class", "class_", "classes"),
        ("None", "None_", "none", "nones"),
        ("extra", "Extra", "extra_", "extras"),
        ("document", "DocumentElement", "document", "documents"),
        ("_1", "N1", "n_1", "n_1s"),
        ("река", "Река", "река", "река"),
    ],
)
def test_an_xml_name_gives_these_python_names(xml, cls, field, many):
    assert (
        names.class_name(xml),
        names.field_name(xml),
        names.field_name(xml, many=True),
    ) == (cls, field, many)


def test_in_a_clash_the_first_and_the_child_keep_the_name_unless_pinned(tmp_path):
    dtd = f"<!ELEMENT r (a-b, aB, a-b2, v)><!ATTLIST r v CDATA #IMPLIED>{empty('a-b', 'aB', 'a-b2', 'v')}"
    binding = planned(tmp_path, dtd)
    assert [cls.name for cls in binding.classes.values()] == [
        "R",
        "AB",
        "AB3",
        "AB2",
        "V",
    ]
    assert [f.name for f in binding.classes["r"].children] == [
        "a_b",
        "a_b_2",
        "a_b2",
        "v",
    ]
    assert binding.classes["r"].attributes[0].name == "v_attribute"
    binding = planned(
        tmp_path, dtd, '[names]\naB = "AB"\n"r@v" = "version"\n"r/a-b" = "first"'
    )
    assert binding.classes["aB"].name == "AB"
    assert [f.name for f in binding.classes["r"].children] == [
        "first",
        "a_b",
        "a_b2",
        "v",
    ]


def test_names_that_the_generated_code_needs_may_be_taken(bind, tmp_path):
    taken = [
        "Literal",
        "View",
        "Ordered",
        "ClassVar",
        "TypeAlias",
        "Decimal",
        "other",
        "model",
        "山",
        "ValueError",
    ]
    fields = [
        "list",
        "str",
        "int",
        "bool",
        "date",
        "empty",
        "fresh",
        "element",
        "custom",
        "values",
        "tag",
        "text",
        "self",
        "mro",
        "a",
        "b",
    ]
    attributes = " ".join(f'{name} (x|y) "x"' for name in fields)
    package = bind(
        f"<!ELEMENT r (({'|'.join(taken[:5])})*, {', '.join(f'{name}*' for name in taken[5:])})>"
        f'<!ATTLIST r {attributes} n CDATA "1.5" d CDATA "2020-01-02" t NMTOKENS "1 2" f (true|false) "true">'
        f"{empty(*taken)}",
        '[types]\n"r@n" = "Decimal"\n"r@d" = "date"\n"r@t" = "int"',
    )
    root = package.R(self="y")
    assert (root.n, root.d, root.t, root.f) == (
        Decimal("1.5"),
        date(2020, 1, 2),
        [1, 2],
        True,
    )
    assert package.loads('<r self="y"/>').root == root
    assert_verifies(tmp_path)


def test_nothing_in_a_dtd_becomes_code(bind, tmp_path):
    attack = '"""\nraise SystemExit(3) # {{ 1/0 }} \\N \u2028 \\'
    package = bind(
        f"<!--{attack}\nv: {attack}--><!ELEMENT r EMPTY><!ATTLIST r v CDATA '{attack}'><!ENTITY e '{attack}'>"
    )
    assert package.R().v == attack.replace("\n", " ")
    assert "raise SystemExit(3)" in package.R.__doc__
    assert_verifies(tmp_path)


def test_comments_document_the_class_and_its_fields(bind):
    package = bind(
        "<!-- ==== Part one ==== -->\n<!--\n ! A door.\n ! key: Opens it,\n !   mostly.\n-->\n"
        "<!ELEMENT door EMPTY>\n<!ATTLIST door key CDATA #IMPLIED>\n<!ELEMENT wall EMPTY> <!-- Solid. -->"
    )
    assert inspect.getdoc(package.Door) == "`<door>`: EMPTY\n\nA door."
    assert '= None\n    """Opens it, mostly."""' in inspect.getsource(package.model)
    assert inspect.getdoc(package.Wall).endswith("Solid.")


def test_what_an_entity_names_is_written_once(bind):
    package = bind(
        '<!ENTITY % yes-no "(yes | no)"><!ENTITY % common "id ID #IMPLIED hidden %yes-no; #IMPLIED">'
        '<!ENTITY % inline "b | i"><!ELEMENT p (#PCDATA | %inline;)*><!ATTLIST p %common;>'
        "<!ELEMENT b (#PCDATA | %inline;)*><!ATTLIST b %common;>"
        "<!ELEMENT i EMPTY><!ATTLIST i id CDATA #IMPLIED hidden %yes-no; #IMPLIED>"
    )
    source = inspect.getsource(package.model)
    assert (
        source.count("Ordered[str | Inline]"),
        source.count("hidden: YesNo | None"),
    ) == (2, 2)
    assert package.Inline == package.B | package.I
    assert [
        issubclass(cls, package.Common) for cls in (package.P, package.B, package.I)
    ] == [True, True, False]
    assert not hasattr(package.P(id="x"), "__dict__")


def test_an_attributes_setting_beats_its_entitys_even_through_other_entities(tmp_path):
    dtd = (
        '<!ENTITY % n "CDATA"><!ENTITY % length "%n;"><!ENTITY % size "w %length; #REQUIRED h %n; #REQUIRED">'
        '<!ENTITY % amount "(#PCDATA)"><!ELEMENT r %amount;><!ATTLIST r %size; plain CDATA #REQUIRED>'
    )
    cls = planned(
        tmp_path,
        dtd,
        '[types]\n"%n;" = "int"\n"r@h" = "str | float"\n"%amount;" = "Decimal"',
    ).classes["r"]
    assert [field.type for field in (*cls.attributes, cls.text)] == [
        "int",
        "float | str",
        "str",
        "Decimal",
    ]


def test_every_kind_of_type_reads_and_writes(bind, tmp_path, monkeypatch):
    write(
        tmp_path,
        {"units.py": "import enum\n\n\nclass Suit(enum.IntEnum):\n    HEARTS = 2\n"},
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "units", raising=False)
    types = {"f": "float", "w": "date | datetime", "y": "bool", "s": "units.Suit"}
    settings = "[types]\n" + "".join(
        f'"r@{name}" = "{kind}"\n' for name, kind in types.items()
    )
    package = bind(
        '<!ELEMENT r EMPTY><!ATTLIST r f CDATA #REQUIRED w CDATA #REQUIRED y (yes|no) "no" s CDATA "2" '
        "q CDATA #REQUIRED>",
        settings + '"r@q" = { type = "ipaddress.IPv4Address", example = "127.0.0.1" }',
    )
    text = '<r f="1e-07" w="2020-01-02T03:04:00" y="yes" q="127.0.0.2"/>'
    root = package.loads(text, strict=True).root
    assert (root.f, root.w, root.y, root.s.name) == (
        1e-7,
        datetime(2020, 1, 2, 3, 4),
        True,
        "HEARTS",
    )
    assert (root.q.is_loopback, root.to_xml()) == (True, text)
    assert (
        len(quietly(package.loads, '<r f="nan" w="2020" s="3" q="x"/>').validate()) == 4
    )
    assert_verifies(tmp_path)


def test_an_extension_adds_and_replaces_and_may_use_or_redefine_entities(bind):
    package = bind(
        '<!ENTITY % kids "a"><!ENTITY % n "CDATA"><!ELEMENT r (%kids;)*><!ELEMENT a EMPTY>'
        '<!ATTLIST a x CDATA #REQUIRED y CDATA "1">',
        '[types]\n"%n;" = "int"',
        '<!ENTITY % kids "%kids; | b"><!ELEMENT b EMPTY><!ELEMENT a (#PCDATA)><!ATTLIST a x %n; #IMPLIED>',
    )
    root = package.loads('<r><b/><a x="5">t</a><a/></r>', strict=True).root
    assert root.children == [package.B(), package.A(x=5, y="1", text="t"), package.A()]


def test_open_attributes_are_kept_and_not_reported(bind):
    package = bind("<!ELEMENT r EMPTY>", 'open-attributes = ["*@data-*"]')
    document = package.loads('<r data-a="1" other="2"/>')
    assert document.root.extra.attributes == {"data-a": "1", "other": "2"}
    assert [problem.message for problem in document.validate()] == [
        "<r> has no attribute other"
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            '\n[types]\n"r@nam" = "int"',
            'a.toml:3: "r@nam" matches no .*did you mean "r@name"',
        ),
        ('[types]\n"%unused;" = "int"', "matches no"),
        ('[types]\n"r@name" = "integer"', "a.toml:2: unknown type"),
        (
            '[types]\n"r@size" = "int"',
            'the default of <r> size: expected an integer, found "big"',
        ),
        ('[types]\n"r@name" = "os.system(1)"', "unknown type"),
        ("[type]", 'unknown setting "type"; did you mean "types"'),
        ("keys = 3", "must be a list"),
        ('keys = ["r@id"]', "matches no attribute"),
        ('[references]\n"r@name" = "r"', "<r> has no key"),
        (
            '[references]\n"r@name" = { to = "r", except = "(" }',
            "not a regular expression",
        ),
        ('[spellings]\nold = "new"', "matches no element or attribute"),
        ('[spellings]\n"r@old" = "name"', "a.toml:2: .* goes by its name alone"),
        ('[names]\nr = "Element"', "is taken"),
        ('[names]\n"r@name" = "class"', "cannot be a public Python name"),
        ('open-attributes = ["x@*"]', "matches no element"),
        ("\nkeys = [", "a.toml:2: not valid TOML"),
    ],
)
def test_a_wrong_setting_is_an_error_at_its_line(settings, message, tmp_path):
    dtd = '<!ENTITY % unused "CDATA"><!ELEMENT r EMPTY><!ATTLIST r name CDATA #IMPLIED size CDATA "big">'
    with pytest.raises(DtdbindError, match=message):
        planned(tmp_path, dtd, settings)


NAMESPACED = """
<!ELEMENT feed (m:clip*)>
<!ATTLIST feed xmlns CDATA #FIXED "urn:feed" xmlns:m CDATA #FIXED "urn:media">
<!ELEMENT m:clip EMPTY>
<!ATTLIST m:clip m:src CDATA #IMPLIED>
"""


def test_a_document_may_bind_a_namespace_to_another_prefix(bind):
    package = bind(NAMESPACED)
    text = '<f:feed xmlns:f="urn:feed" xmlns:v="urn:media"><v:clip v:src="a"/><v:clip/></f:feed>'
    document = package.loads(text, strict=True)
    assert document.root == package.Feed(
        m_clips=[package.MClip(m_src="a"), package.MClip()]
    )
    for clip, name in zip(
        [*document.root.m_clips, new := package.MClip()], "xyz", strict=True
    ):
        clip.m_src = name
    document.root.m_clips.append(new)
    clips = '<v:clip v:src="x"/><v:clip v:src="y"/><v:clip v:src="z"/></f:feed>'
    assert document.to_bytes().decode().endswith(f'"urn:media">{clips}')


def test_new_xml_gets_the_namespace_declarations_that_it_needs(bind):
    package = bind(NAMESPACED)
    clip = package.MClip()
    assert clip.to_xml() == '<m:clip xmlns:m="urn:media"/>'
    assert package.MClip.from_xml(clip.to_xml()) == clip
    new = package.Document(package.Feed(m_clips=[clip])).to_bytes()
    assert new.endswith(
        b'<feed xmlns="urn:feed" xmlns:m="urn:media">\n  <m:clip/>\n</feed>\n'
    )
    loaded = package.loads('<feed xmlns="urn:feed"/>')
    loaded.root.m_clips.append(clip)
    assert b'<m:clip xmlns:m="urn:media"/>' in loaded.to_bytes()


def test_a_default_namespace_inside_a_foreign_one_is_kept(bind):
    text = '<feed xmlns="urn:feed" xmlns:m="urn:media"><x xmlns="urn:x"><y xmlns="urn:feed"/></x></feed>'
    assert quietly(bind(NAMESPACED).loads, text).root.to_xml() == text


def test_prefixes_for_which_the_dtd_gives_no_namespace(bind, tmp_path):
    package = bind(
        "<!ELEMENT r (o:x?)><!ELEMENT o:x EMPTY><!ATTLIST r xlink:href CDATA #IMPLIED o:y CDATA #IMPLIED>"
    )
    assert (
        package.R(xlink_href="a").to_xml()
        == '<r xlink:href="a" xmlns:xlink="http://www.w3.org/1999/xlink"/>'
    )
    assert_verifies(tmp_path)
