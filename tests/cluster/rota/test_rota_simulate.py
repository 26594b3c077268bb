"""`rota simulate` on small traces whose schedules can be worked out by hand."""

import gzip
import re
import xml.etree.ElementTree as ET

import pytest


def trace(*jobs, header="; MaxProcs: 4\n"):
    """Each job is (submit, run, cores, limit), and then its user and group if they matter."""
    lines = []
    for number, (submit, run, cores, limit, *who) in enumerate(jobs, 1):
        user, group = who or (1, -1)
        lines.append(f"{number} {submit} -1 {run} {cores} -1 -1 {cores} {limit} -1 1 {user} {group} -1 -1 -1 -1 -1\n")
    return header + "".join(lines)


# The third may pass the second, and the fourth may not.
BACKFILL = trace((0, 100, 3, 100), (1, 50, 4, 100), (2, 10, 1, 90), (3, 10, 1, 5000))


def waits(sh, content, options=""):
    sh.write("trace", content)
    sh.out(f"rota simulate {options} --out schedule trace")
    return [int(line.split()[2]) for line in sh.read("schedule").splitlines() if line[0] != ";"]


def table(text):
    head, *rows = [re.split(r"  +", line.strip()) for line in text.splitlines()]
    return {" ".join(row[: -len(head)]): dict(zip(head, row[-len(head):])) for row in rows}


def test_the_schedule_is_the_trace_with_its_waits(sh):
    assert waits(sh, BACKFILL) == [0, 99, 0, 147]
    assert re.sub(r"(?m)^(\d+ \d+) \d+", r"\1 -1", sh.read("schedule")) == BACKFILL


@pytest.mark.parametrize(
    "content",
    [gzip.compress(BACKFILL.encode(), mtime=0), "\ufeff" + BACKFILL.replace("\n", "\r\n"), BACKFILL.rstrip()],
    ids=["gzip", "windows", "no final newline"],
)
def test_a_trace_reads_the_same_however_it_was_saved(sh, content):
    assert waits(sh, content) == [0, 99, 0, 147]


def test_the_scheduler_does_not_know_how_long_a_job_will_run(sh):
    """The third would be gone in a second, but its limit says that it may delay the second."""
    assert waits(sh, trace((0, 100, 3, 100), (1, 9, 4, 100), (2, 1, 1, 200))) == [0, 99, 107]


def test_a_user_s_past_lets_a_job_pass_and_outrunning_it_kills_nothing(sh):
    jobs = trace((0, 700, 1, 9000, 2, -1), (1000, 3000, 3, 3000), (1001, 9, 4, 10, 3, -1), (1002, 2500, 1, 3400, 2, -1))
    assert waits(sh, jobs)[3] == 0
    sh.write("blind.xml", '<cluster><scheduler predict="false"/></cluster>')
    assert waits(sh, jobs, "--config blind.xml")[3] > 0
    assert waits(sh, jobs.replace(" 2500 ", " 3300 "))[2] == 1002 + 3300 - 1001


def test_two_configurations_are_shown_side_by_side_by_class_and_account_and_drawn(sh):
    sh.write("trace", trace((0, 100, 2, 100, 1, 7), (0, 100, 2, 100, 2, 8)))
    sh.write("a<b.xml", '<cluster><class name="one" default="true" limits="jobs=1"/></cluster>')
    rows = table(sh.out("rota simulate --compare 'a<b.xml' --svg chart.svg trace"))
    figures = [(rows[name]["longest wait"], rows[name]["slowdown"], rows[name]["utilisation"]) for name in rows]
    assert dict(zip(rows, figures)) == {
        "all default": ("00:00:00", "1.0", "100.0%"),
        "all a<b.xml": ("00:01:40", "1.5", "50.0%"),
        "class one default": ("-", "-", "-"),
        "class one a<b.xml": ("00:01:40", "1.5", "50.0%"),
        "account group7 default": ("00:00:00", "1.0", "50.0%"),
        "account group7 a<b.xml": ("00:00:00", "1.0", "25.0%"),
        "account group8 default": ("00:00:00", "1.0", "50.0%"),
        "account group8 a<b.xml": ("00:01:40", "2.0", "25.0%"),
    }
    chart = ET.fromstring(sh.read("chart.svg"))
    assert {"a<b.xml", "account group8", "00:01:40"} <= set(chart.itertext())
    assert len(chart.findall("{*}polyline")) == 4


def test_the_cores_are_spread_over_the_hosts_that_a_configuration_names(sh):
    closed = '<quota name="q"><limit hosts="n1" to="slots=0"/></quota>'
    sh.write("site.xml", f'<cluster><host name="n[1-3]"/>{closed}</cluster>')
    assert waits(sh, trace((0, 10, 4, 10), (1, 10, 1, 10), (1, 1, 5, 1)), "--cores 6 --config site.xml") == [0, 9, -1]


def test_jobs_that_can_never_run_are_counted_and_explained(sh):
    sh.write("trace", trace((0, 1, 1, 1), (0, 1, 9, 1), (0, -1, 1, 1)))
    done = sh.run("rota simulate --progress trace")
    assert table(done.stdout)["all"]["never ran"] == "1"
    assert all(part in done.stderr for part in ("left out 1 jobs", "asks for 9 slots", "100% of 2 jobs"))


def test_the_cluster_s_own_history_is_replayed_under_a_proposal(sandbox, admin, sh):
    with sandbox("--hosts 1"):
        sh.out("qsub -sync y -t 1-3 -o /dev/null -j y -b y true; sbatch -W -A physics -n 3 -o /dev/null --wrap true")
        sh.write("small.xml", '<cluster><host name="node1" slots="2"/></cluster>')
        rows = table(sh.out("rota simulate --history --days 1 --compare small.xml --out past.swf"))
    assert [f'{row["jobs"]} {row["never ran"]}' for row in rows.values()] == ["4 0", "3 1", "1 0", "0 1"]
    assert table(sh.out("rota simulate --cores 4 past.swf"))["all"]["jobs"] == "4"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1 2 3\n", "--cores 1", "trace:1: a job has 18 fields"),
        (BACKFILL.replace(" 5000 ", " nan "), "", "trace:5: field 9 is no number"),
        ("; " + "x" * 5000, "", "at most 4096 bytes"),
        (gzip.compress(BACKFILL.encode(), mtime=0)[:-12], "", "trace"),
        ("; nothing\n", "--cores 1", "no jobs"),
        (trace((0, 1, 1, 1), header=""), "", "give --cores"),
        (BACKFILL, "--config trace", "trace:1: "),
        (BACKFILL, "--history", "name one trace, or give --history"),
        (BACKFILL, "--out /dev/full", "can't write /dev/full"),
    ],
    ids=range(9),
)
def test_bad_input_is_refused_with_its_cause(sh, content, options, message):
    sh.write("trace", content)
    done = sh.run(f"rota simulate {options} trace")
    assert (done.returncode != 0, message in done.stderr) == (True, True), done.stderr
