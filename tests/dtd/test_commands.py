"""What the commands say of a DTD."""

import os

import pytest

from support import run, write

DTD = """<!ELEMENT list (entry+)>
<!ELEMENT entry (#PCDATA)>
<!ATTLIST entry kind (a | b) "a" rank CDATA #REQUIRED>
"""


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, [], "n.dtd: cannot read the file: No such file"),
        ({"n.dtd": ""}, [], "declares no element"),
        ({"n.dtd": '{"a": 1}'}, [], "n.dtd:1: this looks like JSON"),
        (
            {"n.dtd": "<!ELEMENT a EMPTY>\n<!ELEMENT b (a,|a)>"},
            [],
            'n.dtd:2: malformed declaration near "|a)>"',
        ),
        ({"n.dtd": "<!ELEMENT a (#PCDATA|a)>"}, [], "form (#PCDATA | a | b)*"),
        ({"n.dtd": "<!ELEMENT a (a, #PCDATA)>"}, [], "form (#PCDATA | a | b)*"),
        ({"n.dtd": "<!ELEMENT a b>"}, [], "a group in parentheses"),
        ({"n.dtd": "<!ATTLIST a x CDATA>"}, [], "#REQUIRED, #IMPLIED or a default"),
        ({"n.dtd": "<!ENTITY a b>"}, [], '<!ENTITY name "text">'),
        ({"n.dtd": "<!ELEMENT a EMPTY>\n<!ELEMENT b (a"}, [], "n.dtd:2: "),
        (
            {"n.dtd": "\n<!ELEMENT a (%gone;)>"},
            [],
            "n.dtd:2: the parameter entity %gone; is not declared",
        ),
        (
            {"n.dtd": '\n<!ENTITY % a "%gone;">'},
            [],
            "n.dtd:2: the parameter entity %gone; is not declared",
        ),
        (
            {"n.dtd": '<!ENTITY % m SYSTEM "t.mod">\n%m;'},
            [],
            'n.dtd:2: cannot find the module "t.mod"',
        ),
        (
            {"n.dtd": '<!ENTITY % m SYSTEM "http://t.invalid/t.mod">%m;'},
            [],
            "nothing is fetched",
        ),
        (
            {"n.dtd": '<!ENTITY % m SYSTEM "m">%m;', "m": "\n\n<!ELEMENT>"},
            [],
            "m:3: malformed",
        ),
        ({"n.dtd": '<!ENTITY % m SYSTEM "n.dtd">%m;'}, [], "refers to itself"),
        (
            {"n.dtd": '<!ENTITY % m "&#37;m;">\n%m;'},
            [],
            "n.dtd:2: a module or an entity refers to itself",
        ),
        (
            {"n.dtd": "<![INCLUDE[\n%gone;]]>"},
            [],
            "n.dtd:2: the parameter entity %gone;",
        ),
        ({"n.dtd": '<!ENTITY % m "\n<!ELEMENT a>">\n\n%m;'}, [], "n.dtd:4: malformed"),
        ({"n.dtd": "<![INCLUDE[<!ELEMENT a EMPTY>"}, [], "n.dtd:1: "),
        (
            {"n.dtd": f'\n<!ELEMENT a {"(" * 51}a{")" * 51}>'},
            [],
            "n.dtd:2: <a>: groups nest",
        ),
        (
            {"n.dtd": f'\n\n<!ELEMENT {"a" * 60_000} ANY>'},
            [],
            "n.dtd:3: libxml2 refuses",
        ),
        (
            {
                "n.dtd": "<!DOCTYPE a [\n<!ATTLIST a b ID #IMPLIED\n<!ELEMENT a ANY>]><a/>"
            },
            [],
            "n.dtd:3: in the DOCTYPE: <!ATTLIST a is not closed",
        ),
        (
            {"n.dtd": DTD, "c.xml": "<a/>"},
            ["--catalog", "c.xml"],
            "c.xml:1: not a catalog",
        ),
        (
            {"n.dtd": '<!DOCTYPE a SYSTEM "urn:a"><a/>'},
            [],
            'n.dtd:1: cannot find the DTD "urn:a" (nothing is fetched from the network); name its file (--dtd',
        ),
        ({"n.dtd": "<a/>"}, [], "has no DOCTYPE"),
        ({"n.dtd": "<!ELEMENT a - O EMPTY>"}, [], "SGML syntax"),
        (
            {"n.dtd": DTD, "x.dtd": "\n<!ATTLIST entry>>"},
            ["--extension", "x.dtd"],
            "x.dtd:2: malformed",
        ),
        (
            {"n.dtd": DTD, "c.xml": "<"},
            ["--catalog", "c.xml"],
            "c.xml:1: the catalog is not well-formed",
        ),
    ],
)
def test_bad_input_gets_its_file_line_and_cause(files, options, message, tmp_path):
    write(tmp_path, files)
    done = run("generate", "n.dtd", "--out", "pkg", *options, cwd=tmp_path)
    assert (done.returncode, set(os.listdir(tmp_path))) == (2, set(files))
    assert message in done.stderr


def test_faults_that_can_be_worked_around_are_warnings(tmp_path):
    write(
        tmp_path,
        {
            "n.dtd": "<!ELEMENT a (ghost?)>\n<!ELEMENT a EMPTY>\n<!ATTLIST a v (x|y) 'z'>"
        },
    )
    done = run("generate", "n.dtd", "--out", "pkg", cwd=tmp_path)
    assert done.returncode == 0
    assert sorted(line.split(" warning: ")[0] for line in done.stderr.splitlines()) == [
        "n.dtd:1:",
        "n.dtd:2:",
        "n.dtd:3:",
    ]
    assert run("verify", "n.dtd", "--out", "pkg", cwd=tmp_path).returncode == 0


def test_a_schema_may_come_from_a_doctype_through_a_catalog(tmp_path):
    catalog = '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{}</catalog>'.format
    files = {
        "doc.xml": '<!DOCTYPE entry PUBLIC "-//X//N" "http://x.invalid/n" [<!ATTLIST entry own CDATA "1">]><entry/>',
        "catalog.xml": catalog('<nextCatalog catalog="my dtds/more.xml"/>'),
        "my dtds/more.xml": catalog(
            '<public publicId="-//X//N" uri="n.dtd"/>'
            '<rewriteSystem systemIdStartString="http://x.invalid/m/" rewritePrefix="mods/"/>'
        ),
        "my dtds/n.dtd": '<!ENTITY % m SYSTEM "http://x.invalid/m/all.mod">%m;',
        "my dtds/mods/all.mod": DTD,
    }
    write(tmp_path, files)
    assert (
        run(
            "generate",
            "doc.xml",
            "--catalog",
            "catalog.xml",
            "--out",
            "pkg",
            cwd=tmp_path,
        ).returncode
        == 0
    )
    assert "-> Document[Entry]" in (tmp_path / "pkg" / "__init__.py").read_text()
    assert 'own: str = "1"' in (tmp_path / "pkg" / "model.py").read_text()


@pytest.mark.parametrize("subset", ["", ' [<!ENTITY e "x"><!ATTLIST b c ID #IMPLIED>]'])
def test_a_doctype_with_no_dtd_is_one_problem_that_suggests_one(subset, tmp_path):
    write(tmp_path, {"a.xml": f"<!DOCTYPE a{subset}>\n<a><b/><b/></a>"})
    done = run("validate", "a.xml", cwd=tmp_path)
    (line,) = done.stdout.splitlines()
    assert (done.returncode, "names no DTD" in line, "--dtd" in line) == (1, True, True)
