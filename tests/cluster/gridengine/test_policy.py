"""What an admin configures acts on jobs: requests, access, limits, order, thresholds, calendars and quotas."""

import pytest

HOSTS = ("node1", "node2", "node3")
WHERE = "echo $QUEUE@$HOSTNAME"


def starts_after(grid, first, second):
    assert grid.waits(second)
    grid.admin.out(f"qdel {first}")
    grid.await_state(second, "r")


# ---- Requests ----


def test_a_forced_complex_on_a_queue_keeps_it_for_those_who_ask(grid, site):
    grid.add_complex("special sp BOOL == FORCED NO FALSE 0")
    site.queue("special.q", complex_values="special=true")
    assert grid.run("-l special", "echo $QUEUE") == ["special.q"]
    assert grid.waits(grid.submit("-q special.q"))


def test_a_request_replaces_the_default_charge(grid):
    grid.add_complex("token tk INT <= YES YES 2 0")
    grid.offer("global", "token=3")
    first = grid.start()
    grid.start("-l token=1")
    starts_after(grid, first, grid.submit(script=grid.gated))


def test_a_complex_that_is_not_requestable_is_refused(grid, site):
    grid.add_complex("hidden hd INT <= NO NO 0 0")
    assert "hidden" in site.refusal("-l hidden=1")


def test_a_memory_consumable_is_charged_for_each_slot(grid):
    grid.add_complex("scratch scr MEMORY <= YES YES 0 0")
    grid.offer("node2", "scratch=10G")
    first = grid.start("-pe smp 2 -l scratch=4G")
    starts_after(grid, first, grid.submit("-l scratch=3G", grid.gated))


def test_a_slot_range_shrinks_to_what_a_consumable_allows(grid):
    grid.add_complex("token tk INT <= YES YES 0 0")
    grid.offer("global", "token=7")
    assert grid.run("-pe mpi 1-12 -l token=2", "echo $NSLOTS") == ["3"]


@pytest.mark.parametrize("pattern, host", [("intel*&!*old", "node2"), ("sparc|amd*", "node3"), ("!intel*", "node3")])
def test_an_expression_chooses_among_text_values(grid, pattern, host):
    grid.add_complex("model md RESTRING == YES NO NONE 0")
    for name, model in zip(HOSTS, ("intel-old", "intel-new", "amd-epyc")):
        grid.offer(name, f"model={model}")
    assert grid.run(f"-l model='{pattern}'", "hostname") == [host]


@pytest.fixture
def alone(grid):
    grid.add_complex("alone al BOOL EXCL YES YES 0 1000")
    grid.offer("node1", "alone=true")


def test_an_exclusive_job_keeps_others_off_its_host(grid, alone):
    first = grid.start("-l alone")
    starts_after(grid, first, grid.submit("-l h=node1", grid.gated))


def test_an_exclusive_job_waits_for_an_empty_host(grid, alone):
    first = grid.start("-l h=node1")
    starts_after(grid, first, grid.submit("-l alone", grid.gated))


def test_a_pe_has_only_so_many_slots(grid):
    grid.add_pe("small", "$fill_up", slots=3)
    first = grid.start("-pe small 2")
    starts_after(grid, first, grid.submit("-pe small 2", grid.gated))


# ---- Access ----


def test_an_excluded_user_waits_while_others_run(grid, site, login):
    site.userset("barred", "user3")
    site.queue("closed.q", xuser_lists="barred")
    barred = grid.submit("-q closed.q", shell=login("user3"))
    assert grid.run("-q closed.q", "id -un") == ["user1"]
    assert grid.waits(barred)


def test_exclusion_wins_over_access(grid, site):
    site.userset("lab", "@lab1")
    site.userset("barred", "user1")
    site.queue("closed.q", user_lists="lab", xuser_lists="barred")
    assert grid.waits(grid.submit("-q closed.q"))


def test_an_access_list_may_differ_by_host(grid, site):
    site.userset("others", "user3")
    site.queue("mixed.q", user_lists="others,[node3=NONE]")
    assert grid.run("-q mixed.q", WHERE) == ["mixed.q@node3"]


def test_a_hosts_access_list_holds_for_all_of_its_queues(grid, site):
    site.userset("barred", "user1")
    site.host("node1", xuser_lists="barred")
    site.host("node3", xuser_lists="barred")
    assert grid.run("-pe mpi 1-12", "echo $HOSTNAME $NSLOTS") == ["node2 4"]


def test_a_pe_has_an_access_list(grid, site, login):
    site.userset("chosen", "user1")
    grid.add_pe("closed", "$pe_slots", user_lists="chosen")
    other = grid.submit("-pe closed 2", shell=login("user3"))
    assert grid.run("-pe closed 2", "echo $PE") == ["closed"]
    assert grid.waits(other)


def test_the_clusters_access_list_refuses_a_job(site):
    site.userset("barred", "user1")
    site.settings(xuser_lists="barred")
    assert site.refusal()


def test_a_project_admits_only_its_members(grid, site, login):
    site.userset("chosen", "user1")
    site.project("physics", acl="chosen")
    assert grid.records(grid.submit("-P physics"))[0]["project"] == "physics"
    assert "physics" in site.refusal("-P physics", login("user3"))


def test_a_queue_for_a_project_takes_only_its_jobs(grid, site):
    site.project("physics")
    grid.set_queue("projects", "physics")
    outsider = grid.submit()
    assert grid.run("-P physics", "echo ran") == ["ran"]
    assert grid.waits(outsider)


def test_a_site_may_require_a_project(site):
    site.settings(enforce_project="true")
    assert "project" in site.refusal()


def test_an_operator_deletes_anyones_job(grid, login):
    job = grid.submit("-h")
    assert login("user3").run(f"qdel {job}").returncode != 0
    grid.change("qconf -ao user3", "qconf -do user3")
    login("user3").out(f"qdel {job}")
    grid.await_end(job)


def test_a_queues_owner_disables_it(grid, site, login):
    site.queue("own.q", hostlist="node1", owner_list="user3")
    login("user4").run("qmod -d own.q")
    site.await_queue("own.q@node1", "")
    login("user3").out("qmod -d own.q")
    site.await_queue("own.q@node1", "d")


# ---- Limits ----


def test_a_queues_memory_limit_keeps_larger_jobs_out(grid, site):
    site.queue("large.q", h_vmem="4G")
    grid.set_queue("h_vmem", "1G")
    assert grid.run("-l h_vmem=2G", "echo $QUEUE") == ["large.q"]


def test_a_time_limit_may_differ_by_host(grid, site):
    site.queue("timed.q", h_rt="0:10:0,[node2=2:0:0]")
    assert grid.run("-q timed.q -l h_rt=1:0:0", WHERE) == ["timed.q@node2"]


def test_a_queues_time_limit_ends_a_job_that_asked_for_none(grid):
    grid.set_queue("h_rt", "0:0:1")
    assert grid.records(grid.submit(script="sleep 100"))[0]["exit_status"].split()[0] == "137"


def test_an_interactive_queue_takes_no_batch_job(grid, site):
    site.queue("talk.q", qtype="INTERACTIVE", pe_list="NONE")
    assert grid.waits(grid.submit("-q talk.q"))


def test_a_hosts_slots_are_shared_by_its_queues(grid, site):
    site.queue("second.q")
    grid.offer("node1", "slots=3")
    first = grid.start("-q all.q@node1 -pe smp 3")
    starts_after(grid, first, grid.submit("-q second.q@node1", grid.gated))


def test_a_queue_may_have_more_slots_than_its_host_has_processors(grid, site):
    site.queue("wide.q", slots=500)
    assert grid.run("-q wide.q -pe smp 1-999", "echo $NSLOTS") == ["500"]


@pytest.mark.differs("The queues on a host share its processors, unless its own slots are set higher.")
def test_two_queues_do_not_overload_a_host(grid, site):
    site.queue("second.q")
    first = grid.start("-q all.q@node1 -pe smp 4")
    starts_after(grid, first, grid.submit("-q second.q@node1", grid.gated))


def test_a_user_may_have_only_so_many_jobs(grid, site, login):
    site.settings(max_u_jobs=1)
    grid.submit("-h")
    assert "1" in site.refusal()
    assert grid.states(grid.submit("-h", shell=login("user3"))) == ["hqw"]


def test_an_array_may_have_only_so_many_tasks(grid, site):
    site.settings(max_aj_tasks=10)
    assert "10" in site.refusal("-t 1-11")
    assert grid.states(grid.submit("-h -t 1-10")) == ["hqw"]


def test_only_so_many_tasks_of_an_array_run_at_once(grid, site):
    site.settings(max_aj_instances=2)
    job = grid.submit("-t 1-5", grid.gated)
    grid.await_state(job, "r", "r", "qw")
    grid.run("", "true")
    assert grid.states(job).count("r") == 2


def test_a_user_may_run_only_so_many_jobs(grid, site, login):
    site.scheduler(maxujobs=1)
    first = grid.start()
    second = grid.submit(script=grid.gated)
    grid.start(shell=login("user3"))
    starts_after(grid, first, second)


# ---- Order ----


def test_the_queue_with_the_lowest_sequence_number_fills_first(grid, site):
    site.scheduler(queue_sort_method="seqno")
    grid.set_queue("seq_no", "50")
    site.queue("early.q", seq_no=10, hostlist="node3", slots=1)
    grid.start()
    assert [row[7] for row in grid.rows()] == ["early.q@node3"]
    assert grid.run("", "echo $QUEUE") == ["all.q"]


def test_a_sequence_number_may_differ_by_host(grid, site):
    site.scheduler(queue_sort_method="seqno")
    site.queue("ranked.q", seq_no="9,[node2=1]")
    assert grid.run("-q ranked.q", WHERE) == ["ranked.q@node2"]


def test_a_job_that_asks_for_an_urgent_complex_goes_first(grid):
    grid.add_complex("rush rs BOOL == YES NO FALSE 100000")
    grid.offer("global", "rush=true")
    first = grid.start("-pe smp 4 -l h=node1")
    plain = grid.submit("-pe smp 4 -l h=node1", grid.gated)
    starts_after(grid, first, grid.submit("-pe smp 4 -l h=node1,rush", grid.gated))
    assert grid.states(plain) == ["qw"]


def test_a_parallel_job_spans_queues_when_it_must(grid, site):
    site.queue("left.q", hostlist="node1")
    site.queue("right.q", hostlist="node2")
    lines = grid.run("-q left.q,right.q -pe mpi 8", "cut -d' ' -f2,3 $PE_HOSTFILE")
    assert sorted(lines) == ["4 left.q@node1", "4 right.q@node2"]


def test_the_master_queue_may_be_another_than_the_slaves(grid, site):
    site.queue("head.q", hostlist="node3", slots=1)
    job = grid.start("-masterq head.q -q all.q@node1 -pe mpi 5")
    rows = [row.split() for row in grid.admin.out("qstat -u '*' -g t").splitlines() if job in row.split()[:1]]
    assert sorted(row[7:9] for row in rows) == [["all.q@node1", "SLAVE"], ["head.q@node3", "MASTER"]]


# ---- States and thresholds ----


def test_a_queue_may_start_disabled(grid, site):
    site.queue("new.q", hostlist="node1", initial_state="disabled")
    site.await_queue("new.q@node1", "d")
    job = grid.submit("-q new.q", "echo ran")
    assert grid.waits(job)
    grid.admin.out("qmod -e new.q")
    assert grid.output(job) == ["ran"]


def test_a_queue_over_its_load_threshold_takes_no_jobs(grid, site):
    site.queue("calm.q", load_thresholds="mem_free=90000G,[node2=NONE]")
    site.await_queue("calm.q@node1", "a")
    assert grid.run("-q calm.q -pe mpi 1-12", "echo $HOSTNAME $NSLOTS") == ["node2 4"]


def test_a_consumable_may_be_a_load_threshold(grid, site):
    grid.offer("node1", "slots=4")
    site.queue("polite.q", hostlist="node1", load_thresholds="slots=2")
    site.await_queue("polite.q@node1", "")
    job = grid.start("-q all.q@node1 -pe smp 2")
    site.await_queue("polite.q@node1", "a")
    starts_after(grid, job, grid.submit("-q polite.q", grid.gated))


def test_a_suspend_threshold_suspends_a_job_until_it_is_lifted(grid, site):
    site.settings(load_report_time="00:00:01")
    site.queue("calm.q", hostlist="node1", suspend_interval="0:0:1")
    job = grid.start("-q calm.q")
    grid.admin.out("qconf -rattr queue suspend_thresholds mem_free=90000G calm.q")
    grid.await_state(job, "T")
    site.await_queue("calm.q@node1", "A")
    grid.admin.out("qconf -rattr queue suspend_thresholds mem_free=1 calm.q")
    grid.await_state(job, "r")


def test_a_job_may_ask_for_a_load_value(grid):
    assert grid.run("-l swap_free=0,mem_total=1M", "echo ran") == ["ran"]
    assert grid.waits(grid.submit("-l swap_free=90000G"))


# ---- Subordinates ----


def test_a_subordinate_is_suspended_from_a_number_of_slots_on(grid, site):
    site.queue("top.q", hostlist="node1", subordinate_list="all.q=2")
    low = grid.start("-q all.q@node1")
    grid.start("-q top.q")
    assert grid.states(low) == ["r"]
    second = grid.start("-q top.q")
    grid.await_state(low, "S")
    grid.admin.out(f"qdel {second}")
    grid.await_state(low, "r")


def test_a_subordinate_on_another_host_goes_on(grid, site):
    site.queue("top.q", subordinate_list="all.q=1")
    low = grid.start("-q all.q@node2")
    grid.start("-q top.q@node1")
    site.await_queue("all.q@node1", "S")
    assert grid.states(low) == ["r"]
    assert grid.waits(grid.submit("-q all.q@node1"))


def test_a_parallel_job_is_suspended_with_a_slaves_queue(grid, site):
    site.queue("top.q", hostlist="node2", subordinate_list="all.q=1")
    low = grid.start("-masterq all.q@node1 -pe mpi 12")
    top = grid.start("-q top.q")
    grid.await_state(low, "S")
    grid.admin.out(f"qdel {top}")
    grid.await_state(low, "r")


@pytest.mark.parametrize("loser, states", [("sr", ["r", "S"]), ("lr", ["S", "r"])])
def test_slotwise_subordination_suspends_just_enough(grid, site, loser, states):
    site.queue("top.q", hostlist="node1", subordinate_list=f"slots=2(all.q:0:{loser})")
    jobs = [grid.start("-q all.q@node1") for _ in states]
    top = grid.start("-q top.q")
    grid.await_state(jobs[states.index("S")], "S")
    assert [grid.states(job)[0] for job in jobs] == states
    grid.admin.out(f"qdel {top}")
    grid.await_state(jobs[states.index("S")], "r")


# ---- Calendars ----


def test_a_calendar_closes_a_queue_and_lets_its_jobs_finish(grid, site):
    running = grid.start("-l h=node1")
    site.calendar(week="mon-sun=off")
    site.await_queue("all.q@node1", "D")
    assert grid.waits(grid.submit())
    assert grid.states(running) == ["r"]


def test_a_calendar_suspends_a_queues_jobs(grid, site):
    job = grid.start("-l h=node1")
    site.calendar(week="mon-sun=suspended")
    site.await_queue("all.q@node1", "C")
    grid.await_state(job, "S")
    site.amend("-scal times", "-Mcal", "times", dict(week="mon-sun=on"))
    grid.await_state(job, "r")


def test_the_year_overrules_the_week(grid, site):
    site.calendar(year="1.1.2020-31.12.2036=on", week="mon-sun=off")
    assert grid.run("", "echo ran") == ["ran"]


# ---- Quotas ----


def test_a_quota_for_each_host_spreads_a_parallel_job(grid, site):
    site.quota("hosts {*} to slots=2")
    assert grid.run("-pe mpi 1-12", "echo $NSLOTS $NHOSTS") == ["6 3"]


def test_a_quota_without_braces_is_shared(grid, site, login):
    site.quota("users user1,user3 to slots=1")
    first = grid.start(shell=login("user3"))
    starts_after(grid, first, grid.submit(script=grid.gated))


def test_the_first_rule_that_matches_counts(grid, site):
    site.quota("users user1 to slots=3", "users {*} to slots=1")
    assert grid.run("-pe mpi 1-12", "echo $NSLOTS") == ["3"]


def test_a_quota_may_leave_a_user_out(grid, site, login):
    site.quota("users {*,!user1} to slots=0")
    other = grid.submit(shell=login("user3"))
    assert grid.run("", "echo ran") == ["ran"]
    assert grid.waits(other)


def test_a_quota_names_usersets_and_host_groups(grid, site):
    site.userset("lab", "user1")
    site.quota("users @lab hosts @allhosts to slots=5")
    assert grid.run("-pe mpi 1-12", "echo $NSLOTS") == ["5"]


def test_a_quota_limits_a_project(grid, site):
    site.project("physics")
    site.quota("projects physics to slots=1")
    first = grid.start("-P physics")
    grid.start()
    starts_after(grid, first, grid.submit("-P physics", grid.gated))


def test_a_quota_limits_a_pe(grid, site):
    site.quota("pes smp to slots=2")
    assert [grid.run(f"-pe {pe} 1-4", "echo $NSLOTS") for pe in ("smp", "mpi")] == [["2"], ["4"]]


def test_a_quota_closes_a_queue_to_a_user(grid, site):
    site.queue("other.q")
    site.quota("users user1 queues all.q to slots=0")
    assert grid.run("", "echo $QUEUE") == ["other.q"]


def test_a_quota_limits_a_consumable(grid, site):
    grid.add_complex("licence lic INT <= YES JOB 0 0")
    grid.offer("global", "licence=10")
    site.quota("users {*} to licence=2")
    first = grid.start("-l licence=2")
    starts_after(grid, first, grid.submit("-l licence=1", grid.gated))


def test_a_quota_may_be_a_formula_over_a_hosts_values(grid, site):
    grid.add_complex("size sz INT <= YES NO 0 0")
    for size, host in enumerate(HOSTS, 1):
        grid.offer(host, f"size={size}")
    site.quota("hosts {*} to slots=$size*1")
    assert grid.run("-pe mpi 1-12", "echo $NSLOTS") == ["6"]


@pytest.mark.differs("A job that passes a quota all by itself is accepted with a warning that names the quota.")
def test_a_job_larger_than_its_quota_draws_a_warning(grid, site):
    site.quota("users {*} to slots=3")
    grid.start("-pe mpi 3")
    assert grid.sh.run("qsub -b y -pe mpi 3 true").stderr == ""
    done = grid.sh.run("qsub -b y -pe mpi 4 true")
    assert done.returncode == 0 and "quota rules/1 allows slots=3" in done.stderr


def test_a_quota_that_is_not_enabled_limits_nothing(grid, site):
    site.quota("users * to slots=0", enabled="FALSE")
    assert grid.run("", "echo ran") == ["ran"]
