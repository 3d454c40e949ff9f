"""Random DTDs with settings and typed values, and documents that are damaged as bytes too."""

import re

from lxml import etree

from strategies import NAMES, RandomDtd, spoil

# An attribute's type in the DTD and in the settings, and texts for it. The first fits.
TYPED = {
    "n": ("CDATA", '"int"', ["1", "007", "-3", " 5 ", "9" * 30, "", "x", "٣"]),
    "f": ("CDATA", '"float"', ["1", "1.0", "-0.0", "0.0", "1e3", "nan"]),
    "sum": ("CDATA", '"Decimal"', ["1.0", "1.00", "1", ""]),
    "day": ("CDATA", '"date"', ["2024-02-29", "2023-02-29"]),
    "u": ("CDATA", '"int | bool | str"', ["1", "true", "0", "False", "é", "x" * 120]),
    "ns": ("NMTOKENS", '"int"', ["1 2", "1", " 3  4 ", "1 x", ""]),
    "ip": (
        "CDATA",
        '{ type = "ipaddress.IPv4Address", example = "127.0.0.1" }',
        ["127.0.0.1", "127.0.0.2", "1"],
    ),
    "way": ("(up|down)", None, ["up", "down", " up ", "1"]),
    "x:ref": ("CDATA", None, ["1", "", "true"]),
}
SWAPS = [
    (b"x:", b"y:"),
    (b":x=", b":y="),
    (b"urn:x", b"urn:other"),
    (b"<b", b"<B"),
    (b"<b", b'<b xmlns="urn:b"'),
    (b" n=", b" number="),
    (b' p="', b' p="&known;'),
    (b' q="', b' q="&unknown;'),
    (b"<e/>", b"<eel/>"),
    (b"<e/>", b"<e> </e>"),
    (b"\n", b"\r\n"),
]
INSERTS = [
    *(
        b"&known;",
        b"&unknown;",
        b"&own;",
        b"&#32;",
        b"&#0;",
        b"&",
        b"\xff",
        b"\xc2\xa0",
    ),
    *(b"<!--c-->", b"<?p i?>", b"<![CDATA[ ]]>", b"<![CDATA[<x>]]>", b"\n  ", b"text"),
    *(b"<e/>", b"<z k='1'>t<e/></z>", b"</b>", b"<x:z/>", b"<w:z xmlns:w='urn:x'/>"),
]
PROLOGS = [
    b"",
    b'<?xml version="1.0"?>\n<!DOCTYPE a SYSTEM "a.dtd">\n',
    b'\xef\xbb\xbf<!DOCTYPE a [<!ENTITY own "<e/>o"><!ATTLIST b n CDATA "4">]>',
]


class TypedDtd(RandomDtd):
    """With settings, typed values, a namespace and an entity."""

    def __init__(self, random):
        super().__init__(random)
        self.typed, self.texts, types = {}, {}, []
        for name in NAMES:
            keys = random.sample(sorted(TYPED), random.randint(0, 4))
            for key in dict.fromkeys(["n"] * (name == "b") + keys):
                kind, setting, texts = TYPED[key]
                default = random.choice(["#REQUIRED", "#IMPLIED", f'"{texts[0]}"'])
                self.typed[name, key] = f"{kind} {default}"
                types += [f'"{name}@{key}" = {setting}'] * bool(setting)
            if self.models[name] == "(#PCDATA)" and random.random() < 0.6:
                key = random.choice(["n", "f", "sum", "u", "ip"])
                _, setting, self.texts[name] = TYPED[key]
                types.append(f"{name} = {setting}")
        options = ("ignore-element-case", "empty-is-absent", "strict-values")
        lines = [f"{option} = {random.choice(['true', 'false'])}" for option in options]
        lines += ["[spellings]", 'eel = "e"', 'number = "n"', "[types]", *types]
        self.settings = "\n".join(lines)

    def __str__(self):
        typed = (f"<!ATTLIST {e} {a} {spec}>" for (e, a), spec in self.typed.items())
        more = '<!ATTLIST a xmlns:x CDATA #FIXED "urn:x"><!ENTITY known "k&#233;">'
        return "\n".join([super().__str__(), *typed, more])

    def document(self, random):
        """One that is valid, or is spoilt as a tree, or as bytes, or is cut off."""
        tree, harm = self.element(random), random.randrange(4)

        def pick(texts):
            return random.choice(texts[: None if harm else 1])

        for element in tree.iter():
            if element.tag in self.texts:
                element.text = pick(self.texts[element.tag])
            for (name, key), spec in self.typed.items():
                if name == element.tag and ("#REQ" in spec or random.random() < 0.6):
                    element.set(key.replace("x:", "{urn:x}"), pick(TYPED[key][2]))
        for _ in range(harm):
            spoil(random, tree)
        etree.cleanup_namespaces(tree, top_nsmap={"x": "urn:x"})
        if random.random() < 0.3:
            etree.indent(tree)
        data = etree.tostring(tree, encoding="utf-8")
        for _ in range(harm):
            data = data.replace(*random.choice(SWAPS), random.choice([1, -1]))
            if ends := [found.end() for found in re.finditer(b">", data)][:-1]:
                at = random.choice(ends)
                data = (
                    data[:at] + random.choice([b"", random.choice(INSERTS)]) + data[at:]
                )
        data = random.choice(PROLOGS) + data
        return random.choice(
            [data] * 8 + [data * 2, data[: random.randrange(len(data))]]
        )
