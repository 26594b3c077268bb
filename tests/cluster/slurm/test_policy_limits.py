"""Limits on nodes and CPU minutes, preemption between QOS, and maintenance."""

import pytest

preempts = pytest.mark.differs(
    "A QOS's Preempt list is all that preemption needs, and the cluster's mode is to requeue."
)
MINUTES = "GrpTRESMins=cpu=100 GrpTRESRunMins=cpu=50 MaxTRESMins=cpu=10"


@pytest.mark.parametrize("entity, shown", [("qos", "qos wide"), ("account", "assoc account=wide")])
def test_limits_on_nodes_and_minutes_print_back(books, entity, shown):
    books.add(entity, "wide", f"GrpTRES=node=2,cpu=4 MaxNodes=1 {MINUTES}")
    fields = "GrpTRES,GrpNodes,MaxTRES,GrpTRESMins,GrpCPUMins,GrpTRESRunMins,MaxTRESMins"
    assert books.rows(f"{shown} format={fields}") == ["cpu=4,node=2|2|node=1|cpu=100|100|cpu=50|cpu=10"]


def test_a_qos_keeps_its_settings_for_preemption_and_usage(books):
    books.add("qos", "low", "PreemptMode=cancel GraceTime=90 UsageFactor=0.5")
    books.add("qos", "top", "Preempt=low")
    books.do("modify qos top set Preempt+=normal")
    assert books.rows("qos low,top format=name,preempt,preemptmode,gracetime,usagefactor") == [
        "low||cancel|00:01:30|0.500000", "top|low,normal|cluster|00:00:00|1.000000"
    ]


def test_a_deleted_qos_is_no_longer_preempted(books):
    books.add("qos", "low")
    books.add("qos", "top", "Preempt=low")
    assert books.do("delete qos low").returncode == 0
    assert books.rows("qos top format=preempt") == [""]


@pytest.mark.parametrize("setting, message", [("Preempt=no", "bad qos 'no'"), ("PreemptMode=x", "Bad Preempt Mode")])
def test_a_wrong_preemption_is_refused(books, setting, message):
    books.add("qos", "top")
    done = books.do(f"modify qos top set {setting}")
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize("limits, reason", [
    ("GrpTRES=node=1", "QOSGrpNodeLimit"),
    ("MaxTRESPerUser=node=1", "QOSMaxNodePerUserLimit"),
    ("GrpTRESRunMins=cpu=15", "QOSGrpCPURunMinutesLimit"),
])
def test_a_qos_limit_holds_a_second_job_until_the_first_ends(slurm, limits, reason):
    slurm.add_qos("few", limits)
    slurm.start("-q few -t 10 -w node1")
    job = slurm.submit("-q few -t 10 -w node2", "echo ran")
    slurm.await_reason(job, reason)
    slurm.open()
    assert slurm.output(job) == ["ran"]


@pytest.mark.parametrize("limits, reason", [
    ("GrpTRES=node=1", "AssocGrpNodeLimit"), ("GrpTRESRunMins=cpu=15", "AssocGrpCPURunMinutesLimit"),
])
def test_an_accounts_limit_holds_a_second_job(books, slurm, limits, reason):
    books.add("account", "bio", limits)
    books.join("user1", "bio")
    books.await_admitted("-A bio")
    slurm.start("-A bio -t 10 -w node1")
    slurm.await_reason(slurm.submit("-A bio -t 10 -w node2"), reason)


@pytest.mark.parametrize("limits, reason", [
    ("MaxNodes=1", "MaxNodePerJobLimit"), ("MaxTRESMins=cpu=15", "MaxCpuMinutesPerJobLimit"),
    ("GrpTRESMins=cpu=0", "GrpCPUMinutesLimit"),
])
@pytest.mark.parametrize("holder", ["QOS", "Assoc"])
def test_a_job_that_is_over_a_limit_by_itself_waits(books, slurm, holder, limits, reason):
    books.add("account", "bio")
    books.join("user1", "bio")
    slurm.add_qos("few", "")
    books.await_admitted("-A bio -q few")
    job = slurm.submit("-H -A bio -q few -N 2 -t 10")
    assert books.do(f"modify {'qos few' if holder == 'QOS' else 'account bio'} set {limits}").returncode == 0
    slurm.sh.out(f"scontrol release {job}")
    slurm.await_reason(job, holder + reason)


@pytest.fixture
def preempt(slurm):
    """Gives the QOS low its settings, and returns what submits a job that preempts it."""

    def prepare(settings):
        slurm.add_qos("low", settings)
        slurm.add_qos("top", "Priority=10 Preempt=low")
        return lambda: slurm.start("-q top -n 12")

    return prepare


@preempts
def test_a_preempted_job_waits_again_and_its_run_is_recorded(slurm, sh, preempt):
    intrude = preempt("")
    job = slurm.start("-q low -n 12 --requeue")
    intrude()
    assert (slurm.field(job, "%T"), slurm.show("partition all.q")["PreemptMode"]) == (["PENDING"], "REQUEUE")
    slurm.open()
    assert slurm.history(job, "State", "-X -D") == [["PREEMPTED"], ["COMPLETED"]]


@preempts
def test_a_job_is_cancelled_as_preempted(slurm, sh, preempt):
    intrude = preempt("PreemptMode=cancel")
    job = slurm.start("-q low -n 12")
    intrude()
    assert slurm.history(job, "State", "") == [["PREEMPTED"], ["CANCELLED"]]
    assert sh.out(f"squeue -h -t PR -j {job} -o %t") == "PR\n"
    assert len(set(sh.out(f"squeue -h -t PR -j {job} -O EndTime,PreemptTime").split())) == 1


@preempts
def test_a_suspended_victim_goes_on_afterwards(slurm, preempt):
    intrude = preempt("PreemptMode=suspend")
    job = slurm.start("-q low -n 12")
    intrude()
    assert slurm.field(job, "%T") == ["SUSPENDED"]
    slurm.open()
    assert slurm.history(job, "State", "-X -D") == [["COMPLETED"]]


@preempts
def test_srun_says_that_it_was_preempted_and_leaves_no_job(slurm, sh, preempt):
    intrude = preempt("")
    srun = sh.start("srun -q low -n 12 sh -c 'touch up.$SLURM_PROCID; exec sleep 60'")
    sh.until(lambda: len(list(sh.cwd.glob("up.*"))) == 12, "the tasks")
    job = intrude()
    assert "DUE TO PREEMPTION" in srun.communicate(timeout=30)[1] and srun.returncode != 0
    sh.until(lambda: sh.out("squeue -h -o %i").split() == [job], "the end of srun's job")


@pytest.fixture
def maintenance(slurm):
    words = "Reservation=work StartTime=now+60minutes Duration=60 Users=root Nodes=ALL Flags=maint"
    slurm.change(f"scontrol create reservation {words}", "! scontrol show res work || scontrol delete Reservation=work")


@pytest.mark.parametrize("limit", ["-t 90", ""])
def test_a_job_that_would_run_into_maintenance_waits_while_short_ones_pass_it(slurm, maintenance, limit):
    job = slurm.submit(f"-n 12 {limit}")
    slurm.await_reason(job, "ReqNodeNotAvail, Reserved for maintenance")
    assert slurm.run("-n 12 -t 30", "echo ran") == ["ran"]
    assert slurm.field(job, "%T") == ["PENDING"]


def test_jobs_start_once_maintenance_is_called_off(slurm, admin, maintenance):
    job = slurm.submit("-t 90", "echo ran")
    slurm.await_reason(job, "ReqNodeNotAvail, Reserved for maintenance")
    admin.out("scontrol delete Reservation=work")
    assert slurm.output(job) == ["ran"]


def test_a_job_with_a_least_time_is_cut_to_end_before_maintenance(slurm, maintenance):
    job = slurm.start("-t 120 --time-min=10")
    assert "00:10:00" <= slurm.show(f"job {job}")["TimeLimit"] <= "01:00:00"


def test_a_waiting_job_is_expected_after_maintenance(slurm, sh, maintenance):
    job = slurm.submit("-t 90")
    end = slurm.show("reservation work")["EndTime"]
    sh.until(lambda: end <= slurm.field(job, "%S")[0] < "N/A", "an expected start after the reservation")
