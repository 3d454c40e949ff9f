"""Random DTDs, and random documents that follow them, or nearly."""

from lxml import etree

NAMES = ["a", "b", "c", "d", "e"]
TEXTS = [
    "x",
    " two words ",
    "<&>\"'",
    "é\U0001f600",
    "]]>",
    "line\nbreak\ttab",
    "cr\rlf",
    "12",
]
TYPES = {
    "CDATA": TEXTS,
    "NMTOKEN": ["x", "1", "a-b"],
    "NMTOKENS": ["x", "x y", "1 2 3"],
    "(on|off)": ["on", "off"],
    "(true|false)": ["true", "false"],
    "IDREF": ["id0"],
}


def random_particle(random, names, depth=0):
    """A tree of (separator or name, parts, suffix)."""
    suffix = random.choice(["", "", "?", "*", "+"])
    if depth > 2 or (depth and random.random() < 0.6):
        return random.choice(names), (), suffix
    parts = tuple(
        random_particle(random, names, depth + 1) for _ in range(random.randint(1, 3))
    )
    return random.choice(",|"), parts, suffix


def spelt(particle):
    head, parts, suffix = particle
    return f"({head.join(map(spelt, parts))}){suffix}" if parts else head + suffix


def random_word(random, particle):
    head, parts, suffix = particle
    low, high = {"": (1, 1), "?": (0, 1), "*": (0, 2), "+": (1, 2)}[suffix]
    for _ in range(random.randint(low, high)):
        if not parts:
            yield head
        for part in parts if head == "," or not parts else [random.choice(parts)]:
            yield from random_word(random, part)


class RandomDtd:
    """An element holds only those after it in NAMES, so that documents are finite."""

    def __init__(self, random):
        self.models, self.attributes = {}, {}
        for at, name in enumerate(NAMES):
            later = NAMES[at + 1 :]
            form = random.choice(
                ["EMPTY", "(#PCDATA)", "ANY", *["mixed", 0, 0, 0, 0] * len(later)]
            )
            if form == "mixed":
                form = f"(#PCDATA|{'|'.join(random.sample(later, random.randint(1, len(later))))})*"
            self.models[name] = form or random_particle(random, later)
            self.attributes[name] = {
                "id": ("ID", "#REQUIRED" if name == "a" else "#IMPLIED")
            }
            for attribute in random.sample(["p", "q", "b"], random.randint(0, 3)):
                kind = random.choice(list(TYPES))
                value = f'"{TYPES[kind][0]}"'
                default = random.choice(
                    ["#REQUIRED", "#IMPLIED", value, f"#FIXED {value}"]
                )
                self.attributes[name][attribute] = (kind, default)

    def __str__(self):
        declarations = []
        for name, model in self.models.items():
            attributes = (
                " ".join([key, *spec]) for key, spec in self.attributes[name].items()
            )
            declarations.append(
                f"<!ELEMENT {name} {model if isinstance(model, str) else spelt(model)}>"
            )
            declarations.append(f"<!ATTLIST {name} {' '.join(attributes)}>")
        return "\n".join(declarations)

    def element(self, random, name="a", ids=None):
        ids = ids or iter(range(10**6))
        element, model = etree.Element(name), self.models[name]
        for key, (kind, default) in self.attributes[name].items():
            if default == "#REQUIRED" or random.random() < 0.5:
                choices = [f"id{next(ids)}"] if kind == "ID" else TYPES[kind]
                element.set(
                    key, choices[0] if "FIXED" in default else random.choice(choices)
                )
        has_text = isinstance(model, str) and model != "EMPTY"
        if isinstance(model, str):
            allowed = [
                n
                for n in NAMES[NAMES.index(name) + 1 :]
                if model == "ANY" or f"|{n}" in model
            ]
            children = (
                random.choices(allowed, k=random.randint(0, 3)) if allowed else []
            )
        else:
            children = list(random_word(random, model))
        element.extend(self.element(random, child, ids) for child in children)
        if has_text:
            element.text = random.choice([None, *TEXTS])
            for child in element:
                child.tail = random.choice([None, " ", *TEXTS])
        return element


def spoil(random, root):
    """Make one small change that probably breaks the document."""
    element = random.choice(list(root.iter(etree.Element)))
    match random.randrange(7):
        case 0 if len(element):
            element.remove(random.choice(element))
        case 1 if len(element):
            element.insert(0, element[-1])
        case 2:
            element.insert(
                random.randint(0, len(element)),
                etree.Element(random.choice([*NAMES, "z"])),
            )
        case 3 if element.attrib:
            del element.attrib[random.choice(element.keys())]
        case 4:
            element.text = "stray"
        case _:
            element.set(
                random.choice(["id", "p", "q", "z"]),
                random.choice(["id0", "?", "", "off"]),
            )


def on_one_path(random, root):
    """The elements along a random path down from the root, with their siblings.

    Unlike `iter`, this leaves the children of all the others unbuilt.
    """
    found, element = [root], root
    while random.random() < 0.8:
        try:
            children = [n for n in element.iter_nodes() if not isinstance(n, str)]
        except ValueError:  # its text has an entity that is not declared
            break
        if not children:
            break
        found += children
        element = random.choice(children)
    return found
