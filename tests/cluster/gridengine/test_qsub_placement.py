"""qsub's options that say where and when a job runs."""

import pytest


@pytest.mark.parametrize(
    ("options", "host"),
    [
        ("-l h=node2", "node2"),
        ("-l 'hostname=*3'", "node3"),
        ("-l 'h=node3|node9'", "node3"),
        ("-l 'h=node*&!(node1|node3)'", "node2"),
        ("-q '*@node3'", "node3"),
        ("-q all.q@@allhosts -l h=node2", "node2"),
        ("-soft -l h=node3", "node3"),
        ("-soft -q all.q@node2", "node2"),
        ("-soft -l arch=vax -hard -l h=node2", "node2"),
        ("-pe mpi 6 -masterq all.q@node3", "node3"),
    ],
)
def test_a_job_runs_where_it_asks_to(grid, options, host):
    assert grid.run(options, "hostname") == [host]


@pytest.mark.parametrize(
    ("options", "answer"), [("-pe smp 2-", "smp 4"), ("-pe 'm*' -7", "mpi 7"), ("-pe smp 2,3,9", "smp 3")]
)
def test_a_range_gets_the_most_slots_that_fit(grid, options, answer):
    assert grid.run(options, "echo $PE $NSLOTS") == [answer]


def test_a_job_waits_for_its_begin_time(grid):
    assert grid.waits(grid.submit("-a 203001010000"))


def test_a_begin_time_in_the_past_holds_nothing_back(grid):
    assert grid.run("-a 202001010000.30", "echo ran") == ["ran"]


@pytest.mark.parametrize("named", ["{0}", "first", "'fir*'", "{0},999999"])
def test_a_job_waits_for_another(grid, sh, named):
    first = grid.submit("-h -N first", "echo first >>order")
    second = grid.submit(f"-hold_jid {named.format(first)}", "echo second >>order")
    assert grid.detail(second)["jid_predecessor_list"] == first
    sh.out(f"qrls {first}")
    grid.await_end(second)
    assert sh.read("order") == "first\nsecond\n"


def test_a_name_means_none_of_another_users_jobs(grid, login):
    grid.submit("-h -N first", shell=login("user2"))
    assert grid.run("-hold_jid first", "echo ran") == ["ran"]


@pytest.mark.differs("`-hold_jid` takes what `qsub -terse` prints for an array.")
def test_the_terse_answer_for_an_array_names_it(grid, sh):
    first = sh.out("qsub -terse -h -t 1-2", stdin="true\n").strip()
    assert grid.detail(grid.submit(f"-hold_jid {first}"))["jid_predecessor_list"] == first.split(".")[0]


def test_a_task_waits_only_for_its_counterpart(grid, sh):
    first = grid.submit("-h -t 1-3")
    second = grid.submit(f"-t 1-3 -hold_jid_ad {first}")
    sh.out(f"qrls {first}.2")
    assert [record["taskid"] for record in grid.records(second)] == ["2"]
    grid.await_state(second, "hqw")


def test_only_so_many_tasks_run_at_once(grid):
    job = grid.submit("-t 1-5 -tc 2", grid.gated)
    grid.await_state(job, "r", "r", "qw")
    grid.open()
    assert len(grid.records(job, 5)) == 5


def test_an_immediate_job_starts_at_once(grid, sh):
    done = sh.run("qsub -now y -o /dev/null -j y", stdin="sleep 30\n")
    assert done.returncode == 0 and "has been successfully scheduled" in done.stderr


def test_an_immediate_job_does_not_wait(grid, sh):
    blocker = grid.start("-pe mpi 12")
    done = sh.run("qsub -now y", stdin="true\n")
    assert done.returncode == 1 and "could not be scheduled" in done.stderr
    assert [row[0] for row in grid.rows()] == [blocker]


def test_a_member_of_deadlineusers_may_set_a_deadline(grid):
    grid.change("qconf -au user1 deadlineusers", "qconf -du user1 deadlineusers")
    assert grid.detail(grid.submit("-h -dl 203001021530"))["deadline"] == "Wed Jan  2 15:30:00 2030"


@pytest.mark.parametrize(
    ("options", "key", "value"),
    [
        ("-ac a=1,b=2 -ac c=3 -dc a", "context", "b=2,c=3"),
        ("-ac a=1 -sc b=2", "context", "b=2"),
        ("-l 'h_rt=60 s_rt=50' -l s_rt=40", "hard resource_list", "h_rt=60,s_rt=40"),
        ("-js 40", "jobshare", "40"),
        ("-p -7", "priority", "-7"),
        ("-R y", "reserve", "y"),
        ("-binding linear:2", "binding", "set linear:2"),
        ("-binding env striding:2:4:0,1", "binding", "env striding:2:4:0,1"),
        ("-m e -m b", "mail_options", "be"),
        ("-a 3001021530.05", "execution_time", "Wed Jan  2 15:30:05 2030"),
    ],
)
def test_an_option_is_kept_with_the_job(grid, options, key, value):
    assert grid.detail(grid.submit(f"-h {options}"))[key] == value


def test_the_account_reaches_the_record(grid):
    assert grid.records(grid.submit("-A grant7"))[0]["account"] == "grant7"
