"""sreport's tables. Slurm sums up by the hour, so only their frames can be compared with it."""

from datetime import datetime, timedelta

import pytest

PAST = "start=2020-01-01T10:00:00 end=2020-01-01T12:00:00"
SPAN = "2020-01-01T10:00:00 - 2020-01-01T11:59:59"


@pytest.mark.parametrize("words, heading, titles", [
    ("cluster utilization", f"Cluster Utilization {SPAN}\nUsage reported in CPU Minutes",
     "  Cluster Allocate     Down PLND Dow     Idle  Planned Reported "),
    ("-t hours cluster AccountUtilizationByUser tree",
     f"Cluster/Account/User Utilization {SPAN} (7200 secs)\nUsage reported in CPU Hours",
     "  Cluster Account                  Login     Proper Name     Used   Energy "),
    ("-T cpu,mem cluster UserUtilizationByAccount",
     f"Cluster/User/Account Utilization {SPAN} (7200 secs)\nUsage reported in TRES Minutes",
     "  Cluster     Login     Proper Name         Account      TRES Name     Used "),
    ("-P -t percent user top topcount=3", f"Top 3 Users {SPAN} (7200 secs)\nUsage reported in Percentage of Total",
     "Cluster|Login|Proper Name|Account|Used|Energy"),
    ("job sizesbyaccount printjobcount grouping=4,16", f"Job Sizes {SPAN} (7200 secs)\nUnits are in number of jobs ran",
     "  Cluster   Account      0-3 CPUs     4-15 CPUs    >= 16 CPUs % of cluster "),
], ids=["cluster", "accounts", "users", "top", "sizes"])
def test_a_reports_heading_and_titles(sh, words, heading, titles):
    rule = "-" * 80
    assert sh.out(f"sreport {words} {PAST}").startswith(f"{rule}\n{heading}\n{rule}\n{titles}\n")


def test_the_period_is_yesterday_by_default(sh):
    before = datetime.now()
    heading = sh.out("sreport cluster utilization").splitlines()[1]
    days = {f"{moment - timedelta(days=1):%F}" for moment in (before, datetime.now())}
    assert heading in {f"Cluster Utilization {day}T00:00:00 - {day}T23:59:59" for day in days}


def test_an_end_at_the_last_second_of_an_hour_takes_that_in(sh):
    assert f"{SPAN} (7200 secs)" in sh.out("sreport user top start=2020-01-01T10:00 end=2020-01-01T11:59:59")


@pytest.mark.parametrize("words, message", [
    ("x", "invalid keyword: x"), ("cluster", "too few arguments for keyword:cluster"),
    ("cluster x", "Not valid report x"), ("user top foo=1", "Unknown condition: foo=1"), ("-T zz user top", "TRES"),
])
def test_a_mistake_is_named(sh, words, message):
    done = sh.run(f"sreport {words}")
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.differs("sreport has no reports by WCKey or reservation, and counts time that nodes were down as idle.")
@pytest.mark.parametrize("words", ["cluster WCKeyUtilizationByUser", "job SizesByWckey", "reservation Utilization"])
def test_a_report_that_rota_lacks_is_refused(sh, words):
    done = sh.run(f"sreport {words}")
    assert done.returncode == 1 and f"{words} is not supported" in done.stderr


@pytest.mark.differs("sreport counts to the second and up to now, where Slurm's rounds to whole hours.")
def test_every_report_counts_just_the_periods_part_of_running_and_ended_jobs(books, slurm, sh, login):
    books.add("account", "sci")
    books.add("account", "bio,chem", "parent=sci")
    books.join("user1", "bio,chem")
    books.join("user2", "bio")
    ended = slurm.start("-A bio -n 4 --mem-per-cpu=100M")
    slurm.start("-A chem -n 1")
    slurm.start("-A bio -n 2", shell=login("user2"))
    start = datetime.now().replace(microsecond=0) + timedelta(seconds=1)
    start += timedelta(seconds=(start.minute, start.second) == (59, 58))
    end = start + timedelta(seconds=1)
    sh.until(lambda: datetime.now() > end, "the end of the period")
    sh.out(f"scancel {ended}")
    slurm.await_end(ended)

    def rows(words):
        text = sh.out(f"sreport -nP -t seconds {words} start={start:%FT%T} end={end:%FT%T}")
        return [line.partition("|")[2] for line in text.splitlines()]

    assert rows("cluster utilization") == ["7|0|0|5|0|12"]
    assert rows("cluster AccountUtilizationByUser tree format=cluster,account,login,used") == [
        "root||7", " sci||7", "  bio||6", "   bio|user1|4", "   bio|user2|2", "  chem||1", "   chem|user1|1"
    ]
    assert rows("cluster UserUtilizationByAccount accounts=bio") == ["user1||bio|4|0", "user2||bio|2|0"]
    assert rows("user top group topcount=1") == ["user1||bio, chem|5|0"]
    assert rows("-T mem user top users=user1 accounts=bio") == ["user1||bio|mem|400"]
    assert rows("job sizes grouping=2,4 accounts=sci acctasparent") == ["bio|0|2|4|85.71%", "chem|1|0|0|14.29%"]
    assert rows("job sizes grouping=individual printjobcount") == ["root|1|1|1|100.00%"]
    assert sh.out(f"sreport -nP user top accounts=sci {PAST}") == ""
