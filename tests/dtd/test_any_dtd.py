"""Real families of DTDs, the corner cases, and the W3C suite."""

import csv
import json

import pytest
from lxml import etree

from dtdbind.binding.project import Job
from dtdbind.tools.validate import FileValidator
from support import (
    SHARED,
    generate,
    is_formatted,
    lxml_tree,
    needs_shared,
    quietly,
    run,
    shared,
)


def facts(tree, schema):
    """Each element's name, values and content, with what the DTD implies filled in."""
    for element in tree.iter(etree.Element):
        name = ":".join(filter(None, [element.prefix, etree.QName(element).localname]))
        declared = schema.elements.get(name)
        prefixes = {uri: prefix for prefix, uri in element.nsmap.items() if prefix}
        values = {}
        for key, value in element.items():
            key = etree.QName(key)
            prefix = key.namespace and prefixes.get(key.namespace, "xml")
            values[f"{prefix}:{key.localname}" if prefix else key.localname] = value
        for key, attribute in declared.attributes.items() if declared else ():
            if key in values and attribute.type != "CDATA":
                values[key] = " ".join(values[key].split())
            if attribute.default is not None and not key.startswith("xmlns"):
                values.setdefault(key, attribute.default)
        texts = [element.text or ""]
        for child in element:
            if isinstance(child.tag, str):
                texts.append("")
            texts[-1] += child.tail or ""
        if declared and not declared.content.has_text:
            texts = [text if text.strip() else "" for text in texts]
        yield name, values, texts


def check_package(job, verdicts, parse):
    package = generate(job)
    done = run(
        "verify", job.dtd, "--out", job.out, "--tests", job.tests, cwd=job.out.parent
    )
    assert done.returncode == 0, done.stdout[-3000:]
    assert is_formatted(job.out, job.tests)
    schema = package.__dtdbind__.binding.grammar
    for path, valid in verdicts.items():
        document = quietly(package.load, path)
        problems = document.validate()
        assert valid is None or (problems == []) == valid, (path, problems[:3])
        written = lxml_tree(document.root.to_xml())
        assert list(facts(written, schema)) == list(facts(parse(path), schema)), path
        assert document.to_bytes() == path.read_bytes()
        assert (
            quietly(type(document.root).from_xml, document.root.to_xml())
            == document.root
        )


def with_entities_of(dtd):
    class Local(etree.Resolver):
        def resolve(self, url, public_id, context):
            is_entry = url.startswith("http") or url.endswith(dtd.name)
            return self.resolve_filename(str(dtd), context) if is_entry else None

    parser = etree.XMLParser(load_dtd=True, resolve_entities=True, no_network=True)
    parser.resolvers.add(Local())
    return lambda path: etree.parse(path, parser).getroot()


@pytest.mark.parametrize("path", shared("families/*/family.json"))
def test_a_real_family(path, tmp_path):
    family = json.loads(path.read_text("utf-8"))
    dtd = path.parent / family["dtd"]
    job = Job(
        dtd=dtd, out=tmp_path / "pkg", tests=tmp_path / "tests", roots=(family["root"],)
    )
    verdicts = {
        path.parent / "docs" / name: valid for name, valid in family["valid"].items()
    }
    loadable = None not in verdicts.values()
    check_package(
        job,
        verdicts,
        with_entities_of(dtd) if loadable else lambda p: lxml_tree(p.read_bytes()),
    )


@pytest.mark.parametrize("path", shared("cases/*/case.json"))
def test_a_corner_case(path, tmp_path):
    case, dtd, document = (
        json.loads(path.read_text("utf-8")),
        path.parent / "schema.dtd",
        path.parent / "doc.xml",
    )
    assert (FileValidator()(document).problems == []) == case["valid"]
    job = Job(dtd=dtd, out=tmp_path / "pkg", tests=tmp_path / "tests")
    if path.parent.name != "internal-subset-adds":
        check_package(job, {document: case["valid"]}, with_entities_of(dtd))
        return
    check_package(job, {}, None)
    loaded = quietly(generate(job).load, document)
    content = "<entry>Harbour Office</entry><stamp>paid</stamp>"
    expected = f'<form state="closed" owner="desk">{content}</form>'
    assert loaded.root.to_xml() == expected
    assert [problem.path for problem in loaded.validate()] == ["/form", "/form/stamp"]
    assert loaded.to_bytes() == document.read_bytes()


@needs_shared
def test_the_w3c_suite_gets_its_verdicts():
    with (SHARED / "xmlconf" / "cases.tsv").open() as file:
        cases = {
            str(SHARED / "xmlconf" / row["path"]): row["type"]
            for row in csv.DictReader(file, delimiter="\t")
        }
    wrong = {}
    for path, expected in cases.items():
        problems, faults, failure = FileValidator()(SHARED / path)
        found = [*problems, *(fault for fault in faults if fault.invalidates)]
        if failure or bool(found) != (expected == "invalid"):
            wrong[path] = failure or found
    assert (len(cases), wrong) == (317, {})
    valid = [path for path, expected in cases.items() if expected == "valid"]
    assert run("validate", *valid).returncode == 0
    assert run("validate", *cases).returncode == 1
