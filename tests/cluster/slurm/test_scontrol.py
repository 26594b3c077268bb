"""scontrol shows and changes jobs, nodes and partitions."""

import re

import pytest


def test_a_jobs_detail(slurm, sh):
    job = slurm.start("-J fit -t 90 -N 2 -n 4 -w 'node[2-3]'")
    shown = slurm.show(f"job {job}")
    keys = "JobId JobName UserId JobState Partition TimeLimit NodeList BatchHost NumNodes NumCPUs NumTasks WorkDir"
    assert [shown[key] for key in keys.split()] == [
        job, "fit", "user1(61001)", "RUNNING", "all.q", "01:30:00", "node[2-3]", "node2", "2", "4", "4", str(sh.cwd),
    ]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", shown["StartTime"])
    assert sh.out(f"scontrol -o show job {job}").count("\n") == 1


def test_a_nodes_detail(slurm):
    slurm.start("-w node2 -c 3 --mem=1G")
    shown = slurm.show("node node2")
    keys = "NodeName CPUAlloc CPUTot RealMemory AllocMem State Partitions"
    assert [shown[key] for key in keys.split()] == ["node2", "3", "4", "8192", "1024", "MIXED", "all.q"]


@pytest.mark.parametrize(("command", "answer"), [
    ("hostnames 'a[08-10],b[1,3]'", "a08\na09\na10\nb1\nb3\n"),
    ("hostlist a1,a2,a3,a7,b", "a[1-3,7],b\n"),
])
def test_host_lists(slurm, sh, command, answer):
    assert sh.out(f"scontrol show {command}") == answer


def test_a_user_may_lower_a_time_limit_but_not_raise_it(slurm, sh, admin):
    job = slurm.start("-t 60")
    sh.out(f"scontrol update JobId={job} TimeLimit=30")
    assert sh.run(f"scontrol update JobId={job} TimeLimit=90").returncode == 1
    admin.out(f"scontrol update jobid={job} timelimit=+15")
    assert slurm.field(job, "%l") == ["45:00"]


def test_a_waiting_job_can_be_changed(slurm, sh):
    job = slurm.submit("-H", "hostname")
    sh.out(f"scontrol update JobId={job} JobName=renamed ReqNodeList=node3; scontrol release {job}")
    assert slurm.output(job) == ["node3"]
    assert slurm.history(job, "JobName") == [["renamed"]]


def test_a_requeued_job_counts_its_restarts(slurm, sh, admin):
    script = f'echo run ${{SLURM_RESTART_COUNT-0}}; [ "$SLURM_RESTART_COUNT" ] || {{ {slurm.gated}; }}'
    job = slurm.start("--requeue", script)
    sh.out(f"scontrol requeuehold {job}")
    slurm.await_field(job, "%T", "PENDING")
    # Slurm can lose a run that starts right after the last one was stopped.
    admin.out(f"scontrol update JobId={job} StartTime=now+2; scontrol release {job}")
    assert [line for line in slurm.output(job) if line.startswith("run")] == ["run 0", "run 1"]


def test_suspend_and_resume(slurm, admin):
    job = slurm.start()
    admin.out(f"scontrol suspend {job}")
    slurm.await_field(job, "%t", "S")
    admin.out(f"scontrol resume {job}")
    slurm.await_field(job, "%t", "R")


def test_a_draining_node_finishes_its_job_and_takes_no_more(slurm, sh, admin):
    running = slurm.start("-w node2")
    assert admin.run("scontrol update NodeName=node2 State=DRAIN").returncode == 1
    update = "scontrol update NodeName=node2"
    slurm.change(f"{update} State=DRAIN Reason='bad disk'", f"{update} State=RESUME")
    assert sh.out("sinfo -h -n node2 -o '%t %E'") == "drng bad disk\n"
    slurm.open()
    assert slurm.history(running, "State") == [["COMPLETED"]]
    slurm.await_reason(slurm.submit("-w node2"), "ReqNodeNotAvail, UnavailableNodes:node2")
    assert sh.out("sinfo -h -n node2 -o %T") == "drained\n"
    assert sh.out("sinfo -hR").startswith("bad disk ")


def test_a_constraint_selects_by_feature(slurm):
    for node, features in (("node1", "intel"), ("node2", "amd,ib"), ("node3", "amd")):
        update = f"scontrol update NodeName={node}"
        slurm.change(f"{update} AvailableFeatures={features}", f"{update} ActiveFeatures= AvailableFeatures=")
    assert slurm.run("-C 'amd&ib'", "hostname") == ["node2"]
    assert slurm.run("-C 'intel|ib' -N 2", "echo $SLURM_JOB_NODELIST") == ["node[1-2]"]


def test_a_partition_has_its_own_nodes_and_default_time(slurm):
    create = "scontrol create PartitionName=short Nodes=node3 MaxTime=60 DefaultTime=10"
    slurm.change(create, "scontrol delete PartitionName=short")
    assert slurm.field(slurm.start("-p short"), "%P %N %l") == ["short node3 10:00"]


def test_a_tasks_job_id_addresses_that_task(slurm, sh):
    job = slurm.submit("-a 1-3", f"echo $SLURM_JOB_ID >id.$SLURM_ARRAY_TASK_ID; {slurm.gated}")
    sh.until(lambda: len(list(sh.cwd.glob("started.*"))) == 3, "three tasks")
    shown = slurm.show("job $(cat id.2)")
    assert (shown["ArrayJobId"], shown["ArrayTaskId"]) == (job, "2")


def test_the_owner_cannot_release_roots_hold(slurm, sh, admin):
    job = slurm.submit("-H")
    admin.out(f"scontrol hold {job}")
    assert sh.run(f"scontrol release {job}").stderr.startswith(f"Access/permission denied for job {job}\n")
    assert slurm.field(job, "%r") == ["JobHeldAdmin"]
    admin.out(f"scontrol release {job}")
    slurm.await_end(job)


def test_some_tasks_can_be_released(slurm, sh):
    job = slurm.submit("-H -a 1-4")
    sh.out(f"scontrol release '{job}_[1,3]'")
    slurm.await_field(job, "%K", "2,4")


@pytest.mark.differs("scontrol update changes an array's waiting tasks together, and of a running task only TimeLimit.")
def test_one_task_cannot_change_its_whole_array(slurm, sh):
    job = slurm.submit("-H -J fit -a 1-2")
    assert "only be changed together" in sh.run(f"scontrol update JobId={job}_1 JobName=other").stderr
    assert slurm.field(job, "%j") == ["fit"]


def test_only_the_owner_gets_the_script(slurm, sh, login):
    job = slurm.submit("-H", "echo swordfish")
    assert sh.out(f"scontrol write batch_script {job}") == f"batch script for job {job} written to slurm-{job}.sh\n"
    assert sh.read(f"slurm-{job}.sh") == "#!/bin/bash\necho swordfish\n"
    done = login("user2").run(f"scontrol write batch_script {job} -")
    assert done.stdout == "" and "retrieval failed: Invalid user id" in done.stderr


def test_an_ended_job_is_told_from_an_unknown_one(slurm, sh):
    job = slurm.submit()
    slurm.await_end(job)
    assert sh.run(f"scontrol hold {job},999999").stderr.splitlines()[:2] == [
        f"Job has already finished for job {job}",
        "Invalid job id specified for job 999999",
    ]


def test_ping(sh):
    assert re.fullmatch(r"Slurmctld\(primary\) at \S+ is UP\n", sh.out("scontrol ping"))


@pytest.mark.parametrize(("words", "message"), [
    ("nonesuch", "invalid keyword: nonesuch"),
    ("show nonesuch", "invalid entity:nonesuch for keyword:show"),
    ("hold", "too few arguments for keyword:hold"),
    ("show job 999999", "Invalid job id specified"),
    ("update NodeName=node1 State=DRAIN Reason=mine", "Invalid user id"),
    ("update PartitionName=all.q Colour=red", "Colour=red"),
    ("reconfigure", "slurm_reconfigure error: Invalid user id"),
    ("delete colour=red", "Invalid deletion entity: colour=red"),
    ("update PartitionName=all.q State=DOWN", "slurm_update error: Invalid user id"),
])
def test_a_mistake_is_named(sh, words, message):
    done = sh.run(f"scontrol {words}")
    assert done.returncode == 1 and message in done.stderr
