"""A release talks to the one before it. ../wire/ has the definitions that each was built from."""

from pathlib import Path

import pytest

from layout import TODAY, Layout, todays_text
from peer import Port, connect, registration, submission

WIRE = Path(__file__).resolve().parents[1] / "wire"
NEWEST, OLDEST = TODAY.version, TODAY.values["WIRE_OLDEST_SPOKEN"]


def released(version):
    return Layout((WIRE / f"format-{version}.x").read_text())


def keeps(old, new):
    """True if a type is the same on the wire, but for higher bounds and more values."""
    if isinstance(old, str) or isinstance(new, str) or old[0] != new[0]:
        return old == new
    if old[0] == "struct":
        return list(old[1]) == list(new[1]) and all(keeps(old[1][name], new[1][name]) for name in old[1])
    if old[0] in ("enum", "union"):
        return old[1].items() <= new[1].items()
    return old[1] == new[1] and old[2] <= new[2] if old[0] == "list" else old == new


def broken(old, text):
    new = Layout(text, old.version)
    return ([name for name, kind in old.types.items() if not keeps(kind, new.types.get(name, ""))]
            + [name for name, row in old.procedures.items() if new.procedures.get(name) != row])


@pytest.mark.parametrize("version", range(OLDEST, NEWEST + 1))
def test_messages_have_only_grown_by_the_rule(version):
    """The rule is at the top of protocol.x. Until a version is released, layout.py makes its file again."""
    assert OLDEST < NEWEST and broken(released(version), todays_text()) == []
    for name in ("CoreHold", "GpuUsage", "Order"):  # an older shepherd reads these
        assert keeps(released(version).types[name], TODAY.types[name])


@pytest.mark.parametrize(("old", "new", "found"), [
    ("Outcome outcome; }; enum ShellMode", "Outcome outcome; bool more; }; enum ShellMode", ["Report"]),
    ("Outcome outcome; }; enum ShellMode", "Outcome outcome; Added in_format_99; bool more; }; enum ShellMode", []),
    ("MAX_CREDENTIAL = 2048", "MAX_CREDENTIAL = 1024", ["Credential"]),
    ("ACTION_HOLD = 1", "ACTION_HOLD = 99", ["Action"]),
    ("PROC_LOAD(Load) = 15", "PROC_LOAD(Load) = 99", ["LOAD"]),
])
def test_a_change_against_the_rule_is_found(old, new, found):
    text = todays_text().replace(old.replace("; enum", ";\nenum"), new.replace("; enum", ";\nenum"))
    assert text != todays_text() and broken(TODAY, text) == found


def test_the_commands_and_execds_of_the_release_before_are_served(sandbox, sh):
    before = released(NEWEST - 1)
    with sandbox("--hosts 1"), connect("user1", layout=before) as command, connect("root", layout=before) as execd:
        assert len(command.welcomed_with) == (80 if before.version == 2 else 88)
        execd.get("REGISTER", registration("older", slots=1))
        execd.answer(execd.await_call("CONFIGURE"))
        jobs = [command.get("SUBMIT", submission(hold=False, needs={"required_hosts": ["older"]}))["job"]
                for _ in range(3)]
        start = execd.await_call("START")
        execd.answer(start)
        assert (start.arguments["run"]["job"], start.arguments["owner"]["user"]) == (jobs[0], "user1")
        assert [row["job"] for row in command.get("LIST")["rows"]] == jobs
        assert [len(queue["hosts"]) for queue in command.get("GET_CLUSTER")["queues"]] == [2]
        assert "queue" in [each["kind"] for each in command.get("GET_CONFIG")["objects"]]
        execd.get("REPORT", {"run": start.arguments["run"], "outcome": {"exit_status": 7}})
        assert command.get("HISTORY")["rows"][0]["ending"]["outcome"]["exit_status"] == 7
        assert sh.out(f"sacct -nXP -j {jobs[0]} -o NodeList,ExitCode") == "older|7:0\n"


@pytest.mark.parametrize(("version", "lease_s"), [(2, 0), (NEWEST, 600)])
def test_only_a_host_that_keeps_a_lease_gets_one(sandbox, cluster, version, lease_s):
    with sandbox("--hosts 1"), connect("root") as command, connect("root", layout=released(version)) as execd:
        cluster.apply('<settings host-lease="600"/>')
        execd.get("REGISTER", registration("mock", slots=1))
        command.get("SUBMIT", submission(hold=False, rerun=True, needs={"required_hosts": ["mock"]}))
        execd.await_call("START")
        assert command.get("LIST")["rows"][0]["terms"]["lease_s"] == lease_s


def test_a_caller_of_the_next_release_is_served_in_this_ones_version():
    with connect("user1", versions=(NEWEST, NEWEST + 1)) as command:
        assert command.get("GET_CLUSTER")["queues"][0]["host_count"] == 3


def test_an_execd_serves_a_qmaster_of_the_release_before(admin):
    with Port() as port, admin.start("exec rota-execd --name newer --spool spool", {"ROTA_QMASTER": port.address}) \
            as execd:
        try:
            with port.accept("root", layout=released(NEWEST - 1)) as qmaster:
                call = qmaster.await_call("REGISTER")
                qmaster.answer(call)
                assert call.arguments["host"] == "newer"
                qmaster.get("CONFIGURE", {"load_interval_s": 1})
                assert qmaster.await_call("LOAD").arguments["memory_free"] > 0
        finally:
            execd.terminate()


@pytest.mark.parametrize(("versions", "named", "needed"), [
    ((OLDEST - 1, OLDEST - 1), (OLDEST - 1, NEWEST), OLDEST),
    ((NEWEST + 1, NEWEST + 2), (NEWEST, NEWEST + 2), NEWEST + 1),
], ids=["older", "newer"])
def test_ends_that_are_too_far_apart_say_so(sh, versions, named, needed):
    words = "versions %d and %d of Rota's protocol, which are too far apart; " % named
    words += f"upgrade the older to a release of version {needed} or later"
    with connect("user1", versions=versions) as command:
        assert words in command.call("LIST").message
    with Port() as port:
        qstat = sh.start("qstat", {"ROTA_QMASTER": port.address})
        with port.accept("root", versions=versions):
            assert words in qstat.communicate(timeout=40)[1] and qstat.returncode == 1


def test_a_command_sends_an_older_qmaster_nothing(sh):
    with Port() as port:
        qsub = sh.start("qsub -b y true", {"ROTA_QMASTER": port.address})
        with port.accept("root", layout=released(NEWEST - 1)):
            said = qsub.communicate(timeout=40)[1]
    assert f"version {NEWEST - 1} of Rota's protocol, and this command version {NEWEST}; upgrade the qmaster" in said
    assert "may have taken" not in said
