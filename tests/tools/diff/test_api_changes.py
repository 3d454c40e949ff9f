"""What `diff` says about the code that uses a binding."""

import pytest

from dtdbind.binding.project import Inputs
from dtdbind.errors import DtdbindError
from dtdbind.tools.diff import compare
from support import write

LEAVES = "".join(f"<!ELEMENT {name} EMPTY>" for name in "abcde")


@pytest.fixture
def diff(tmp_path):
    def comparison(old, new, settings="", roots=("r",), old_settings=None):
        files = {"old.dtd": old, "new.dtd": new, "new.toml": settings}
        write(tmp_path, files | {"old.toml": old_settings or ""})
        first = "new.toml" if old_settings is None else "old.toml"
        return compare(
            *(
                Inputs(dtd=tmp_path / dtd, settings=tmp_path / toml, roots=roots)
                for dtd, toml in (("old.dtd", first), ("new.dtd", "new.toml"))
            )
        )

    return comparison


def breaks(comparison):
    return [
        f"{effect.name}: {effect.message}"
        for change in comparison.changes
        for effect in change.effects
        if effect.scope == "code" and effect.verdict == "breaks"
    ]


def assert_breaks(comparison, *starts):
    found = breaks(comparison)
    assert len(found) == len(starts), found
    assert all(map(str.startswith, found, starts)), found


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("(a)", "(a, b?)", []),
        ("(a)", "(a, b*)", []),
        ("(a+)", "(a*)", []),
        ("EMPTY", "(#PCDATA)", []),
        ("(a)", "(a, b)", ["R.b: added, as B; the constructor requires it"]),
        ("(a, b?)", "(a)", ["R.b: removed"]),
        ("(a)", "(a?)", ["R.a: retyped from A to A | None"]),
        ("(a?)", "(a)", ["R.a: retyped", "R.a: the constructor now requires it"]),
        ("(b?)", "(b*)", ["R.b: renamed to bs", "R.b: retyped from B | None to list"]),
        ("(a|b)*", "(a|b|c)*", ["R.children: gains C, so an exhaustive match needs"]),
        ("(a|b|c)*", "(a|b)*", ["R.children: no longer takes C", "R.cs: removed"]),
        ("(a|b)*", "(c?, (a|b)*)", ["R.children: renamed to items"]),
        ("(a|b)*", "(#PCDATA|a|b)*", ["R.children: gains str", "R.as_: r", "R.bs: r"]),
        ("(b*)", "(b|c)*", ["R.bs: now a view"]),
        ("(a?)", "(a|b)?", []),
        ("(a?)", "(a|b)", ["R.a_or_b: added, as A | B; the constructor requires it"]),
        (
            "(a?, b?)",
            "(a|b)?",
            [
                "R.a_or_b: added, as A | B | None; the constructor now takes only one of a, b"
            ],
        ),
        (
            "(a|b)?",
            "(a|b)",
            ["R.a_or_b: retyped", "R.a_or_b: the constructor now requires it"],
        ),
        ("(a|b)", "(c|a|b)", ["R.a_or_b: renamed to c_or_a_or_b", "R.a_or_b: gains C"]),
        ("(a|b)", "(a?, b?)", ["R.a_or_b: removed"]),
        ("(b|c)*", "(b*, c*)", ["R.children: removed"]),
        ("(#PCDATA)", "(#PCDATA|a)*", ["R.text: removed"]),
        ("(#PCDATA|a)*", "ANY", ["R.children: retyped from list[str | A] to list[str"]),
        ("(a|b|c|d)*", "(a|b|c|d|e)*", ["R.children: gains E", "RChild: gains E"]),
        (
            "((a|b)*, (c|d)*)",
            "((c|d)*, (b|a)*)",
            ["R.a_or_b_items: renamed to b_or_a_items"],
        ),
    ],
)
def test_a_content_change_names_the_fields(diff, old, new, expected):
    old, new = (f"<!ELEMENT r {model}>{LEAVES}" for model in (old, new))
    assert_breaks(diff(old, new), *expected)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "v CDATA #IMPLIED", []),
        ("", 'v (x|y) "x"', []),
        ("v CDATA #REQUIRED", 'v CDATA "x"', []),
        ("v NMTOKEN #IMPLIED", "v CDATA #IMPLIED", []),
        ("", "v CDATA #REQUIRED", ["R.v: added, as str; the constructor requires"]),
        ('v CDATA "x"', "v CDATA #REQUIRED", ["R.v: the constructor now requires"]),
        ("v CDATA #REQUIRED", "v CDATA #IMPLIED", ["R.v: retyped from str to str | N"]),
        ('v CDATA "x"', 'v CDATA "y"', ['R.v: defaults to "y", not "x"']),
        ('v NMTOKEN "x"', 'v NMTOKENS "x"', ["R.v: retyped from str to list[str]"]),
        ('v (x|y) "x"', 'v (x|y|z) "x"', ['R.v: gains "z"', 'RV: gains "z"']),
        ('v (x|y) "x"', 'v CDATA "x"', ["R.v: retyped", "RV: type alias removed"]),
        (
            'v (true|false) "true"',
            'v (true|false|x) "true"',
            ["R.v: retyped from bool"],
        ),
        ("v ID #REQUIRED", "v CDATA #REQUIRED", ["R.v: no longer a key"]),
        ("v IDREF #IMPLIED", "v CDATA #IMPLIED", ["R.v: no longer a reference"]),
        (
            "myName CDATA #IMPLIED",
            "my-name CDATA #IMPLIED myName CDATA #IMPLIED",
            ["R.my_name: renamed to my_name_2"],
        ),
    ],
)
def test_an_attribute_change_names_the_field(diff, old, new, expected):
    old, new = (f"<!ELEMENT r EMPTY><!ATTLIST r {listed}>" for listed in (old, new))
    assert_breaks(diff(old, new), *expected)


def test_a_new_optional_child_breaks_if_it_takes_the_name_of_an_attribute(diff):
    rest = f"<!ATTLIST r a CDATA #IMPLIED>{LEAVES}"
    comparison = diff(f"<!ELEMENT r (b)>{rest}", f"<!ELEMENT r (b, a?)>{rest}")
    assert_breaks(comparison, "R.a: renamed to a_attribute")


CLASHING = "<!ELEMENT r (myItem*)><!ELEMENT myItem EMPTY>"


def test_a_clash_renames_a_class_and_not_the_fields_that_hold_it(diff):
    comparison = diff(CLASHING, "<!ELEMENT my-item EMPTY>" + CLASHING)
    expected = (
        "MyItem: class renamed to MyItem2; the name is now the class of <my-item>"
    )
    assert breaks(comparison) == [expected]


def test_pinning_the_newcomer_saves_the_old_name(diff):
    new = "<!ELEMENT my-item EMPTY>" + CLASHING
    comparison = diff(CLASHING, new, '[names]\nmy-item = "Other"')
    assert (comparison.breaking, comparison.warnings) == (False, ())


def test_a_new_pin_is_a_rename(diff):
    comparison = diff(CLASHING, CLASHING, '[names]\nmyItem = "Item"', old_settings="")
    assert breaks(comparison) == ["MyItem: class renamed to Item"]


def test_a_new_class_pushes_an_alias_aside(diff):
    old = '<!ELEMENT r EMPTY><!ATTLIST r kind (x|y) "x">'
    comparison = diff(old, old + "<!ELEMENT r-kind EMPTY>")
    assert_breaks(
        comparison, "RKind: type alias renamed to RKindValue; the name is now"
    )


def test_a_union_grows_through_the_aliases_in_it(diff):
    def dtd(inner):
        return (
            f'<!ENTITY % inner "{inner}"><!ENTITY % outer "%inner;|d|e">'
            f"<!ELEMENT r (#PCDATA|%outer;)*>{LEAVES}"
        )

    assert_breaks(
        diff(dtd("a|b"), dtd("a|b|c")),
        "R.children: gains C",
        "Inner: gains C",
        "Outer: gains C",
    )


def test_inlining_a_parameter_entity_removes_its_alias(diff):
    old = f'<!ENTITY % both "a|b"><!ELEMENT r (%both;)*>{LEAVES}'
    comparison = diff(old, f"<!ELEMENT r (a|b)*>{LEAVES}")
    assert breaks(comparison) == ["Both: type alias removed"]


def shared_attributes(entity, more="", users="abc"):
    common = f"x CDATA #IMPLIED y CDATA #IMPLIED {more}"
    lists = "".join(f"<!ATTLIST {name} %{entity};>" for name in users)
    return f'<!ENTITY % {entity} "{common}"><!ELEMENT r (a, b, c)>{LEAVES}{lists}'


def test_base_classes_are_followed(diff):
    old = shared_attributes("common")
    assert not diff(old, shared_attributes("common", "z CDATA #IMPLIED")).breaking
    assert "Common: base class removed" in breaks(diff(old, shared_attributes("other")))
    leaving = shared_attributes("common", users="ab")
    leaving += "<!ATTLIST c y CDATA #IMPLIED x CDATA #IMPLIED>"
    assert breaks(diff(old, leaving)) == ["C: no longer derives from Common"]


def test_a_new_root_widens_what_load_returns(diff):
    old = "<!ELEMENT r EMPTY>"
    comparison = diff(old, old + "<!ELEMENT s EMPTY>", roots=())
    assert_breaks(comparison, "Document.root: gains S")


def test_a_root_may_be_declared_on_one_side_only(diff):
    old = "<!ELEMENT r EMPTY>"
    assert "S: class removed" in breaks(diff(old + "<!ELEMENT s EMPTY>", old, "", "rs"))
    with pytest.raises(DtdbindError, match="the root <t> is not declared"):
        diff(old, old, roots=("r", "t"))


def test_an_id_that_the_settings_keep_as_a_key_can_still_be_looked_up(diff):
    old, new = (
        f"<!ELEMENT r EMPTY><!ATTLIST r v {t} #REQUIRED>" for t in ("ID", "CDATA")
    )
    assert not diff(old, new, 'keys = ["r@v"]').breaking


def test_a_typed_parameter_entity_retypes_the_attribute_that_takes_it_up(diff):
    old, new = (
        f'<!ENTITY % n "CDATA"><!ELEMENT r EMPTY><!ATTLIST r v {kind} #REQUIRED>'
        for kind in ("CDATA", "%n;")
    )
    comparison = diff(old, new, '[types]\n"%n;" = "int"')
    assert breaks(comparison) == ["R.v: retyped from str to int"]


def test_a_setting_that_the_new_dtd_outgrew_is_a_warning(diff):
    old = "<!ELEMENT r (a)><!ELEMENT a (#PCDATA)><!ATTLIST a k CDATA #REQUIRED>"
    settings = 'keys = ["a@k"]\n[types]\na = "int"\n[names]\na = "Amount"'
    comparison = diff(old, "<!ELEMENT r (a)><!ELEMENT a EMPTY>", settings)
    assert sorted(breaks(comparison)) == ["Amount.k: removed", "Amount.text: removed"]
    key, text = comparison.warnings
    assert "new.toml:1: warning:" in key and '"a@k" matches no attribute' in key
    assert "new.toml:3: warning:" in text


def test_a_setting_that_fits_neither_dtd_is_an_error(diff):
    with pytest.raises(DtdbindError, match=r'new.toml:2: "r@typo" matches no'):
        diff(CLASHING, CLASHING, '[types]\n"r@typo" = "int"')


def test_start_empty_may_name_an_element_of_one_dtd_only(diff):
    new = "<!ELEMENT r (a)><!ELEMENT a EMPTY>"
    assert not diff("<!ELEMENT r EMPTY>", new, 'start-empty = ["r/a"]').warnings
