"""Other people's programs, unmodified, as ./install leaves them. On a peer, only its dialect's cases run."""

import functools
import os
import re
import subprocess
from pathlib import Path

import pytest

PREFIX = Path(os.environ.get("ROTA_CLIENTS", "/var/cache/rota-clients"))
PROGRAMS = Path(__file__).parent / "programs"


def is_served(dialect):
    return "ROTA_QMASTER" in os.environ or dialect == ("gridengine" if "SGE_ROOT" in os.environ else "slurm")


@functools.cache
def preloads():
    """For a Python that loads libdrmaa: ASan, the XDR that it wraps, and Grid Engine's jemalloc must come first."""
    needed = subprocess.getoutput('ldd "$DRMAA_LIBRARY_PATH"')
    early = ":".join(re.findall(r"=> (\S*lib(?:asan|tirpc|jemalloc)\S*)", needed))
    return f"LD_PRELOAD={early} ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0"


class Tools:
    primes = "9592"  # below 100000, which is what every workload counts
    conda_python = PREFIX / "conda/bin/python"
    debian_python = PREFIX / "debian/bin/python"
    preloads = staticmethod(preloads)
    debian = PREFIX / "debian/usr"

    def __init__(self, sh, admin, dialect):
        self.sh, self.admin, self.dialect = sh, admin, dialect
        self.is_slurm = dialect == "slurm"
        for program in PROGRAMS.glob("*.*"):
            sh.write(program.name, program.read_text())

    def lines(self, command, **options):
        return self.sh.out(command, timeout=180, **options).splitlines()

    def jobs(self):
        listing = "squeue -h -o %A" if self.is_slurm else "qstat -u '*' | awk 'NR > 2 { print $1 }'"
        return sorted(set(self.admin.out(listing).split()))

    def cancel_all(self):
        if jobs := self.jobs():
            self.admin.run(("scancel " if self.is_slurm else "qdel ") + " ".join(jobs))

    def await_file(self, name):
        self.sh.until((self.sh.cwd / name).exists, f"the file {name}", timeout=120)

    def await_empty_queue(self):
        self.sh.until(lambda: not self.jobs(), "an empty queue", timeout=120)


@pytest.fixture(params=["gridengine", "slurm"])
def dialect(request):
    return request.param


@pytest.fixture
def tools(sh, admin, dialect):
    if not is_served(dialect):
        pytest.skip("this peer has the other dialect")
    assert Tools.debian_python.exists(), "run tests/cluster/clients/install first"
    tools = Tools(sh, admin, dialect)
    yield tools
    tools.cancel_all()
    tools.await_empty_queue()
