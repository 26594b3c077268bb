"""Every procedure, at every door, as every kind of caller. common/rpc/access.c is the table under test."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from layout import TODAY
from peer import Closed, Port, call_header, connect, is_closed, registration, submission

LOGINS = {"stranger": "user3", "owner": "user1", "operator": "user2", "manager": "user4", "root": "root",
          "execd": "root"}
SITE = """<cluster>
  <settings managers="user4" operators="user2"/>
  <userset name="arusers" members="user1"/>
  <queue name="all.q" hosts="node1" owners="user1"/>
</cluster>"""

MANAGERS = {"manager", "root"}
OPERATORS = MANAGERS | {"operator"}
OWNERS = OPERATORS | {"owner"}
USERS = OWNERS | {"stranger"}
NO_ONE = set()
SEALED = sorted(set(TODAY.procedures) - {"NULL", "HELLO"})


def reserving(**more):
    return {"token": os.urandom(16), "spec": {"start_ms": int(time.time() + 86400) * 1000, "duration_s": 60}, **more}


def alteration(scene, **changes):
    page = scene.owner.get("LIST", {"jobs": [scene.job]})
    return {"job": scene.job, "revision": page["rows"][0]["revision"], "spec": {**page["specs"][0], **changes},
            "dry_run": True}


def step(scene, command="true"):
    return {"job": scene.job, "token": os.urandom(16), "info": {"overlaps": True},
            "spec": submission(command=command, arguments=["600"])["spec"]}


def new_token(scene):
    return {"id": scene.owner.get("ISSUE_PASS", {"secret": os.urandom(32)})["id"]}


def nothing(_):
    return None


# The procedure, who may call it on the qmaster, and arguments that name what belongs to the owner.
AT_THE_QMASTER = [
    *[(name, USERS, nothing) for name in """LIST HISTORY WAIT WAIT_START WAIT_RUN GET_CLUSTER GET_OUTLINE GET_CONFIG
                                            GET_QUOTAS GET_RESERVATIONS GET_SHARES WHO_AM_I GET_NOTICES
                                            GET_STATISTICS GET_CENSUS PRESENT_PASS SET_TIMETABLE""".split()],
    ("ISSUE_PASS", USERS, lambda _: {"secret": os.urandom(32)}),
    *[(name, MANAGERS | {"owner"}, lambda _: {"user": "user1"}) for name in ("GET_PASSES", "REVOKE_PASSES")],
    *[(name, MANAGERS | {"owner"}, new_token) for name in ("GET_PASSES", "REVOKE_PASSES")],
    ("GET_TIMETABLE", MANAGERS | {"owner"}, lambda _: "user1"),
    ("REMOVE_TIMETABLE", OWNERS, lambda _: "user1"),
    *[(name, OPERATORS, nothing) for name in ("CONTROL_POWER", "RESET_STATISTICS")],
    ("PULSE", USERS | {"execd"}, nothing),
    ("DIAGNOSE", USERS, lambda scene: scene.job),
    ("SUBMIT", USERS, lambda _: {**submission(), "dry_run": True}),
    ("SUBMIT", OPERATORS, lambda _: {**submission(priority=1), "dry_run": True}),
    ("CONTROL", OWNERS, lambda scene: {"action": "ACTION_RESUME", "targets": [{"job": scene.job}]}),
    ("CONTROL", OPERATORS, lambda scene: {"action": "ACTION_HOLD", "holds": 2, "targets": [{"job": scene.job}]}),
    ("CONTROL", MANAGERS, lambda scene: {"action": "ACTION_HOLD", "holds": 4, "targets": [{"job": scene.job}]}),
    ("ALTER", OWNERS, lambda scene: alteration(scene, comment="steered")),
    ("ALTER", MANAGERS | {"owner"}, lambda scene: alteration(scene, command="other")),
    ("ALTER", MANAGERS | {"owner"}, lambda scene: alteration(scene, attachment={"address": "127.0.0.1:1"})),
    ("GET_PAYLOAD", MANAGERS | {"owner"}, lambda scene: scene.job),
    ("MEASURE", OWNERS, lambda scene: scene.run),
    ("START_STEP", {"owner"}, step),
    ("RESERVE", MANAGERS | {"owner"}, lambda _: reserving(dry_run=True)),
    ("DELETE_RESERVATION", OWNERS, lambda scene: scene.reserve()),
    ("CONTROL_QUEUES", OWNERS, lambda _: {"queues": ["all.q"], "state": "QUEUE_DISABLED"}),
    ("CONTROL_HOSTS", OPERATORS, lambda _: {"hosts": ["node1"]}),
    ("EXAMINE", OPERATORS, lambda _: {"hosts": ["nowhere"]}),
    ("EDIT_CONFIG", USERS, lambda _: {"dry_run": True}),
    ("EDIT_CONFIG", OPERATORS, lambda _: {"objects": [{"kind": "userset", "attributes": [{"name": "name",
                                                                                          "value": "set"}]}]}),
    ("EDIT_CONFIG", MANAGERS, lambda _: {"objects": [{"kind": "project", "attributes": [{"name": "name",
                                                                                         "value": "work"}]}]}),
    *[(name, MANAGERS, nothing) for name in "CLEAR_USAGE IMPORT GET_AUDIT READ_ARCHIVE MOVE_ARCHIVE".split()],
    ("BACKUP", MANAGERS, lambda _: 1),
    ("REGISTER", {"root"}, nothing),
    ("REPORT", {"execd"}, nothing),
    ("LOAD", {"execd"}, nothing),
    *[(name, NO_ONE, nothing) for name in "START SET_GOAL SIGNAL CONFIGURE PROBE NOTE COPY".split()],
]
AT_AN_EXECD = {"START", "SET_GOAL", "SIGNAL", "CONFIGURE", "MEASURE", "PROBE"}
AT_A_REPLICA = {"NOTE", "COPY"}
BY_TOKEN = set("""SUBMIT ALTER CONTROL MEASURE LIST HISTORY DIAGNOSE PULSE WHO_AM_I GET_CLUSTER GET_OUTLINE GET_CONFIG
                  GET_RESERVATIONS GET_SHARES GET_NOTICES GET_STATISTICS GET_CENSUS CONTROL_HOSTS
                  CONTROL_POWER""".split())


def out(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def scene(sandbox):
    """Three qmasters, a connection to the leader for each kind of caller, and a running job of the owner's."""
    site = Path(os.environ["ISOLATE_DIR"]) / "access.xml"
    site.write_text(SITE)
    with sandbox(f"--hosts 1 --masters 3 --config {site}"), contextlib.ExitStack() as stack:
        addresses = os.environ["ROTA_QMASTER"].split(",")
        pids = [out(f"rota daemon pid qmaster{number}") for number in (1, 2, 3)]
        leader = addresses.pop(pids.index(out("rota daemon pid qmaster")))
        peers = {role: stack.enter_context(connect(login, leader)) for role, login in LOGINS.items()}
        peers["execd"].get("REGISTER", registration("mock"))
        owner = peers["owner"]
        job = owner.get("SUBMIT", submission(hold=False, command="sleep", arguments=["600"]))["job"]
        owner.get("WAIT_START", job)
        attempt = owner.get("LIST", {"jobs": [job]})["rows"][0]["running"]["attempt"]

        def reserve():
            for reservation in owner.get("GET_RESERVATIONS"):
                owner.get("DELETE_RESERVATION", reservation["id"])
            return owner.get("RESERVE", reserving())["id"]

        yield SimpleNamespace(peers=peers, owner=owner, job=job, run={"job": job, "task": 1, "attempt": attempt},
                              leader=leader, follower=addresses[0], reserve=reserve)


def is_denied(reply):
    assert "can't be read" not in reply.message and reply.code != "NOT_SERVING"
    return reply.code == "DENIED" or "'verdict': 'VERDICT_DENIED'" in str(reply.value)


def served_by(peer):
    """No procedure can read one byte, and a body is read only if its caller has the right."""
    codes = {name: peer.call(name, body=b"x").code for name in SEALED}
    assert set(codes.values()) <= {"INVALID", "DENIED"}
    return {name for name, code in codes.items() if code == "INVALID"}


def test_every_procedure_has_an_expectation():
    assert sorted({name for name, _, _ in AT_THE_QMASTER}) == SEALED
    assert {name for name, allowed, _ in AT_THE_QMASTER if allowed} | AT_AN_EXECD | AT_A_REPLICA == set(SEALED)


@pytest.mark.parametrize(("name", "allowed", "arguments"), AT_THE_QMASTER, ids=[row[0] for row in AT_THE_QMASTER])
def test_who_may_call_the_qmaster(scene, name, allowed, arguments):
    assert {role for role, peer in scene.peers.items() if not is_denied(peer.call(name, arguments(scene)))} == allowed


@pytest.mark.parametrize(("bearer", "role"), [("user3", "root"), ("user3", "manager"), ("user3", "operator"),
                                              ("user3", "owner"), ("root", "stranger")])
def test_a_token_has_some_of_its_owners_rights_and_none_of_its_bearers(scene, bearer, role):
    secret = os.urandom(32)
    issued = scene.peers[role].get("ISSUE_PASS", {"secret": secret})
    with connect(bearer, scene.leader) as peer:
        assert peer.call("PRESENT_PASS", os.urandom(32)).code == "BAD_PASS"
        peer.get("PRESENT_PASS", secret)
        assert served_by(peer) == BY_TOKEN & served_by(scene.peers[role])
        for name, allowed, arguments in AT_THE_QMASTER:
            if name in BY_TOKEN:
                assert is_denied(peer.call(name, arguments(scene))) == (role not in allowed), name
        scene.peers[role].get("REVOKE_PASSES", {"id": issued["id"]})
        assert {peer.call(name).code for name in SEALED} == {"BAD_PASS"}


def test_a_follower_serves_no_one(scene):
    with connect("root", scene.follower) as root:
        assert {root.call(name).code for name in SEALED} == {"NOT_SERVING"}


@pytest.mark.parametrize("role", sorted(USERS))
def test_who_may_call_a_replica(scene, role):
    settings = (Path(os.environ["ROTA_CLUSTER"]) / "cluster.ini").read_text()
    with connect(LOGINS[role], re.search(r"^replicas=([^,]*)", settings, re.M)[1]) as peer:
        assert served_by(peer) == (AT_A_REPLICA if role == "root" else NO_ONE)


def test_what_an_execd_serves(scene, admin):
    with Port() as port, admin.start("exec rota-execd --name asked --spool spool", {"ROTA_QMASTER": port.address}) \
            as execd:
        try:
            with port.accept("root") as qmaster:
                qmaster.answer(qmaster.await_call("REGISTER"))
                assert served_by(qmaster) == AT_AN_EXECD
        finally:
            execd.terminate()


def test_an_execd_speaks_only_for_its_own_host(scene):
    def running():
        rows = scene.owner.get("LIST", {"jobs": [scene.job], "steps": True})["rows"]
        return {row["running"]["attempt"] for row in rows if row["state"] == "TASK_RUNNING"}

    runs = [scene.run, scene.owner.get("START_STEP", step(scene, "sleep"))["parts"][0]["run"]]
    with connect("root", scene.leader) as other:
        assert other.call("REGISTER", {**registration("node1"), "incarnation": "another"}).code == "CONFLICT"
        assert "no job 2147483647" in other.call("REGISTER", registration("other", runs=[{"job": 2 ** 31 - 1}])).message
        other.get("REGISTER", registration("other", runs=runs))
        for run in runs:
            assert other.await_call("SET_GOAL").arguments.items() >= {"run": run, "stop": 1}.items()
            other.get("REPORT", {"run": run, "outcome": {"cause": "END_HOST_FAULT"}})
        other.get("LOAD", {"memory_free": 12345, "health": "HEALTH_BAD"})
        hosts = {host["name"]: host for host in scene.owner.get("GET_CLUSTER")["hosts"]}
    assert running() >= {run["attempt"] for run in runs}
    assert (hosts["other"]["load"]["memory_free"], hosts["node1"]["drain"], hosts["node1"]["up"]) == (12345, None, 1)
    assert hosts["node1"]["load"]["memory_free"] != 12345


@pytest.mark.parametrize("command", ["qrsh -now n -h cat", "srun --hold cat"])
def test_only_its_owner_attaches_to_a_command(scene, sh, command):
    def find():
        page = scene.owner.get("LIST")
        return [(row["job"], page["specs"][row["spec"]]["attachment"]["address"]) for row in page["rows"]
                if page["specs"][row["spec"]]["attachment"]]

    with sh.start(f"exec {command}") as process:
        try:
            ((job, address),) = sh.until(find, "the job")
            for login in sorted(set(LOGINS.values()) - {"user1"}):
                with pytest.raises(Closed):
                    connect(login, address)
            for name in SEALED[::8]:
                with connect("user1", address) as own:
                    caller = TODAY.encode("Message", ("MESSAGE_CALLER", {"run": {"job": job}, "host": "node1"}))
                    own.stream.sendall(own.seal(call_header(2, TODAY.procedures[name][0]), caller))
                    assert is_closed(own.stream)
            sh.out(f"qrls {job}")
            assert process.communicate("mine\n", timeout=40)[0] == "mine\n"
            scene.owner.get("WAIT", job)
        finally:
            process.kill()


@pytest.mark.parametrize("is_step", [False, True], ids=["job", "step"])
@pytest.mark.parametrize("login", ["user1", "user2", "root"])
def test_a_run_attaches_only_to_its_owner(scene, login, is_step):
    with Port() as port:
        request = step(scene) if is_step else submission(hold=False)
        request["spec"]["attachment"] = {"address": port.address}
        scene.owner.get("START_STEP" if is_step else "SUBMIT", request)
        with port.accept(login) as command:
            assert is_closed(command.stream) == (login != "user1")


def test_no_process_of_root_gets_a_users_environment(scene, sh, admin):
    """At each stage of the job, root lists whose processes have its variable."""
    sh.cwd.chmod(0o777)
    search = "grep -las MARK=m4rk /proc/[0-9]*/environ"
    users = f"for file in $({search}); do stat -c %U $file; done 2>&- | sort -u"
    spy = admin.write("spy", f"#!/bin/sh\necho $1 $({users}) >>{sh.cwd}/seen\n")
    before = out("rota config export")
    admin.write("hooks.xml", SITE.replace('owners="user1"', f'prolog="root@{spy} prolog" epilog="root@{spy} epilog" '
                                                            f'terminate-method="root@{spy} terminate"'))
    admin.out("rota config apply hooks.xml")
    try:
        environment = {"MARK": "m4rk", "LD_PRELOAD": "/nonexistent.so", "BASH_ENV": "/nonexistent"}
        job = sh.out("qsub -terse -V -cwd -S /bin/sh -j y", env=environment,
                     stdin="touch began; until [ -e gate ]; do sleep 0.05; done\n").strip()
        sh.until((sh.cwd / "began").exists, "the job")
        admin.out(f"{spy} job; qdel {job}")
        sh.until(lambda: "terminate" in sh.read("seen"), "the method")
        sh.write("gate", "")
        scene.owner.get("WAIT", int(job))
    finally:
        admin.out("rota config apply --prune /dev/stdin", stdin=before)
    seen = {words[0]: words[1:] for words in map(str.split, sh.read("seen").splitlines())}
    assert seen.keys() == {"prolog", "job", "terminate", "epilog"} and seen["job"] == ["user1"]
    assert not [name for name, users in seen.items() if "root" in users]
