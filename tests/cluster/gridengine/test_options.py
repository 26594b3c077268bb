"""options.txt, which the manual's table of options is checked against, is what Grid Engine documents."""

import gzip
import os
import re
from pathlib import Path

import pytest

SUBMITTING = ("qsub", "qalter", "qresub", "qrsh", "qlogin")


def documented(folder, command):
    """The options that have a paragraph in the command's page, unless that keeps them for other commands."""
    page = folder / "man1" / f"{'sge_submit' if command in SUBMITTING else command}.1.gz"
    source = re.sub(r"\\f.|\\(?=-)", "", gzip.decompress(page.read_bytes()).decode(errors="replace"))
    source = source.replace("-k{m|s|e[j]", "-km | -ks | -ke | -kej")
    options = set()
    for head, body in re.findall(r'(?ms)^\.(?:IP|SS) "?(-[^\n]*)(.*?)(?=^\.(?:IP|SS)|\Z)', source):
        kept = re.search(r"(?s)Available(.*?)(\.\s|, but)", body) if command in SUBMITTING else None
        if command in kept[1] if kept else command != "qresub" or head.startswith("-help"):
            options.update(re.findall(r"(?:^| \| )(--?[\w@]+)", head))
    return options


@pytest.mark.skipif("ROTA_QMASTER" in os.environ, reason="it reads Grid Engine's manual pages")
def test_no_option_of_the_manual_pages_is_missing():
    root = Path(os.environ["SGE_ROOT"])
    folder = next(path for path in (root / "man", (root / "util").resolve().parents[1] / "man") if path.exists())
    listed = {}
    for line in Path(__file__).with_name("options.txt").read_text().splitlines()[1:]:
        command, *options = line.split()
        listed.setdefault(command, set()).update(options)
    assert listed == {command: documented(folder, command) for command in listed}
