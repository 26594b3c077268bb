"""How `rota config` reads, prints and edits files."""

import xml.etree.ElementTree as ET

import pytest

PAIRS = '<pe name="pairs" allocation="2"/>'


def exported(admin, path):
    return ET.fromstring(admin.out("rota config export")).find(path)


@pytest.mark.parametrize(
    ("text", "start", "named"),
    [
        ("", "x.xml:1:", "empty"),
        (f"\n{PAIRS}", "x.xml:2:", "<cluster>"),
        ('<cluster name="ours"/>', "x.xml:1:", "name"),
        ('<cluster xmlns="urn:other"/>', "x.xml:1:", "namespace"),
        (f"<cluster>\n{PAIRS}\nslots=4\n\n</cluster>", "x.xml:3:", "slots=4"),
        ("<cluster>\n<global><![CDATA[hidden]]></global></cluster>", "x.xml:2:", "hidden"),
        ("<cluster><global><resource>\n<more/></resource></global></cluster>", "x.xml:2:", "<more>"),
        ('\n<!DOCTYPE cluster [<!ENTITY e "x">]><cluster/>', "x.xml:2:", "DOCTYPE"),
        ('<cluster>\n<pe name="&nbsp;"/></cluster>', "x.xml:2:", "nbsp"),
        (f"<cluster>\n{PAIRS}", "x.xml:2:", "cluster"),
        ("<cluster/>\n<cluster/>", "x.xml:2:", "Extra content"),
        ("<cluster>" + "\n" * 70000 + "<nonesuch/></cluster>", "x.xml:70001:", "nonesuch"),
        (f'<cluster><pe name="{"x" * 200000}"/></cluster>', "x.xml:1:", "limit of 131072"),
        (f"<cluster>{' ' * (4 << 20)}</cluster>", "rota config: x.xml:", "limit of 4 MiB"),
    ],
    ids=lambda value: value[:24],
)
def test_what_is_no_configuration_is_refused_with_its_place(sh, text, start, named):
    sh.write("x.xml", text)
    done = sh.run("rota config check x.xml")
    assert (done.returncode, done.stderr[: len(start)], named in done.stderr) == (1, start, True), done.stderr


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1", "windows-1252"])
def test_text_comes_back_as_it_was_written(cluster, admin, encoding):
    text = f"""<?xml version="1.0" encoding="{encoding}"?>
        <?xml-model href="rota.rng"?>
        <cluster><!-- a note -->
          <complex name="room" type="string"/>
          <global><resource name="room" value="café &amp; &lt;&quot;b&#x61;r'"/></global>
        </cluster>"""
    admin.write("x.xml", text.encode(encoding))
    admin.out("rota config apply x.xml")
    assert exported(admin, "global/resource").get("value") == "café & <\"bar'"


def test_several_files_are_one_change(cluster, admin):
    admin.write("queue.xml", '<cluster><queue name="x.q" hosts="node1" pes="pairs"/></cluster>')
    done = admin.out("rota config apply queue.xml -", stdin=f"<cluster>{PAIRS}</cluster>")
    assert sorted(done.splitlines()) == ["added pe pairs", "added queue x.q"]


def test_diff_shows_the_old_and_the_new(cluster, admin):
    cluster.apply(PAIRS)
    done = admin.run("rota config diff -", stdin='<cluster><pe name="pairs" allocation="3"/></cluster>')
    assert (done.returncode, done.stdout) == (1, f'- {PAIRS}\n+ {PAIRS.replace("2", "3")}\n')


def test_edit_removes_only_what_it_showed(cluster, admin):
    cluster.apply(PAIRS)
    assert admin.out("EDITOR='sed -i /pairs/d' rota config edit pe") == "removed pe pairs\n"
    assert exported(admin, "queue[@name='all.q']") is not None


@pytest.mark.parametrize(
    "editor",
    ["sed -i s/pe_slots/sideways/ $1", "sed -i /smp/d $1; exit 1", "rota config apply other.xml"],
    ids=["wrong", "failed", "overtaken"],
)
def test_a_refused_edit_keeps_its_text(cluster, admin, editor):
    admin.write("other.xml", f"<cluster>{PAIRS}</cluster>")
    admin.write("editor", f"#!/bin/sh\n{editor}\n")
    before = exported(admin, "pe[@name='smp']").attrib
    done = admin.run("TMPDIR=$PWD EDITOR=./editor rota config edit")
    (draft,) = admin.cwd.glob("rota-*.xml")
    assert (done.returncode, str(draft) in done.stderr) == (1, True)
    assert exported(admin, "pe[@name='smp']").attrib == before
