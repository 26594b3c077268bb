"""srun starts programs of Open MPI through PMIx, and those of MPICH through PMI."""

import os
import subprocess
from pathlib import Path

import pytest

# Debian's headers of MPICH bring Slurm's library with them, and its binary interface is fixed.
SOURCE = r"""
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#ifdef WITH_MPICH
typedef int MPI_Comm;
enum { MPI_COMM_WORLD = 0x44000000, MPI_INT = 0x4c000405, MPI_SUM = 0x58000003, MPI_INFO_NULL = 0x1c000000,
       MPI_COMM_TYPE_SHARED = 1 };
int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Abort(MPI_Comm, int), MPI_Comm_rank(MPI_Comm, int *),
    MPI_Comm_size(MPI_Comm, int *), MPI_Allreduce(const void *, void *, int, int, int, MPI_Comm),
    MPI_Comm_split_type(MPI_Comm, int, int, int, MPI_Comm *);
#else
#include <mpi.h>
#endif

int main(int argc, char **argv)
{
    int rank, size, sum, near;
    MPI_Comm host;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (argc > 1 && rank == 1) {
        strcmp(argv[1], "abort") ? _exit(5) : (void)MPI_Abort(MPI_COMM_WORLD, 7);
    }
    while (argc > 1) {
        pause();
    }
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &near);
    if (rank == 0) {
        printf("%d ranks, sum %d, %d on this host\n", size, sum, near);
    }
    return MPI_Finalize();
}
"""

# The test's hosts have only loopback, and share a few cores.
SETTINGS = {
    "OMPI_MCA_btl": "tcp,vader,self",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "UCX_TLS": "posix,self",  # over TCP, MPICH 4.0 can hang in its own MPI_Finalize
    "UCX_LOG_LEVEL": "error",
}
ON_DEMAND = {"OMPI_MCA_pmix_base_async_modex": "1", "OMPI_MCA_pmix_base_collect_data": "0"}
PAIRS = "-N 2 --ntasks-per-node=2"
ANSWER = "4 ranks, sum 6, 2 on this host\n"


@pytest.fixture(scope="module")
def built():
    folder = Path(os.environ["ISOLATE_DIR"]) / "mpi"
    folder.mkdir(mode=0o755, exist_ok=True)
    (folder / "ranks.c").write_text(SOURCE)
    for line in ("mpicc.openmpi -o openmpi ranks.c", "gcc -DWITH_MPICH -o mpich ranks.c -l:libmpich.so.12"):
        subprocess.run(line.split(), cwd=folder, check=True, umask=0o022)
    return folder


def test_the_kinds_are_listed(sh):
    done = sh.run("srun --mpi=list")
    assert {"none", "pmi2", "pmix"} <= set((done.stdout + done.stderr).split())


def test_pmi2_starts_mpich(slurm, sh, built):
    assert sh.out(f"srun --mpi=pmi2 -N 1 -n 2 {built}/mpich", env=SETTINGS) == "2 ranks, sum 1, 2 on this host\n"


def test_pmix_starts_open_mpi(slurm, sh, built):
    assert sh.out(f"srun --mpi=pmix -N 1 -n 2 {built}/openmpi", env=SETTINGS) == "2 ranks, sum 1, 2 on this host\n"


def test_with_none_each_task_is_alone(slurm, sh, built):
    assert sh.out(f"srun --mpi=none -n 2 {built}/mpich", env=SETTINGS) == "1 ranks, sum 0, 1 on this host\n" * 2


@pytest.mark.differs("srun serves both PMIx and PMI unless --mpi names one, so no MPI program needs the option.")
@pytest.mark.parametrize(
    "program, order, more",
    [("openmpi", "block", {}), ("openmpi", "cyclic", ON_DEMAND), ("mpich", "block", {}), ("mpich", "cyclic", {})],
)
def test_a_program_spans_nodes_with_no_option(slurm, sh, built, program, order, more):
    assert sh.out(f"srun {PAIRS} -m {order} {built}/{program}", env={**SETTINGS, **more}) == ANSWER


@pytest.mark.differs("A task that aborts or leaves an MPI program ends the step, and srun exits with its status.")
@pytest.mark.parametrize("program", ["openmpi", "mpich"])
@pytest.mark.parametrize("how, status", [("abort", 7), ("die", 5)])
def test_a_failed_rank_ends_the_others(slurm, sh, built, program, how, status):
    assert sh.run(f"srun -N 2 -n 3 {built}/{program} {how}", env=SETTINGS).returncode == status
    assert [path for path in Path("/dev/shm").glob("vader*") if path.stat().st_uid == sh.entry.pw_uid] == []


def test_mpirun_reaches_the_other_nodes_through_srun(slurm, sh, built):
    line = f"salloc {PAIRS} mpirun.openmpi --bind-to none --mca oob_tcp_if_include lo {built}/openmpi"
    done = sh.run(line, env=SETTINGS)
    assert done.stdout == ANSWER and "srun" not in done.stderr
