"""options.txt, which the manual's table of options is checked against, is what Slurm documents."""

import gzip
import os
import re
import shutil
from pathlib import Path

import pytest


def documented(folder, command):
    """The options that head a paragraph in the OPTIONS section of the command's page."""
    source = re.sub(r"\\f.|\\(?=-)", "", gzip.decompress((folder / f"{command}.1.gz").read_bytes()).decode())
    section = re.search(r'(?ms)^\.SH "?OPTIONS(.*?)^\.SH', source)[1]
    heads = re.findall(r"(?m)^\.TP.*\n(-.*)", section)
    return {option for head in heads for option in re.findall(r"(?:^|, +)(--?\w[-\w]*)", head)}


@pytest.mark.skipif("ROTA_QMASTER" in os.environ, reason="it reads Slurm's manual pages")
def test_no_option_of_the_manual_pages_is_missing():
    folder = Path(shutil.which("sbatch")).parents[1] / "share/man/man1"
    listed = {}
    for line in Path(__file__).with_name("options.txt").read_text().splitlines()[1:]:
        command, *options = line.split()
        listed.setdefault(command, set()).update(options)
    assert listed == {command: documented(folder, command) for command in listed}
