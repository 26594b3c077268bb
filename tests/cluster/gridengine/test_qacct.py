"""qacct's records and sums."""

import os
import re
from pathlib import Path

import pytest

RUSAGE = "1024.000000:0:0:0:0:10:1:0:8.000000:16:0:0:0:3:4"
RECORDS = f"""\
# Version: 8.1.9
all.q:node1:lab1:user1:fit:1:sge:0:1700000000:1700000010:1700000110:0:0:100:1.5:0.25:{RUSAGE}:\
survey:defaultdepartment:smp:2:0:1.75:0.5:0.001:-pe smp 2:0.0:NONE:1048576.0:0:0
all.q:node10:lab2:user3:sim:2:grant:5:1700300000:1700300010:1700300060:100:137:50:2.0:1.0:{RUSAGE}:\
NONE:physics:NONE:1:7:3.0:2.0:1.5:NONE:0.25:NONE:0.0:3:1700000000
long.q:node2:lab1:user1:fit:3:sge:0:1700600000:1700600010:1700600020:0:0:10:1.0:0.0:{RUSAGE}:\
survey:defaultdepartment:mpi:12:0:1.0:0.0:0.0:NONE:0.0:1.node2:0.0:0:0
"""


@pytest.fixture
def qacct(sh):
    sh.write("records", RECORDS)
    return lambda options: sh.out(f"TZ=UTC qacct -f records {options}")


def accounting_lines(job):
    path = Path(os.environ["SGE_ROOT"], os.environ["SGE_CELL"], "common/accounting")
    rows = [line.split(":") for line in path.read_text().splitlines()] if path.exists() else []
    return [row for row in rows if row[5:6] == [job]]


def test_an_unknown_job_has_no_record(grid, sh):
    grid.records(grid.submit())
    done = sh.run("qacct -j 999999")
    assert done.returncode == 1 and "error: job id 999999 not found" in done.stderr


def test_usage_is_summed_by_owner(qacct):
    header, _, row = qacct("-o user1").splitlines()
    assert header.split() == "OWNER WALLCLOCK UTIME STIME CPU MEMORY IO IOW".split()
    assert row.split() == "user1 110 2.500 0.250 2.750 0.500 0.001 0.000".split()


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
    assert sh.run(f"qacct -j {job} -d 1").returncode == 0
    assert sh.run(f"qacct -j {job} -b 209901010000").returncode == 1


@pytest.mark.differs("qacct's sums keep a line for jobs that were too short to measure.")
def test_sums_have_a_column_for_each_key(grid, site, sh):
    site.project("summed")
    for slots in (1, 2, 2):
        grid.records(grid.submit(f"-P summed -pe smp {slots}"))
    header, _, *rows = sh.out("qacct -P summed -slots").splitlines()
    assert header.split()[:3] == ["PROJECT", "SLOTS", "WALLCLOCK"]
    assert [row.split()[:2] for row in rows] == [["summed", "1"], ["summed", "2"]]


def test_the_total_stands_where_parsers_expect_it(qacct):
    assert qacct("").splitlines() == [
        "Total System Usage",
        f"{'WALLCLOCK':>13} {'UTIME':>13} {'STIME':>13} {'CPU':>13} {'MEMORY':>18} {'IO':>18} {'IOW':>18}",
        "=" * 112,
        f"{160:13} {4.5:13.3f} {1.25:13.3f} {5.75:13.3f} {2.5:18.3f} {1.501:18.3f} {0.25:18.3f}",
    ]


@pytest.mark.parametrize(("options", "rows"), [
    ("-o", "user1 110|user3 50"),
    ("-g", "lab1 110|lab2 50"),
    ("-h", "node1 100|node10 50|node2 10"),
    ("-h NODE1", "node1 100"),
    ("-q", "all.q 150|long.q 10"),
    ("-q all.q@node1", "node1 all.q 100"),
    ("-P", "NONE 50|survey 110"),
    ("-D physics", "physics 50"),
    ("-A grant", "grant 50"),
    ("-pe smp", "smp 100"),
    ("-slots", "1 50|2 100|12 10"),
    ("-ar 3", "3 50"),
    ("-o -pe", "user1 mpi 10|user1 smp 100|user3 NONE 50"),
    ("-o -b 202311160000", "user1 10|user3 50"),
    ("-o -b 202311170000 -d 3", "user3 50"),
    ("-o -e 202311160000", "user1 100"),
    ("-o -m", "user1 100|user3 50"),
])
def test_records_are_chosen_and_summed(qacct, options, rows):
    assert "|".join(" ".join(row.split()[:-6]) for row in qacct(options).splitlines()[2:]) == rows


def test_a_record_is_printed_in_words(grid, qacct):
    record = grid.listing(qacct("-j sim"))
    expected = {
        "taskid": "7", "start_time": "Sat Nov 18 09:33:30 2023", "failed": "100 : assumedly after job", "cpu": "3.000s",
        "ru_wallclock": "50s", "mem": "2.000GBs", "io": "1.500GB", "arid": "3", "granted_pe": "NONE",
    }
    assert {key: record[key] for key in expected} == expected


@pytest.mark.differs("qacct shows ru_maxrss in its true unit, which Grid Engine 8.1.9 makes 1,024 times too small.")
def test_the_peak_of_memory_has_its_true_unit(grid, qacct):
    assert grid.listing(qacct("-j 2"))["ru_maxrss"] == "1.000MB"


def test_records_come_from_standard_input(sh):
    assert re.findall(r"^jobnumber +(\d+)", sh.out("qacct -f - -j fit", stdin=RECORDS), re.M) == ["1", "3"]


def test_the_accounting_file_has_a_line_for_each_run(grid, sh):
    job = grid.submit("-N filed -A grant -pe smp 2 -t 1-2", "exit 3")
    rows = sh.until(lambda: len(accounting_lines(job)) == 2 and accounting_lines(job), "two lines")
    assert sorted(row[35] for row in rows) == ["1", "2"] and {len(row) for row in rows} == {45}
    assert [rows[0][index] for index in (0, 3, 4, 6, 11, 12, 33, 34)] == "all.q user1 filed grant 0 3 smp 2".split()


def test_the_file_and_the_plain_command_agree(grid, sh):
    job = grid.submit("-l h_rt=60")
    sh.until(lambda: accounting_lines(job), "the line")
    keys = "hostname qsub_time start_time end_time failed category".split()
    filed, plain = (grid.listing(sh.out(f"qacct {options} -j {job}"))
                    for options in ("-f $SGE_ROOT/$SGE_CELL/common/accounting", ""))
    assert [filed[key] for key in keys] == [plain[key] for key in keys]


@pytest.mark.differs("In the accounting file, a colon in a job's name or request is written \\x3a.")
def test_a_colon_splits_no_field(grid, sh):
    job = sh.out("sbatch --parsable -J a:b -o /dev/null --wrap true").strip()
    (row,) = sh.until(lambda: accounting_lines(job), "the line")
    assert (len(row), row[4]) == (45, r"a\x3ab")
    assert grid.listing(sh.out(f"qacct -f $SGE_ROOT/$SGE_CELL/common/accounting -j {job}"))["jobname"] == "a:b"


@pytest.mark.differs("The daemon rota-accounting writes the accounting file, and catches up after a stop.")
def test_each_record_is_filed_once_across_a_restart(grid, sh, admin):
    before = grid.submit()
    sh.until(lambda: accounting_lines(before), "the first line")
    admin.out("rota daemon stop accounting")
    meanwhile = grid.submit()
    grid.await_end(meanwhile)
    admin.out("rota daemon start accounting")
    sh.until(lambda: accounting_lines(meanwhile), "the second line")
    assert [len(accounting_lines(job)) for job in (before, meanwhile)] == [1, 1]
