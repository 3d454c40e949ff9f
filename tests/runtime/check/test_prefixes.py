"""A file that names no DTD must declare its prefixes itself, as other parsers require."""

import io

import pytest
from lxml import etree

from support import bind

DTD = """<!ELEMENT doc (doc | m:x)*> <!ELEMENT m:x EMPTY>
<!ATTLIST doc xmlns:m CDATA #FIXED "urn:m" m:a CDATA #IMPLIED xml:lang CDATA #IMPLIED>
<!ATTLIST m:x xmlns:m CDATA #FIXED "urn:m">"""
LONG = "<doc/>\n" * 20_000  # more than one piece of a stream


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    return bind(tmp_path_factory.mktemp("prefixes"), DTD, roots=["doc"])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('<doc m:a=""/>', 1),
        ("<doc>\n<m:x/>\n<m:x/></doc>", 2),
        ("<!DOCTYPE doc []>\n<doc><m:x/></doc>", 2),
        ('<doc><m:x xmlns:m="urn:m"/>\n<m:x/></doc>', 2),
        ('<doc><doc xmlns:m="urn:m">{}<m:x/></doc>\n<m:x/></doc>', 20_002),
        ('<doc><doc xmlns:m="urn:m">{}<m:x/></doc></doc>', None),
        ('<doc><doc xmlns:n="urn:m">{}<n:x/><!-- m: --></doc></doc>', None),
        ('<doc xmlns:m="urn:m">{}<m:x/></doc>', None),
        ('<doc xml:lang="m:"><x xmlns="urn:m"/></doc>', None),
        ('<!DOCTYPE doc [<!ATTLIST doc xmlns:m CDATA "urn:m">]><doc m:a=""/>', None),
    ],
)
def test_a_prefix_that_only_the_dtd_declares_is_one_problem(m, tmp_path, text, line):
    (path := tmp_path / "a.xml").write_text(text.format(LONG))
    parser = etree.XMLParser(recover=True)
    etree.fromstring(path.read_bytes(), parser)
    expected = [line] if line else []
    assert [error.line for error in parser.error_log][:1] == expected
    document = m.load(path)
    for problems in document.validate(), m.__dtdbind__.validate(path):
        assert [problem.line for problem in problems] == expected
        assert all('add xmlns:m="urn:m"' in problem.message for problem in problems)
    document.root.docs.insert(0, m.Doc())
    document.save(io.BytesIO())  # the problem is not the edit's


def test_a_file_that_names_its_dtd_may_leave_a_prefix_to_it(m):
    assert not m.loads('<!DOCTYPE doc SYSTEM "schema.dtd"><doc m:a=""/>').validate()
