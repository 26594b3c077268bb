"""--json of squeue, sinfo and sacct."""

import json

import pytest


def queued(sh, job):
    """Slurm lists all jobs, whatever the options."""
    (found,) = [each for each in json.loads(sh.out("squeue --json"))["jobs"] if str(each["job_id"]) == job]
    return found


def accounted(slurm, job):
    slurm.history(job, "State", options="")
    (found,) = json.loads(slurm.sh.out(f"sacct --json -j {job}"))["jobs"]
    return found


def assert_has(found, **expected):
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(("command", "plugin", "key"), [
    ("squeue", "openapi/v0.0.38", "jobs"), ("sinfo", "openapi/v0.0.38", "nodes"),
    ("sacct", "openapi/dbv0.0.38", "jobs"),
])
def test_the_frame_of_a_document(sh, command, plugin, key):
    document = json.loads(sh.out(f"{command} --json"))
    assert set(document) == {"meta", "errors", key}
    assert (document["meta"]["plugin"]["type"], document["meta"]["Slurm"]["version"]["major"]) == (plugin, 22)


def test_a_running_job(slurm, sh):
    found = queued(sh, slurm.start("-J runs -t 10 -w node2 -c 2 --mem=1G"))
    assert_has(
        found, name="runs", job_state="RUNNING", nodes="node2", cpus=2, time_limit=10, memory_per_node=1024,
        memory_per_cpu=None, user_name="user1", batch_flag=True, array_task_id=None,
        tres_alloc_str="cpu=2,mem=1G,node=1,billing=2",
    )
    assert found["end_time"] - found["start_time"] == 600
    assert_has(found["job_resources"]["allocated_nodes"][0], nodename="node2", memory_allocated=1024)
    assert len(found) == 111


def test_a_waiting_array(slurm, sh):
    job = slurm.submit("-H -a 1-3%2")
    assert_has(
        queued(sh, job), job_state="PENDING", state_reason="JobHeldUser", array_job_id=int(job), array_task_id=None,
        array_task_string="1-3%2", array_max_tasks=2, start_time=0, time_limit=None, tres_alloc_str="",
    )


def test_a_users_text_stays_text(slurm, sh):
    job = slurm.submit(r"""-H -J 'a"b\größe' --comment=$'x\ty\n}'""")
    assert_has(queued(sh, job), name='a"b\\größe', comment="x\ty\n}")


def test_nodes(slurm, sh):
    slurm.start("-w node2 --mem=1G")
    slurm.take_out("node2", "DRAIN")
    first, second, _ = json.loads(sh.out("sinfo --json"))["nodes"]
    assert_has(first, name="node1", state="idle", state_flags=[], partitions=["all.q"], cpus=4, tres_used=None)
    assert_has(
        second, state="mixed", state_flags=["DRAIN"], reason="disk", reason_set_by_user="root", alloc_cpus=1,
        idle_cpus=3, alloc_memory=1024, real_memory=8192,
    )
    assert len(first) == 45


def test_an_ended_job_with_its_script(slurm):
    job = slurm.submit("-J ends -t 10 -w node3 --mem=1G")
    found = accounted(slurm, job)
    assert_has(found, job_id=int(job), name="ends", nodes="node3", user="user1", required={"CPUs": 1, "memory": 1024})
    assert (found["state"]["current"], found["time"]["limit"]) == ("COMPLETED", 10)
    assert {"type": "mem", "name": None, "id": 2, "count": 1024} in found["tres"]["allocated"]
    (step,) = found["steps"]
    assert_has(step, state="COMPLETED", nodes={"list": ["node3"], "count": 1, "range": "node3"})
    assert step["step"]["id"] == "batch"


def test_a_signal_is_spelled_out(slurm):
    (step,) = accounted(slurm, slurm.submit("", "kill -9 $$"))["steps"]
    assert_has(step["exit_code"], status="SIGNALED", return_code=None, signal={"signal_id": 9, "name": "Killed"})


@pytest.mark.differs("--json keeps to the jobs and nodes that the other options choose.")
def test_filters_hold(slurm, sh):
    slurm.submit("-H -J a"), slurm.submit("-H -J b")
    assert [job["name"] for job in json.loads(sh.out("squeue --json -n b"))["jobs"]] == ["b"]
    assert [node["name"] for node in json.loads(sh.out("sinfo --json -n node2"))["nodes"]] == ["node2"]


@pytest.mark.differs("sacct --json gives the exit status of a job that failed, where Slurm 22.05 reports success.")
def test_the_exit_status_of_a_failed_job(slurm):
    assert accounted(slurm, slurm.submit("", "exit 3"))["exit_code"] == {"status": "ERROR", "return_code": 3}
