"""References inside values, as the settings describe them."""

import pytest

from dtdbind.errors import DtdbindError

DTD = """
<!ELEMENT d (a | b | r)*>
<!ELEMENT a EMPTY> <!ATTLIST a k CDATA #REQUIRED>
<!ELEMENT b EMPTY> <!ATTLIST b k CDATA #REQUIRED>
<!ELEMENT r EMPTY>
<!ATTLIST r v CDATA #IMPLIED how CDATA #IMPLIED n CDATA #IMPLIED t NMTOKENS #IMPLIED>
"""
KEYS = 'keys = ["a@k", "b@k"]\n'
CASES = """by = "how", after = "n", separator = ":", ignore-case = true, cases = [
    { when = "as", pattern = '\\d+:(.*)', to = "a", expected = "a count first" },
    { when = ["both"], pattern = '([^:]*):(.*)', groups = ["b", "a"] },
    { when = "set", pattern = '(.*)=(.*)', nested = true, check = false }]"""


@pytest.fixture
def load(bind):
    def load(setting, attributes, more="", name="v"):
        package = bind(DTD, f'{KEYS}{more}\n[references]\n"r@{name}" = {{ {setting} }}')
        return package.loads(f'<d><r {attributes}/><a k="x"/><a k="y"/><b k="x"/></d>')

    return load


def messages(doc):
    return [problem.message for problem in doc.validate()]


@pytest.mark.parametrize(
    ("setting", "before", "after"),
    [
        ('to = "a", separator = ","', 'v="x,y ,, x"', 'v="new,y ,, new"'),
        ("to = 'a', pattern = 'x#(.+)'", 'v="x#x"', 'v="x#new"'),
        ("to = 'a', pattern = '#(.+)'", 'v="x"', 'v="x"'),
        ("to = 'a', separator = ' ', item = '#(.+)'", 'v="#x x #y"', 'v="#new x #y"'),
        ("groups = ['b', 'a'], pattern = '(.+)/(.+)'", 'v="x/x"', 'v="x/new"'),
        ("to = 'a', separator = ',', except = '^z'", 'v="z,x"', 'v="z,new"'),
        ("by = 'how', to = { p = 'a', q = 'b' }", 'how="q" v="x"', 'how="q" v="x"'),
        (CASES, 'how="AS" n="2" v="x:y"', 'how="AS" n="2" v="new:y"'),
        (CASES, 'how="both" n="x:x" v="x"', 'how="both" n="x:new" v="new"'),
        (CASES, 'how="set" v="x:z:x=both"', 'how="set" v="x:z:new=both"'),
        (CASES, 'how="other" v="x"', 'how="other" v="x"'),
    ],
)
def test_rename_changes_exactly_the_parts_that_are_keys(load, setting, before, after):
    doc = load(setting, before)
    assert messages(doc) == []
    doc.rename(doc.root.children[1], "new")
    assert doc.to_bytes().decode().startswith(f"<d><r {after}/>")
    assert messages(doc) == []


@pytest.mark.parametrize(
    ("setting", "attributes", "faults"),
    [
        ("to = 'a', separator = ','", 'v="p,x,q,p"', ['no a is named "p"', '"q"']),
        ("to = 'a', separator = ',', trim = false", 'v="x, y,"', ['" y"', 'named ""']),
        ("to = 'a', check = false", 'v="p"', []),
        (CASES, 'how="as" v="x"', ['expected a count first, found "x"']),
        (CASES, 'how="both" v="y:y"', ['no b is named "y"']),
    ],
)
def test_each_part_is_checked(load, setting, attributes, faults):
    found = messages(load(setting, attributes))
    assert len(found) == len(faults)
    assert all(fault in message for fault, message in zip(faults, found, strict=True))


def test_a_value_that_was_sound_is_checked_again_under_another_selector(bind):
    package = bind(DTD, f'{KEYS}[references]\n"r@v" = {{ {CASES} }}')
    doc = package.loads(
        '<d><a k="x"/><r how="as" n="1" v="x"/><r how="as" v="x"/>'
        '<r how="both" n="1" v="x"/></d>'
    )
    assert [p.path for p in doc.validate()] == ["/d/r[2]", "/d/r[3]"]


def test_a_token_list_needs_no_separator(load):
    doc = load("to = 'a', except = '^z'", 't=" z  x p"', name="t")
    doc.rename(doc.root.children[1], "new")
    assert doc.root.children[0].t == ["z", "new", "p"]
    assert messages(doc) == ['<r> t: no a is named "p"']


def test_a_built_in_name_needs_no_element_and_cannot_be_taken_over(load):
    doc = load("to = 'a', separator = ','", 'v="z,x"', '[built-in]\na = ["z", "x"]')
    assert messages(doc) == []
    with pytest.raises(ValueError, match='"z" is built in'):
        doc.rename(doc.root.children[2], "z")
    doc.rename(doc.root.children[1], "new")
    assert doc.root.children[0].v == "z,new"


@pytest.mark.parametrize("name", ["p,q", " p", "zed"])
def test_a_name_that_a_list_would_misread_is_refused(load, name):
    doc = load("to = 'a', separator = ',', except = '^z'", 'v="y,x"')
    before = doc.to_bytes()
    with pytest.raises(ValueError, match="cannot rename: <r> v would not be read"):
        doc.rename(doc.root.children[1], name)
    assert doc.to_bytes() == before


def test_a_reference_that_may_mean_another_element_is_left_as_a_mention(load):
    doc = load("to = ['a', 'b']", 'v="x"')
    (left,) = doc.rename(doc.root.children[1], "new")
    assert (doc.root.children[0].v, left.field, left.is_reference) == ("x", "v", False)


@pytest.mark.parametrize(("field", "value"), [("how", "both"), ("n", "one")])
def test_a_save_checks_an_edit_to_what_a_reference_depends_on(
    load, field, value, tmp_path
):
    doc = load(CASES, 'how="as" n="1" v="y"')
    setattr(doc.root.children[0], field, value)
    with pytest.raises(ValueError, match="not saved"):
        doc.save(tmp_path / "out.xml")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("separator = ','", "`to` must name"),
        ("to = 'a', pattern = 'x'", "needs a group"),
        ("to = 'a', pattern = '('", "not a regular expression"),
        ("to = 'a', item = '(.)(.)'", "needs one group"),
        ("groups = ['a'], pattern = '(.)(.)'", "each of the 2"),
        ("to = 'a', expected = 'x'", "needs a `pattern`"),
        ("to = 'a', after = 'n'", "needs a `separator`"),
        ("to = 'a', after = 'm', separator = ','", "no attribute m"),
        ("nested = true, pattern = '(.)(.)'", "needs `by`"),
        ("by = 'how', cases = [{ to = 'a' }]", "needs `when`"),
        ("by = 'how', cases = [{ when = ['p', 'p'], to = 'a' }]", "listed twice"),
        ("by = 'how', cases = [{ when = 'p', to = 'c' }]", '"c" is no element'),
        ("to = 'a', keep = 'yes'", 'must be "always" or "last"'),
        ("to = 'a', keep-in = { 'r@n' = '(' }", "not a regular expression"),
        ("to = 'a', keep-in = { 'r@m' = 'x' }", '"r@m" matches no attribute'),
        ("to = 'a', check = 'no'", "must be true or false"),
    ],
)
def test_a_wrong_setting_is_an_error_at_its_line(load, setting, message):
    with pytest.raises(DtdbindError, match=f"settings.toml:4: .*{message}"):
        load(setting, "")


def test_a_writer_forgets_the_keys_of_what_it_refused(bind, tmp_path):
    package = bind(DTD, f'{KEYS}[references]\n"r@v" = {{ to = "a", separator = "," }}')
    wrong = package.A(k="x")
    wrong.extra.attributes["undeclared"] = ""
    with (
        pytest.raises(package.XmlError, match='no a is named "x"'),
        package.writer(tmp_path / "out.xml", package.D()) as out,
    ):
        with pytest.raises(package.XmlError, match="no attribute undeclared"):
            out.write(wrong)
        out.write(package.R(v="x"))


def test_a_reserved_part_of_a_name_must_stay(load):
    doc = load("to = 'a'", 'v="x"', "[reserved]\n'a@k' = '^x'")
    with pytest.raises(ValueError, match='look for "x" in "x"; choose a name'):
        doc.rename(doc.root.children[1], "new")
    doc.rename_all([(doc.root.children[1], "x1"), (doc.root.children[2], "x2")])
    assert [doc.root.children[0].v, doc.root.children[2].k] == ["x1", "x2"]


def test_a_key_that_refers_to_itself_is_renamed_with_its_repeats(bind):
    settings = 'repeatable-keys = ["a@k"]\n[references]\n"a@k" = "a"\n"r@v" = "a"'
    text = '<d><a k="{0}"/><a k="y"/><a k="{0}"/><r v="{0}"/></d>'
    doc = bind(DTD, settings).loads(text.format("x"))
    assert all(use.is_reference for use in doc.uses(doc.root.children[0]))
    assert doc.rename(doc.root.children[2], "new") == []
    assert doc.to_bytes().decode() == text.format("new")


def test_uses_all_gives_what_uses_gives_for_each(load):
    doc = load("to = 'a', separator = ','", 'v="x,y" how="x"')
    keyed = doc.root.children[1:]
    found = doc.uses_all(keyed)
    assert found == [doc.uses(element) for element in keyed]
    assert [[use.field for use in each] for each in found] == [
        ["v", "how"],
        ["v"],
        ["how"],
    ]
