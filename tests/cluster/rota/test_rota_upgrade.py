"""Two real releases, one daemon at a time. `scripts/test upgrade` builds them; test_rota_versions.py needs none."""

import contextlib
import os
import shutil
from pathlib import Path

import pytest

THIS = Path(shutil.which("rota") or ".").parent
GATED = "echo ran; until [ -e gate ]; do sleep 0.05; done; exit 5"


def build(name):
    if name not in os.environ:
        pytest.skip("it needs another build: scripts/test upgrade")
    return Path(os.environ[name])


def on_path(folder):
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


@contextlib.contextmanager
def gated_jobs(cluster, sh):
    """A job on each of two hosts, which must run once and keep its result."""
    jobs = [cluster.qsub(sh, f"-l hostname=node{number}", GATED) for number in (1, 2)]
    for job in jobs:
        cluster.await_lines(sh, job)
    yield jobs
    assert cluster.states() == {job: {"r"} for job in jobs}
    sh.write("gate", "")
    cluster.await_end(*jobs)
    assert [cluster.lines(sh, job) for job in jobs] == [["ran"]] * 2
    assert sh.out(f"sacct -nXP -j {','.join(jobs)} -o ExitCode").split() == ["5:0"] * 2


def use(sh, folder):
    """Attached jobs and steps, on both hosts, by the commands of one release."""
    assert sh.out("qrsh -now n -l hostname=node1 cat", stdin="echo\n", env=on_path(folder)) == "echo\n"
    assert sorted(sh.out("srun -N 2 hostname", env=on_path(folder)).split()) == ["node1", "node2"]
    assert " r " in sh.out("qstat", env=on_path(folder))


def upgrade(admin, daemon, folder):
    admin.out(f"rota daemon stop {daemon} && rota daemon start {daemon}", env=on_path(folder))
    assert Path(f"/proc/{admin.out(f'rota daemon pid {daemon}').strip()}/exe").resolve().parent == folder


def test_from_the_last_release(cluster, sandbox, admin, sh):
    last = build("ROTA_LAST_RELEASE")
    with sandbox("--hosts 2", env=on_path(last)), contextlib.ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PATH", on_path(last)["PATH"])
            jobs = stack.enter_context(gated_jobs(cluster, sh))
        assert "upgrade the qmaster first" in sh.run("qstat").stderr
        for daemon in ("qmaster", "node1", "node2"):
            upgrade(admin, daemon, THIS)
            use(sh, last)
            use(sh, THIS)
        sh.out(f"qmod -sj {jobs[0]}; qmod -usj {jobs[0]}")
        assert sh.out(f"sstat -nP -a -j {jobs[1]} -o MaxRSS").strip()


def test_three_qmasters_to_the_next_release(cluster, sandbox, admin, sh):
    following = build("ROTA_NEXT_RELEASE")
    with sandbox("--hosts 2 --masters 3"), gated_jobs(cluster, sh):
        upgrade(admin, "qmaster1", following)
        # It follows, but never leads the two that are older.
        for _ in range(3):
            use(sh, THIS)
            leader = admin.out("rota daemon pid qmaster").strip()
            assert leader != admin.out("rota daemon pid qmaster1").strip()
            admin.out("rota daemon stop qmaster && rota daemon start qmaster")
        for daemon in ("qmaster2", "qmaster3", "node1", "node2"):
            upgrade(admin, daemon, following)
            use(sh, THIS)
        use(sh, following)
