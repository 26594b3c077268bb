"""The RELAX NG schema, the manual and the qmaster agree on the vocabulary."""

import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[3] / "docs"
SCHEMA = DOCS / "rota-config.rng"
RNG = "{http://relaxng.org/ns/structure/1.0}"
DEFINITIONS = {define.get("name"): define for define in ET.parse(SCHEMA).iter(f"{RNG}define")}
KINDS = [ref.get("name") for ref in ET.parse(SCHEMA).find(f"{RNG}start").iter(f"{RNG}ref")]


def attributes_in(node):
    found = set()
    for child in node:
        if child.tag == f"{RNG}attribute":
            found.add(child.get("name"))
        elif child.tag != f"{RNG}element":
            found |= attributes_in(DEFINITIONS[child.get("name")] if child.tag == f"{RNG}ref" else child)
    return found


def offered_instead_of(admin, element):
    admin.write("probe.xml", f"<cluster>{element}</cluster>")
    listed = re.search(r"(?:a cluster has|it may have) (.*)", admin.run("rota config check probe.xml").stderr)[1]
    return set(listed.split(", ")) - {"none"}


def validate(path):
    return subprocess.run(["xmllint", "--noout", "--relaxng", SCHEMA, path], capture_output=True, text=True)


def test_the_schema_has_every_element(admin):
    assert set(KINDS) == offered_instead_of(admin, "<nonesuch/>")


@pytest.mark.parametrize("kind", KINDS)
def test_the_schema_and_the_manual_have_every_attribute(admin, kind):
    known = offered_instead_of(admin, f'<{kind} nonesuch="1"/>')
    assert attributes_in(DEFINITIONS[kind].find(f"{RNG}element")) == known
    manual = (DOCS / "configuration.md").read_text()
    assert [name for name in known | {kind} if f"`{name}`" not in manual] == []


def test_the_example_and_an_export_are_valid(admin):
    for path in (DOCS / "examples/campus.xml", admin.write("all.xml", admin.out("rota config export"))):
        assert validate(path).returncode == 0, validate(path).stderr


def test_a_wrong_word_is_not_valid(admin):
    assert validate(admin.write("wrong.xml", '<cluster><complex name="x" type="integre"/></cluster>')).returncode == 3
