"""The manual's pages on Grid Engine and Slurm say what the commands and the tests do."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
LISTS = ROOT.glob("tests/cluster/*/options.txt")
COMMANDS = {line.split()[0] for path in LISTS for line in path.read_text().splitlines()[1:]} | {"seff"}


def test_the_generated_pages_are_fresh(admin):
    admin.out(f"{ROOT}/scripts/dialect-docs --check", env={"BUILD_DIR": ""})


def test_nine_of_grid_engines_options_in_ten_are_honoured():
    total, honoured = re.search(r"\| all \| (\d+) \| (\d+)", (ROOT / "docs/gridengine-options.md").read_text()).groups()
    assert int(honoured) >= 0.9 * int(total)


@pytest.mark.parametrize("command", sorted(COMMANDS))
def test_a_command_has_a_manual_page_that_is_installed(command):
    page = f"docs/man/{command}.1"
    assert (ROOT / page).exists() and any(page in part.read_text() for part in ROOT.glob("clients/**/*.am"))
