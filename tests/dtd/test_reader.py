"""A DTD means the same however it is spread over entities, modules and sections."""

import itertools
import random

import pytest
from lxml import etree

from dtdbind.dtd.reader import read_schema
from dtdbind.runtime.grammar.content_model import Model, mixed
from dtdbind.runtime.grammar.declarations import Attribute
from support import SEEDS, write

NAMES = ["a", "b", "c-d", "e.f", "IGNORE", "é"]
DEFINITIONS = [
    "CDATA #IMPLIED",
    "CDATA ' two\r\n lines ]]> %no; <!-- '".replace("<", "&lt;"),
    'CDATA #FIXED "it\'s &#10;&quot;"',
    "NMTOKENS '  x   y '",
    "IDREF #REQUIRED",
    "(x | 1 | z) 'z'",
    "NOTATION (n) #IMPLIED",
]
NOISE = ["<!-- don't ]]> %no; -->", "<?pi ' %no; ?>", "\n"]
IGNORED = [
    "<!ELEMENT a ANY>",
    "<!ENTITY x 'y' -- it's %no; -->",
    "<!-- ",
    "<![INCLUDE[ <!ELEMENT b ANY> ]]>",
    "",
]


def schema_of(folder, dtd, **modules):
    write(folder, {"n.dtd": dtd, **modules})
    return read_schema(folder / "n.dtd")


class Scatter:
    """Writes a random DTD. Entities are declared at its top, and modules kept in `files`."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.entities, self.files = ["<!NOTATION n SYSTEM 'n'>"], {}

    def entity(self, text):
        name = f"p{next(self.numbers)}"
        if self.random.random() < 0.3:
            self.files[f"m/{name}.mod"] = (
                f'<?xml version="1.0" encoding="UTF-8"?>{text} '
            )
            self.entities.append(f'<!ENTITY % {name} SYSTEM "m/{name}.mod">')
        else:
            literal = "".join(f"&#{ord(c)};" if c in '&%"' else c for c in text)
            self.entities.append(f'<!ENTITY % {name} "{literal}">')
        return f" %{name}; "

    def part(self, text):
        return self.entity(text) if self.random.random() < 0.3 else text

    def group(self, depth=0):
        members = [
            self.part(
                self.group(depth + 1)
                if depth < 2 and self.random.random() < 0.3
                else self.random.choice(NAMES) + self.random.choice(["", "?", "*", "+"])
            )
            for _ in range(self.random.randint(1, 3))
        ]
        occurs = self.random.choice(["", "?", "*", "+"])
        return f"({self.random.choice(',|').join(members)}){occurs}"

    def declarations(self):
        for name in NAMES:
            simple = self.random.choice(["EMPTY", "ANY", "(#PCDATA)", "(#PCDATA|a|é)*"])
            content = self.group() if self.random.random() < 0.6 else simple
            yield f"<!ELEMENT {name} {self.part(content)}>"
            for _ in range(2):
                definitions = (
                    self.part(f"{attribute} {self.random.choice(DEFINITIONS)}")
                    for attribute in self.random.sample(NAMES, 2)
                )
                yield f"<!ATTLIST {name} {' '.join(definitions)}>"

    def nested(self, declarations):
        half = len(declarations) // 2
        text = (
            self.nested(declarations[:half]) + self.nested(declarations[half:])
            if half
            else declarations[0] + self.random.choice(NOISE)
        )
        for _ in range(self.random.randint(0, 2)):
            way = self.random.randrange(4)
            if way == 0:
                text = self.entity(text)
            elif way == 1:
                text = f"<![{self.part('INCLUDE')}[{text}]]>"
            elif way == 2:
                text += f"<![{self.part('IGNORE')}[{self.random.choice(IGNORED)}]]>"
            else:
                text += self.entity("")
        return text

    def dtd(self):
        declarations = list(self.declarations())
        self.random.shuffle(declarations)
        body = self.nested(declarations)
        return "\n".join([*self.entities, body])


OCCURS = {"once": "", "opt": "?", "mult": "*", "plus": "+"}


def model_by_lxml(node):
    """lxml gives a group as a binary tree."""
    if node.left is None:
        return Model("name", (), OCCURS[node.occur], node.name)
    form, parts = {"or": "choice", "seq": "sequence"}[node.type], []
    for part in map(model_by_lxml, (node.left, node.right)):
        parts += part.parts if (part.kind, part.occurs) == (form, "") else [part]
    return Model(form, tuple(parts), OCCURS[node.occur])


def by_lxml(element):
    content = element.content and model_by_lxml(element.content)
    if element.type == "mixed":
        content = mixed(*(part.name for part in content.parts if part.name))
    attributes = {
        a.name: Attribute(
            a.name,
            type=a.type.upper(),
            values=tuple(a.values()),
            required=a.default == "required",
            default=a.default_value,
            fixed=a.default == "fixed",
        )
        for a in element.iterattributes()
    }
    return content or Model(element.type), attributes


@pytest.mark.parametrize("seed", SEEDS)
def test_a_scattered_dtd_reads_as_in_lxml(seed, tmp_path):
    scatter = Scatter(seed)
    elements = schema_of(tmp_path, scatter.dtd(), **scatter.files).elements
    theirs = etree.DTD(str(tmp_path / "n.dtd")).elements()
    assert sorted(elements) == sorted(NAMES)
    assert [(name, (e.content, e.attributes)) for name, e in elements.items()] == [
        (element.name, by_lxml(element)) for element in theirs
    ]


def test_prefixes_and_the_order_of_attributes_are_kept(tmp_path):
    source = (
        "<!ELEMENT m:a (m:b, x:b?, b, :c, d:1)>\n<!ATTLIST m:a z CDATA #IMPLIED"
        ' x:z (p:q | r) "p:q" xmlns:x CDATA #FIXED "urn:\N{MODIFIER LETTER COLON}" a:1 ID #REQUIRED>'
    )
    assert schema_of(tmp_path, source).elements["m:a"].source() == source


@pytest.mark.parametrize(
    ("definition", "value", "fault"),
    [
        ('CDATA "a&amp;b&#38;#38;&lt;"', "a&b&#38;<", None),
        ('CDATA "a\r\n\tb&#10;&#9;"', "a  b\n\t", None),
        ('CDATA "&outer;"', "['\"&  ]", None),
        ('CDATA ""', "", None),
        ('NMTOKENS " a  b "', "a b", None),
        ('NMTOKEN " a  &amp; "', "a &", "the default is not valid"),
        ('IDREF #FIXED ""', "", "the default is not valid"),
        ('CDATA "x&typo;y"', "x&typo;y", "the default uses &typo;"),
        ('CDATA "&broken;"', "&typo;", "the default uses &typo;"),
        ('CDATA "&later;"', "&later;", "the default uses &later;"),
        ("(p | q | p) #IMPLIED", None, "a value is listed twice: p"),
        ("NOTATION (n | n) #IMPLIED", None, "a value is listed twice: n"),
    ],
)
def test_an_attribute_has_the_default_and_the_faults_that_xml_gives_it(
    definition, value, fault, tmp_path
):
    schema = schema_of(
        tmp_path,
        '<!ENTITY outer "[&inner;]"><!ENTITY inner "\'&#34;&#38;#38;&#13;&#10;">'
        '<!ENTITY broken "&typo;"><!NOTATION n SYSTEM "n"><!ELEMENT a ANY>'
        f'<!ATTLIST a\nb {definition}><!ENTITY later "">',
    )
    attribute = schema.elements["a"].attributes["b"]
    assert attribute.default == value
    assert len(set(attribute.values)) == len(attribute.values)
    assert [
        (found.location.line, found.message.startswith(f"<a> b: {fault}"))
        for found in schema.faults
    ] == [(2, True)] * bool(fault)


def test_a_file_may_be_part_of_an_entity(tmp_path):
    dtd = '<!ENTITY % f SYSTEM "f"><!ENTITY % all "a | %f;"><!ELEMENT a (%all;)>'
    assert (
        str(schema_of(tmp_path, dtd, f="b | c").elements["a"].content) == "(a | b | c)"
    )


def test_a_declaration_in_an_entity_is_placed_at_the_reference(tmp_path):
    dtd = '<!ENTITY % a "\n<!ELEMENT a ANY>">\n<![INCLUDE[\n%a;\n<!ELEMENT b ANY>]]>'
    elements = schema_of(tmp_path, dtd).elements.values()
    assert [element.location.line for element in elements] == [4, 5]


def test_an_extension_may_take_part_of_a_declaration_from_a_file(tmp_path):
    extension = '<!ENTITY % f SYSTEM "f"><!ELEMENT a (%f;)>'
    write(tmp_path, {"n.dtd": "<!ELEMENT a ANY>", "x.dtd": extension, "f": "b | c"})
    schema = read_schema(tmp_path / "n.dtd", extension=tmp_path / "x.dtd")
    assert str(schema.elements["a"].content) == "(b | c)"
