"""The benchmark's simulated hosts, at a small size. They fail it if one is overfilled or disowned."""

import json
from pathlib import Path

import pytest

SCALE = Path(__file__).resolve().parents[2] / "bench/scale"


@pytest.fixture
def accounts_put_back():
    before = {path: path.read_text() for path in (Path("/etc/passwd"), Path("/etc/group"))}
    yield
    for path, text in before.items():
        path.write_text(text)


def test_a_flood_runs_whole_through_a_killed_qmaster(admin, accounts_put_back):
    options = "--hosts 100 --jobs 6400 --users 20 --widest 1 --seconds 0.5 restart drain"
    lines = admin.out(f"rota sandbox --hosts 1 -- {SCALE} {options}").splitlines()
    figures = {name: value for line in lines for name, value in json.loads(line).items()}
    assert figures["running"] >= 0.99 * 100 * 64
    assert figures["drained_jobs"] > figures["running"]
