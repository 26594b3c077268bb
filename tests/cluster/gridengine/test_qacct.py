"""qacct's records and sums."""

import re


def test_an_unknown_job_has_no_record(grid, sh):
    grid.records(grid.submit())
    done = sh.run("qacct -j 999999")
    assert done.returncode == 1 and "error: job id 999999 not found" in done.stderr


def test_usage_is_summed_by_owner(grid, sh):
    grid.records(grid.submit())
    header, _, row = sh.out("qacct -o user1").splitlines()
    assert header.split() == "OWNER WALLCLOCK UTIME STIME CPU MEMORY IO IOW".split()
    assert row.split()[0] == "user1" and len(row.split()) == 8


def test_a_record_has_the_request_and_the_end(grid):
    job = grid.submit("-N fit -A grant -pe smp 2 -l h_rt=0:1:0 -q all.q@node3", "exit 3")
    (record,) = grid.records(job)
    keys = "jobnumber jobname account owner hostname granted_pe slots failed exit_status taskid".split()
    assert [record[key] for key in keys] == [job, "fit", "grant", "user1", "node3", "smp", "2", "0", "3", "undefined"]
    assert record["category"] == "-q all.q@node3 -l h_rt=60 -pe smp 2"


def test_a_signal_is_in_the_exit_status(grid):
    (record,) = grid.records(grid.submit("", "kill -KILL $$"))
    assert (record["exit_status"].split(), record["failed"]) == (["137", "(Killed)"], "100 : assumedly after job")


def test_tasks_are_chosen_by_range(grid, sh):
    job = grid.submit("-t 1-4")
    grid.records(job, 4)
    assert sorted(re.findall(r"^taskid +(\d+)", sh.out(f"qacct -j {job} -t 2-3"), re.M)) == ["2", "3"]
    assert f"Job-array tasks {job}.5-5:1 not found" in sh.run(f"qacct -j {job} -t 5").stderr


def test_records_are_chosen_by_time(grid, sh):
    job = grid.submit()
    grid.records(job)
    assert sh.run(f"qacct -j {job} -d 1 -e 209901010000").returncode == 0
    assert sh.run(f"qacct -j {job} -b 209901010000").returncode == 1


def test_sums_have_a_column_for_each_key(grid, sh):
    for slots in (1, 2, 2):
        grid.records(grid.submit(f"-P summed -pe smp {slots}"))
    header, _, *rows = sh.out("qacct -P summed -slots").splitlines()
    assert header.split()[:3] == ["PROJECT", "SLOTS", "WALLCLOCK"]
    assert [row.split()[:2] for row in rows] == [["summed", "1"], ["summed", "2"]]
