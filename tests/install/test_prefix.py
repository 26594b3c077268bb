"""A clone that was built, installed to /opt/rota and deleted, on a machine that has no package of Rota."""

import shutil
from pathlib import Path

import pytest
from machines import PACKAGES, Machine, outside

PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def machine():
    assert not (PACKAGES / "clone").exists()
    machine = Machine("node3")
    machine.await_boot()
    machine.out("dpkg -i /var/cache/apt/archives/*.deb")
    outside(f"cp -a {PACKAGES}/staged/. {machine.path('/')}")
    yield machine
    machine.stop()


def test_it_runs_the_demos_workload(machine):
    """The machine has none of the project but the demo's script. The examples are the installed ones."""
    machine.out("useradd -m ada; mkdir -p /demo/scripts; ln -s /opt/rota/share/doc/rota /demo/docs")
    shutil.copy(PROJECT / "scripts/demo", machine.path("/demo/scripts"))
    said = machine.out("/opt/rota/bin/rota sandbox --hosts 4 --slots 2 --config /demo/docs/examples/campus.xml "
                       "-- /demo/scripts/demo --in-sandbox", "ada")
    assert said.endswith("There are 1857859 primes up to 30000000.\n")


def test_it_becomes_a_cluster_under_systemd(machine):
    machine.out("/opt/rota/bin/rota init && /opt/rota/bin/rota join node3")
    said = machine.out(". /var/lib/rota/default/common/settings.sh; rota doctor >&2; qrsh 'command -v srun'")
    assert said == "/opt/rota/bin/srun\n"
