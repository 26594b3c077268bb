"""Jobs on a host that has a processor for each slot keep to their own."""

import os
import re

import pytest

pytestmark = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs processors 0 and 1")

ALLOWED = "sed -n s/^Cpus_allowed_list:.//p /proc/self/status"
WAIT = "until [ -e gate ]; do sleep 0.05; done"


def pretending(topology):
    return {"HWLOC_SYNTHETIC": topology, "HWLOC_THISSYSTEM": "1"}


def start(cluster, sh, options=""):
    """Returns a job that stays, and its process id."""
    job = cluster.qsub(sh, options, f"echo $$; {WAIT}")
    return job, int(cluster.await_lines(sh, job)[0])


def test_two_jobs_have_disjoint_processors(sandbox, sh):
    with sandbox("--hosts 1 --slots 2"):
        sh.out(f"sbatch -o first --wrap 'echo $$; {WAIT}' && qsub -cwd -o second -b y 'echo $$; {WAIT}'")
        pids = [sh.until(lambda: sh.run(f"cat {name}").stdout, name) for name in ("first", "second")]
        first, second = (os.sched_getaffinity(int(pid)) for pid in pids)
    assert len(first) == len(second) == 1 and first != second


def test_a_host_with_more_slots_than_processors_confines_no_job(sandbox, sh):
    with sandbox("--hosts 1 --slots 3", env=pretending("core:2 pu:1")):
        assert sh.out(f"srun {ALLOWED}") == sh.out(ALLOWED)


def test_hosts_that_share_a_machine_confine_no_job(sandbox, sh):
    with sandbox("--hosts 2 --slots 1"):
        assert sh.out(f"srun {ALLOWED}") == sh.out(ALLOWED)


def test_a_jobs_share_on_another_host_is_confined_even_without_cgroups(sandbox, admin, sh):
    with sandbox("--hosts 1 --slots 2"):
        command = "exec rota-execd --name=node2 --slots=2 --cgroup=none --spool=$PWD/spool"
        with admin.start(command, env=pretending("core:2 pu:1")) as execd:
            try:
                sh.until(lambda: "node2" in sh.out("sinfo -hN -t idle"), "the second host")
                assert sh.out("srun -N2 nproc") == "1\n1\n"
                assert sh.out("srun -N2 -c2 nproc") == "2\n2\n"
            finally:
                execd.terminate()


class TestTwoCores:
    @pytest.fixture(scope="class", autouse=True)
    def host(self, sandbox):
        with sandbox("--hosts 1 --slots 2", env=pretending("core:2 pu:1")):
            yield

    @pytest.mark.parametrize("options, count", [("", 1), ("-pe smp 2", 2), ("-l exclusive", 2)])
    def test_nproc_gives_the_allocation(self, sh, options, count):
        assert sh.out(f"qrsh -now no {options} nproc") == f"{count}\n"

    def test_a_job_cannot_widen_its_set(self, sh):
        if sh.out("srun cat /proc/self/cgroup") == sh.out("cat /proc/self/cgroup"):
            pytest.skip("needs cgroups")
        assert sh.out("srun taskset -c 0,1 nproc") == "1\n"

    def test_steps_divide_their_jobs_processors(self, sh):
        step = f"srun -n1 --exact bash -c '{ALLOWED} >>seen; until [ $(wc -l <seen) = 2 ]; do sleep 0.05; done'"
        sh.write("steps", f"{step} & {step} & wait")
        sh.out("salloc -n2 bash steps")
        assert sorted(sh.read("seen").split()) == ["0", "1"]

    def test_cpu_bind_keeps_within_the_job(self, cluster, sh):
        assert sorted(sh.out(f"srun -n2 --cpu-bind=cores {ALLOWED}").split()) == ["0", "1"]
        start(cluster, sh)
        assert sh.out(f"srun --cpu-bind=cores {ALLOWED}") == "1\n"
        assert "the job may use 0x2" in sh.run("srun --cpu-bind=map_cpu:0 true").stderr

    @pytest.mark.parametrize("binding, seen", [("explicit:0,1", "1 1"), ("linear:2", "none 0")])
    def test_a_binding_chooses_within_the_slots(self, sh, binding, seen):
        script = f"'echo ${{SGE_BINDING-none}} $({ALLOWED})'"
        assert sh.out(f"qrsh -now no -binding {binding} {script}") == seen + "\n"

    def test_a_new_execd_knows_what_is_held(self, cluster, admin, sh):
        start(cluster, sh)
        admin.out("rota daemon stop node1; rota daemon start node1")
        assert sh.out(f"srun {ALLOWED}") == "1\n"

    def test_a_site_may_leave_jobs_free(self, cluster, sh):
        cluster.apply('<settings confine-cores="false"/>')
        assert sh.out(f"srun {ALLOWED}") == sh.out(ALLOWED)

    def test_a_job_runs_near_its_gpu(self, cluster, sh):
        cluster.apply('<host name="node1"><gpu id="0" type="t4" cpus="1"/></host>')
        assert sh.out(f"srun --gpus=1 {ALLOWED}") == "1\n"

    @pytest.fixture
    def subordinate(self, cluster):
        cluster.apply("""<queue name="all.q" hosts="node1" slots="2"/>
            <queue name="high.q" hosts="node1" slots="2" subordinate-slots="2" subordinates="all.q:0:sr"/>""")

    def test_a_job_ends_up_on_the_processor_of_the_one_that_it_suspends(self, cluster, subordinate, sh):
        _, kept = start(cluster, sh, "-q all.q")
        start(cluster, sh, "-q all.q")
        _, high = start(cluster, sh, "-q high.q")
        sh.until(lambda: os.sched_getaffinity(high) == {1}, "the suspended job's processor")
        assert os.sched_getaffinity(kept) == {0}

    def test_a_job_that_resumes_moves_to_a_free_processor(self, cluster, subordinate, admin, sh):
        first, _ = start(cluster, sh, "-q all.q")
        _, low = start(cluster, sh, "-q all.q")
        _, high = start(cluster, sh, "-q high.q")
        sh.until(lambda: os.sched_getaffinity(high) == {1}, "the suspended job's processor")
        admin.out("rota daemon stop node1; rota daemon start node1")
        sh.out(f"qdel {first}")
        sh.until(lambda: os.sched_getaffinity(low) != os.sched_getaffinity(high), "a move")
        assert os.sched_getaffinity(low) | os.sched_getaffinity(high) == {0, 1}


class TestOneCoreOfTwoThreads:
    @pytest.fixture(scope="class", autouse=True)
    def host(self, sandbox):
        with sandbox("--hosts 1 --slots 2", env=pretending("core:1 pu:2")):
            yield

    def test_a_slot_is_a_thread(self, sh):
        assert sh.out("srun nproc") == "1\n"

    @pytest.mark.parametrize("option", ["--hint=nomultithread", "--threads-per-core=1"])
    def test_a_whole_host_may_be_used_by_cores(self, sh, option):
        assert sh.out(f"salloc -Q --exclusive {option} srun -n1 nproc") == "1\n"

    def test_a_site_may_make_a_slot_a_core(self, cluster, sh):
        cluster.apply('<settings slot-unit="core"/>')
        assert re.search(r"\bCPUTot=1\b", sh.out("scontrol show node"))
        assert sh.out("srun nproc") == "2\n"
        assert sh.out("srun --hint=nomultithread nproc") == "1\n"
