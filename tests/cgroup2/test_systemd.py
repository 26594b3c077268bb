"""An execd under real systemd. Only the virtual machine of tests/cgroup2/run may run this."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[2] / "system"
UNITS = Path("/run/systemd/system")
HOG = "/usr/bin/python3 -S -c 'b\"x\" * (200 << 20)'"


def out(command):
    return subprocess.run(command, shell=True, check=True, text=True, stdout=subprocess.PIPE, timeout=300).stdout


def until(probe):
    deadline = time.monotonic() + 120
    while not (value := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return value


@pytest.fixture(autouse=True)
def in_the_guest(tmp_path, monkeypatch):
    assert "guest.service" in Path("/proc/self/cgroup").read_text()
    monkeypatch.chdir(tmp_path)


def read_unit(name):
    text = (SOURCES / f"{name}.service.in").read_text()
    return re.sub(r"(?m)^(Condition|Wants=|EnvironmentFile=).*", "", text)


def start_execd(host, example, more):
    variables = " ".join(f"{name}={value}" for name, value in os.environ.items() if name.startswith("ROTA_"))
    program = f"{shutil.which('rota-execd')} --name={host} --spool=/disk/{host}"
    unit = example.replace('"@bindir@/rota-execd"', program)
    (UNITS / f"{host}.service").write_text(
        f"{unit}\n[Unit]\nDefaultDependencies=no\n[Service]\nEnvironment={variables}\n{more}")
    out(f"systemctl daemon-reload && systemctl start {host}")
    until(lambda: f"NodeName={host}" in out("scontrol show node"))
    assert "Containment=cgroup-v2" in out(f"scontrol show node {host}")


def state(job):
    return out(f"sacct -nPX -j {job} -o State").strip()


def test_the_units_keep_a_job_and_its_limit_through_a_reload_and_a_restart():
    holder = read_unit("rota-jobs")
    (UNITS / "rota-jobs.service").write_text(holder + "[Unit]\nDefaultDependencies=no\n")
    start_execd("held", read_unit("rota-execd"), "")
    script = f"cat /proc/self/cgroup >own; until [ -e gate ]; do sleep 0.3; done; {HOG}"
    Path("job").write_text(f"#!/bin/sh\n{script}\n")
    job = out("sbatch --parsable -w held --mem=64M job").strip()
    own = until(lambda: Path("own").exists() and Path("own").read_text())
    assert own.startswith("0::/system.slice/rota-jobs.service/rota.")
    out("systemctl daemon-reload && systemctl restart held")
    assert out("srun -w held echo ran") == "ran\n" and state(job) == "RUNNING"
    Path("gate").touch()
    until(lambda: state(job) != "RUNNING")
    assert state(job) == "OUT_OF_MEMORY"
    assert out("systemctl is-active held rota-jobs").split() == ["active", "active"]


def test_an_execd_moves_itself_to_a_leaf_of_its_own_delegated_cgroup():
    start_execd("own", '[Service]\nExecStart="@bindir@/rota-execd"', "Delegate=yes\n")
    pid = out("systemctl show --value -p MainPID own").strip()
    assert Path(f"/proc/{pid}/cgroup").read_text() == "0::/system.slice/own.service/rota.daemons\n"
    assert out("srun -w own cat /proc/self/cgroup").startswith("0::/system.slice/own.service/rota.")


def test_a_sandbox_has_cgroups_in_a_scope_and_none_in_a_cgroup_that_it_shares():
    assert "Containment=subreaper" in out("scontrol show node node1")
    scope = "systemd-run -q --scope -p Delegate=yes"
    assert "Containment=cgroup-v2" in out(f"{scope} rota sandbox --hosts 1 -- scontrol show node")
