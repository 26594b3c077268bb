"""Advance reservations: qrsub, qrstat, qrdel and qsub -ar."""

import re
from xml.etree import ElementTree

import pytest

LATER = "-a 203001021500 -d 1:30:00"


@pytest.fixture
def reserve(grid, sh):
    """reserve(OPTIONS) makes a reservation as user1, and returns its id."""
    grid.change("qconf -au user1 arusers", "qconf -du user1 arusers")
    yield lambda options: re.fullmatch(
        r"Your advance reservation (\d+) has been granted\n", sh.out(f"qrsub {options}")
    )[1]
    grid.admin.run("qdel -u '*'; qrdel -u '*'")
    sh.until(lambda: not sh.out("qrstat -u '*'"), "the end of all reservations")


def details(sh, number):
    return {line[:31].strip(): line[31:] for line in sh.out(f"qrstat -ar {number}").splitlines()[1:]}


def test_the_list_has_a_line_for_each(reserve, sh):
    number = reserve(f"-N course {LATER}")
    assert sh.out("qrstat").splitlines() == [
        "ar-id   name       owner        state start at             end at               duration",
        "-" * 90,
        f"{number:>7} course     user1        w     01/02/2030 15:00:00  01/02/2030 16:30:00  01:30:00",
    ]


def test_the_list_shows_only_ones_own_unless_asked(reserve, login):
    reserve(f"-N course {LATER}")
    other = login("user2")
    assert other.out("qrstat") == "" and "course" in other.out("qrstat -u user1")


def test_the_details_say_what_was_granted(reserve, sh):
    shown = details(sh, reserve("-a 203001021500 -e 203001021510 -A lab -pe smp 3 -q all.q@node2 -u user2"))
    keys = ("duration", "account", "granted_slots_list", "granted_parallel_environment", "acl_list")
    assert [shown[key] for key in keys] == ["00:10:00", "lab", "all.q@node2=3", "smp slots 3", "user2"]


def test_the_list_comes_as_xml(reserve, sh):
    number = reserve(f"-N course {LATER}")
    summary = ElementTree.fromstring(sh.out("qrstat -xml")).find("ar_summary")
    assert [summary.findtext(tag) for tag in ("id", "name", "start_time")] == [number, "course", "2030-01-02T15:00:00"]


def test_defaults_come_from_a_file(grid, reserve, sh):
    grid.undo.append("rm " + str(sh.write("../.sge_ar_request", "-N filed -d 600\n")))
    assert details(sh, reserve("-a 203001021500"))["name"] == "filed"


def test_slots_are_reserved_only_once(reserve, sh):
    reserve(f"{LATER} -pe mpi 12")
    done = sh.run(f"qrsub {LATER}")
    assert (done.returncode, done.stdout) == (1, "advance_reservation: no suitable queues\n")


def test_checking_reserves_nothing(reserve, sh):
    assert sh.out(f"qrsub -w v {LATER}") == "verification: found suitable queue(s)\n"
    assert sh.out("qrstat") == ""


def test_only_the_reservations_jobs_get_its_slots(grid, reserve):
    number = reserve("-d 600 -pe smp 4 -q all.q@node2")
    outsider = grid.submit("-l h=node2,h_rt=60")
    assert grid.run(f"-ar {number}", "hostname") == ["node2"]
    assert grid.states(outsider) == ["qw"]


def test_others_may_submit_into_it_only_if_they_are_named(reserve, login):
    line = f"qsub -ar {reserve(f'{LATER} -u user2')} -b y true"
    assert [login(user).run(line).returncode for user in ("user2", "user3")] == [0, 1]


@pytest.mark.parametrize("target", ["{0}", "course", "'cou*'", "-u user1"])
def test_qrdel_finds_a_reservation(reserve, sh, target):
    number = reserve(f"-N course {LATER}")
    assert sh.out(f"qrdel {target.format(number)}") == f"user1 has deleted advance_reservation {number}\n"
    assert sh.out("qrstat") == ""


def test_its_jobs_go_with_it(grid, reserve, sh):
    number = reserve(LATER)
    job = grid.submit(f"-ar {number}")
    assert grid.states(job) == ["qw"]
    sh.out(f"qrdel {number}")
    grid.await_end(job)


def test_only_the_owner_may_delete_it(reserve, sh, login):
    number = reserve(LATER)
    assert login("user2").run(f"qrdel {number}").returncode == 1
    assert details(sh, number)["state"] == "w"


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("qrsub -d 60", 'denied: "user1" must be manager or in userset "arusers"\n'),
        ("qrstat -ar 99999", "Following advance reservations do not exist:\n99999\n"),
    ],
)
def test_a_refusal_names_its_cause(sh, command, answer):
    done = sh.run(command)
    assert (done.returncode, done.stdout) == (1, answer)


@pytest.mark.differs("A reservation sends no mail and is never held back by one host's fault: `-m`, `-M`, `-he y`.")
@pytest.mark.parametrize("option", ["-m b", "-M me", "-he y"])
def test_what_a_reservation_cannot_do_is_refused(admin, option):
    done = admin.run(f"qrsub {LATER} {option}")
    assert done.returncode == 1 and f"{option.split()[0]}: refused" in done.stderr


def test_a_reservation_of_all_slots_drains_the_cluster_while_short_jobs_pass(grid, reserve, sh):
    number = reserve("-a $(date -d '1 hour' +%Y%m%d%H%M) -d 1:00:00 -pe mpi 12")
    late = [grid.submit(limit, "echo ran") for limit in ("-l h_rt=1:30:00", "")]
    assert grid.run("-pe mpi 12 -l h_rt=0:30:00", "echo ran") == ["ran"]
    assert [grid.states(job) for job in late] == [["qw"], ["qw"]]
    sh.out(f"qrdel {number}")
    assert [grid.output(job) for job in late] == [["ran"], ["ran"]]
