"""What the fault harness (tests/faults) has found, one case each."""

import os
import re
import signal
from pathlib import Path

import pytest


def reason(sh, host):
    return sh.out(f"sinfo -hR -n {host} -o %E").strip()


def test_a_host_that_failed_a_start_takes_jobs_again_by_itself(cluster, admin, sh):
    scratch = admin.cwd / "scratch"
    cluster.apply(f'<settings load-interval="1"/><queue name="missing.q" hosts="node1" tmpdir="{scratch}"/>')
    job = cluster.qsub(sh, "-q missing.q", "echo ran")
    sh.until(lambda: "can't make the scratch folder" in reason(sh, "node1"), "the drain")
    scratch.mkdir()
    assert cluster.await_lines(sh, job) == ["ran"]
