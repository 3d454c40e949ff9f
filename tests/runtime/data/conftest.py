import pytest

import support

DTD = """
<!ENTITY % marked "lang CDATA #IMPLIED role CDATA #IMPLIED">
<!-- A shelf of books.
     owner: Who it belongs to. -->
<!ELEMENT shelf (title, note?, book*, (gap | box)*)>
<!ATTLIST shelf owner CDATA #REQUIRED side (left|right) "left"
  words NMTOKENS "a b" xmlns:m CDATA #IMPLIED>
<!ELEMENT title (#PCDATA)>
<!ELEMENT note (#PCDATA | b | sup)*>
<!ELEMENT b (#PCDATA | b | sup)*>
<!ELEMENT sup (#PCDATA | b | sup)*>
<!ATTLIST b %marked;>
<!ATTLIST sup %marked;>
<!ELEMENT book (pages?)>
<!ATTLIST book id CDATA #REQUIRED stars CDATA #IMPLIED price CDATA #IMPLIED weight CDATA #IMPLIED
  read (true|false) "false" at CDATA #IMPLIED due CDATA #IMPLIED
  host CDATA #IMPLIED sizes NMTOKENS #IMPLIED>
<!ELEMENT pages (#PCDATA)>
<!ELEMENT gap EMPTY>
<!ELEMENT box ANY>
"""
SETTINGS = """
[types]
pages = "int"
"book@id" = "int | str"
"book@stars" = { type = "int", min = 0, max = 5 }
"book@price" = "Decimal"
"book@weight" = "float"
"book@at" = "datetime | time"
"book@due" = { type = "date | str", format = "%d.%m.%Y" }
"book@host" = { type = "ipaddress.IPv4Address", example = "127.0.0.1" }
"book@sizes" = "int"
"""


@pytest.fixture(scope="package")
def lib(tmp_path_factory):
    return support.bind(tmp_path_factory.mktemp("lib"), DTD, SETTINGS, roots=["shelf"])


@pytest.fixture(scope="package")
def standalone(tmp_path_factory):
    """The same package with its own runtime, so that `Element` stands for its classes alone."""
    folder = tmp_path_factory.mktemp("standalone")
    return support.bind(folder, DTD, SETTINGS, roots=["shelf"], shared_runtime=False)
