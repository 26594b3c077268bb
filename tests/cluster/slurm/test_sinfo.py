"""The states of nodes, partitions and reservations, in sinfo, squeue and scontrol show."""

import pytest


def reserve(slurm, name, keys):
    key = f"ReservationName={name}"
    slurm.change(f"scontrol create reservation {key} {keys}", f"scontrol delete {key}")


def await_state(slurm, node, *words):
    """Asked about a single node, Slurm gives a stale state."""
    line = f"sinfo -hN -O NodeList,StateCompact,StateLong | grep '^{node} '"
    slurm.sh.until(lambda: slurm.sh.out(line).split()[1:] == list(words), f"{node} to be {words}")


def test_a_busy_node_is_draining_and_then_drained(slurm, sh):
    job = slurm.start("-w node2")
    slurm.take_out("node2", "DRAIN")
    await_state(slurm, "node2", "drng", "draining")
    assert slurm.show("node node2")["State"] == "MIXED+DRAIN"
    slurm.open(), slurm.await_end(job)
    await_state(slurm, "node2", "drain", "drained")
    assert sh.out("sinfo -h -n node2 -O StateComplete").split() == ["idle+drain"]


def test_nodes_that_are_out_are_listed_with_their_reasons(slurm, sh):
    slurm.take_out("node1", "DOWN", "broken"), slurm.take_out("node2", "DRAIN")
    header, *rows = sh.out("sinfo -R").splitlines()
    assert header == "REASON               USER      TIMESTAMP           NODELIST"
    assert [(row[:31], row[51:]) for row in rows] == [
        ("disk                 root      ", "node2"), ("broken               root      ", "node1"),
    ]
    assert sh.out("sinfo -h -o '%t %N'") == "drain node2\nidle node3\ndown node1\n"
    assert sh.out("sinfo -h -o '%F %C'") == "0/1/2/3 0/4/8/12\n"


def test_a_job_names_the_node_that_it_lacks(slurm):
    slurm.take_out("node3", "DRAIN")
    slurm.await_reason(slurm.submit("-w node3"), "ReqNodeNotAvail, UnavailableNodes:node3")


@pytest.mark.parametrize(("states", "nodes"), [
    ("idle", "node[2-3]"), ("drain", "node3"), ("DRAINED,mix", "node[1,3]"), ("'idle&drain'", "node3"), ("down", ""),
])
def test_sinfo_chooses_by_state(slurm, sh, states, nodes):
    slurm.start("-w node1"), slurm.take_out("node3", "DRAIN")
    assert sh.out(f"sinfo -h -o %N -t {states}").strip() == nodes


def test_sinfo_by_node(sh):
    assert sh.out("sinfo -N -n 'node[1-2]'").splitlines() == [
        "NODELIST   NODES PARTITION STATE ", "node1          1    all.q* idle  ", "node2          1    all.q* idle  ",
    ]


def test_sinfo_long(sh):
    assert sh.out("sinfo -l").splitlines()[1:] == [
        "PARTITION AVAIL  TIMELIMIT   JOB_SIZE ROOT OVERSUBS     GROUPS  NODES       STATE NODELIST",
        "all.q*       up   infinite 1-infinite   no       NO        all      3        idle node[1-3]",
    ]


def test_a_partition_with_no_chosen_node_keeps_its_line(sh):
    assert sh.out("sinfo -hd") == "all.q*       up   infinite      0    n/a \n"


def test_sinfo_sorts(sh):
    assert sh.out("sinfo -hN -o %N -S -N").split() == ["node3", "node2", "node1"]


def test_sinfo_takes_its_partition_from_the_environment(slurm, sh):
    slurm.change("scontrol create PartitionName=short Nodes=node3 MaxTime=90", "scontrol delete PartitionName=short")
    assert sh.out("sinfo -h", env={"SINFO_PARTITION": "short", "SINFO_FORMAT": "%P %l"}) == "short 1:30:00\n"


def test_a_partition_that_is_down(slurm, sh):
    slurm.change("scontrol update PartitionName=all.q State=DOWN", "scontrol update PartitionName=all.q State=UP")
    assert sh.out("sinfo -h -o '%a %t'") == "down idle\n"
    assert slurm.show("partition all.q")["State"] == "DOWN"
    slurm.await_reason(slurm.submit(), "PartitionDown")


@pytest.mark.parametrize("state", ["DRAIN", "INACTIVE"])
def test_a_partition_that_takes_no_jobs(slurm, sh, state):
    slurm.change(f"scontrol update PartitionName=all.q State={state}", "scontrol update PartitionName=all.q State=UP")
    assert (sh.out("sinfo -h -o %a").strip(), slurm.show("partition all.q")["State"]) == (state.lower(), state)


def test_who_may_use_a_partition(slurm, sh):
    slurm.change("scontrol create PartitionName=own Nodes=node3 AllowGroups=root", "scontrol delete PartitionName=own")
    assert slurm.admin.out("sinfo -h -p own -o %g") == "root\n"
    assert "AllowGroups=root AllowAccounts=ALL AllowQos=ALL" in slurm.admin.out("scontrol show partition own")


def test_there_are_no_reservations(sh):
    assert sh.out("scontrol show reservations") == "No reservations in the system\n"
    done = sh.run("scontrol show reservation nonesuch")
    assert (done.returncode, done.stdout) == (1, "Reservation nonesuch not found\n")


def test_a_coming_reservation(slurm, sh):
    reserve(slurm, "course", "StartTime=2035-01-01T00:00:00 Duration=90 Nodes=node[1-2] Users=user1,user2")
    assert sh.out("sinfo -T").splitlines() == [
        "RESV_NAME     STATE           START_TIME             END_TIME     DURATION  NODELIST",
        "course     INACTIVE  2035-01-01T00:00:00  2035-01-01T01:30:00     01:30:00  node[1-2]",
    ]
    assert sh.out("scontrol show reservation course").splitlines() == [
        "ReservationName=course StartTime=2035-01-01T00:00:00 EndTime=2035-01-01T01:30:00 Duration=01:30:00",
        "   Nodes=node[1-2] NodeCnt=2 CoreCnt=8 Features=(null) PartitionName=(null) Flags=SPEC_NODES",
        "   TRES=cpu=8",
        "   Users=user1,user2 Groups=(null) Accounts=(null) Licenses=(null) State=INACTIVE "
        "BurstBuffer=(null) Watts=n/a",
        "   MaxStartDelay=(null)",
        "",
    ]


def test_a_job_waits_for_its_reservation(slurm, sh):
    reserve(slurm, "course", "StartTime=now+1hour Duration=90 Nodes=node1 Users=user1")
    job, _ = slurm.submit("-t 5 --reservation=course"), slurm.submit("-H")
    slurm.await_reason(job, "Reservation")
    assert sh.out("squeue -h -R course -o '%i %v'") == f"{job} course\n"
    assert slurm.show(f"job {job}")["Reservation"] == "course"


def test_reserved_nodes(slurm, sh):
    reserve(slurm, "class", "StartTime=now Duration=90 Nodes=node1 Users=user2")
    reserve(slurm, "repair", "StartTime=now Duration=90 Nodes=node3 Users=root Flags=maint")
    await_state(slurm, "node1", "resv", "reserved"), await_state(slurm, "node3", "maint", "maint")
    assert slurm.show("node node3")["State"] == "IDLE+MAINTENANCE+RESERVED"
    assert sh.out("sinfo -h -o %N -t maint") == "node3\n"
    slurm.await_reason(slurm.submit("-t 5 -w node1"), "ReqNodeNotAvail, May be reserved for other job")


def test_a_job_waits_for_maintenance(slurm):
    reserve(slurm, "repair", "StartTime=now+10minutes Duration=90 Nodes=ALL Users=root Flags=maint")
    slurm.await_reason(slurm.submit("-t 60"), "ReqNodeNotAvail, Reserved for maintenance")


@pytest.mark.differs("A node on which Grid Engine's qmod has disabled every queue is shown as drained.")
def test_a_node_whose_queues_are_disabled(slurm, sh):
    slurm.change("qmod -d all.q@node2", "qmod -e all.q@node2")
    assert sh.out("sinfo -hR -o '%N %t %E'") == "node2 drain its queues are disabled\n"


def test_a_job_knows_its_reservation(slurm):
    reserve(slurm, "course", "StartTime=now Duration=90 Nodes=node1 Users=user1")
    assert slurm.run("-t 5 --reservation=course", "echo $SLURM_JOB_RESERVATION") == ["course"]


@pytest.mark.differs("sacct names a job's reservation even if that was deleted at once.")
def test_the_accounts_keep_the_name_of_a_reservation(slurm, admin):
    reserve(slurm, "gone", "StartTime=now Duration=90 Nodes=node1 Users=user1")
    job = slurm.submit("-t 5 --reservation=gone")
    slurm.await_end(job), admin.out(slurm.undo.pop())
    assert slurm.history(job, "Reservation") == [["gone"]]
