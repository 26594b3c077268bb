"""mpirun and mpiexec find the allocation by themselves, and reach its hosts with no ssh."""

import subprocess

import pytest

# The test's hosts share a few cores. The sandbox's have only loopback, which Open MPI ignores unless told.
MPIRUN = "mpirun.openmpi --bind-to none --mca pml ob1 --mca btl tcp,self --mca mpi_yield_when_idle 1"
if not subprocess.check_output(["ip", "route"]):
    MPIRUN += " --mca oob_tcp_if_include lo --mca btl_tcp_if_include lo"
SLOW = pytest.mark.clients
LIBRARIES = [pytest.param("openmpi", marks=SLOW), pytest.param("mpich", marks=SLOW)]


def submit(tools, library, argument="", wait=True):
    """Returns the command line for a job that spans every host, and whose exit status is the launcher's."""
    if library == "openmpi":
        launcher = MPIRUN
        tools.sh.out("mpicc.openmpi -o primes -x c primes.mpi")
    else:
        # Over TCP, MPICH 4.0 can hang in its own MPI_Finalize.
        launcher = f"UCX_TLS=posix,self UCX_LOG_LEVEL=error {tools.debian}/bin/mpiexec.hydra"
        headers = f"{tools.debian}/include/$(gcc -print-multiarch)/mpich"
        tools.sh.out(f"gcc -I{headers} -o primes -x c primes.mpi -l:libmpich.so.12")
    tools.sh.write("ssh", "#!/bin/sh\necho ssh was called >&2\nexit 1\n")
    tools.sh.write("job.sh", f"#!/bin/bash\nPATH=$PWD:$PATH\n{launcher} ./primes {argument} >result\n")
    if tools.is_slurm:
        return f"sbatch {'--wait' * wait} -o log -N 3 --ntasks-per-node=3 job.sh"
    return f"qsub {'-sync y' * wait} -o log -j y -cwd -S /bin/bash -v PATH -pe mpi 9 job.sh"


def ranks():
    return subprocess.getoutput("ps -o stat= -C primes | grep -v Z").split()


@pytest.mark.parametrize("library", ["openmpi", LIBRARIES[1]])
def test_a_program_runs_on_every_host(tools, library):
    tools.lines(submit(tools, library) + " || ! cat log")
    count, *hosts = tools.sh.read("result").split()
    assert (count, len(hosts), set(hosts)) == (tools.primes, 9, {"node1", "node2", "node3"})


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_rank_that_aborts_fails_the_job(tools, library):
    assert tools.sh.run(submit(tools, library, "fail"), timeout=180).returncode != 0
    assert "MPI_ABORT" in tools.sh.read("log").upper()
    tools.sh.until(lambda: not ranks(), "the other ranks to end")


@pytest.mark.parametrize("library", LIBRARIES)
def test_cancelling_ends_the_ranks_on_every_host(tools, library):
    tools.lines(submit(tools, library, "linger", wait=False))
    tools.await_file("result")
    tools.sh.until(lambda: tools.primes in tools.sh.read("result"), "the count")
    assert len(ranks()) == 9
    tools.cancel_all()
    tools.await_empty_queue()
    tools.sh.until(lambda: not ranks(), "the ranks to end")
