"""Workflow tools run a workload, a job that fails and one that is cancelled."""

import signal

import pytest

SNAKEMAKE_WAYS = [
    ("gridengine", "--cluster 'qsub -terse -cwd -j y' --cluster-cancel qdel"),
    ("gridengine", "--drmaa ' -j y -l h_rt=0:{resources.runtime}:0'"),
    ("slurm", "--cluster 'sbatch --parsable' --cluster-cancel scancel"),
    ("slurm", "--slurm"),
    pytest.param(
        "slurm", "--drmaa ' --time={resources.runtime} --mem={resources.mem_mb}'",
        marks=pytest.mark.differs("The DRMAA library takes Slurm's options too."),
    ),
]


@pytest.mark.parametrize("dialect", [pytest.param("gridengine", marks=pytest.mark.clients), "slurm"])
def test_batchtools(tools):
    assert tools.lines(f"Rscript with_batchtools.R {tools.dialect}") == [tools.primes, "3", "4"]
    tools.await_empty_queue()


@pytest.mark.clients
def test_dask(tools):
    said = tools.lines(f"{tools.conda_python} with_dask.py {tools.dialect}")
    assert said == ["3", tools.primes, "ValueError", "2", "1"]
    tools.await_empty_queue()


@pytest.mark.clients
def test_parsl(tools):
    said = tools.lines(f"{tools.conda_python} with_parsl.py {tools.dialect}")
    assert said == [tools.primes, "TypeError", "BadStateException"]
    tools.await_empty_queue()


@pytest.mark.clients
@pytest.mark.parametrize("dialect", ["slurm"])
def test_submitit(tools):
    assert tools.lines(f"{tools.conda_python} with_submitit.py") == [tools.primes, "FailedJobError", "CANCELLED"]


@pytest.mark.clients
@pytest.mark.parametrize("dialect, way", SNAKEMAKE_WAYS)
class TestSnakemake:
    @staticmethod
    def line(tools, target, way):
        """With CI=true it looks at its jobs every second, not every ten."""
        options = "-s primes.smk --jobs 4 --latency-wait 1 --max-status-checks-per-second 1"
        return f"CI=true {tools.preloads()} exec {tools.debian_python} -m snakemake {target} {options} {way}"

    def test_runs_a_workflow(self, tools, way):
        tools.lines(self.line(tools, "total", way))
        assert tools.sh.read("total").split() == [tools.primes]

    def test_reports_a_failed_job(self, tools, way):
        done = tools.sh.run(self.line(tools, "never", way), timeout=180)
        # To DRMAA a job that exits is done, so there Snakemake notices only that its file is missing.
        complaint = "MissingOutputException" if "--drmaa" in way else "Error in rule fail"
        assert done.returncode == 1 and complaint in done.stderr
        assert (tools.sh.cwd / "tried").exists()

    def test_cancels_its_jobs_when_interrupted(self, tools, way):
        default = dict(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        snakemake = tools.sh.start(self.line(tools, "late", way), **default)
        tools.await_file("lingering")
        snakemake.send_signal(signal.SIGINT)
        snakemake.communicate(timeout=120)
        tools.await_empty_queue()
