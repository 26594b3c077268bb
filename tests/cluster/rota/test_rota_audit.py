"""The audit log says who changed what, and who was refused."""

import json
import os
import re
from datetime import datetime, timezone

import pytest

import old_cluster
from peer import connect


class Log:
    """What has been logged since the test began."""

    def __init__(self, admin):
        self.admin = admin
        self.known = len(self.entries())

    def entries(self, options=""):
        return [json.loads(line) for line in self.admin.out(f"rota audit --json {options}").splitlines()]

    def news(self):
        entries = self.entries()[self.known:]
        self.known += len(entries)
        return [f"{each['user']} {'REFUSED ' * each['refused']}{each['action']} {each['object']}"
                + f": {each['detail']}" * bool(each["detail"]) for each in entries]


@pytest.fixture
def log(cluster, admin):
    return Log(admin)


def test_changes_to_the_configuration(cluster, admin, log):
    cluster.apply('<project name="lab"><member name="user1"/></project><pe name="two" allocation="2"/>')
    cluster.apply('<project name="lab"><member name="user2"/></project><pe name="two" allocation="4"/>')
    admin.out("rota config check change.xml; qconf -dp two")
    assert sorted(log.news()) == [
        'root add pe two: allocation="2"',
        'root add project lab: with <member name="user1">',
        'root change pe two: allocation="4" (was "2")',
        'root change project lab: with <member name="user2">, without <member name="user1">',
        'root remove pe two: no allocation (was "4")',
    ]


def test_hosts_queues_reservations_and_the_spool(admin, log):
    admin.out("scontrol update NodeName=node[1-2] State=DRAIN Reason='new disk'")
    admin.out("scontrol update NodeName=node[1-2] State=RESUME; qmod -d all.q@node3; qmod -e all.q")
    number = re.search(r"\d+", admin.out("qrsub -N later -a 210001010000 -d 3600"))[0]
    admin.out(f"qrdel {number}; qconf -clearusage; rota backup saved")
    reservation = f'reservation {number}: name="later", owner="root", duration="01:00:00"'
    assert log.news() == [
        "root drain host node[1-2]: new disk", "root resume host node[1-2]",
        "root disable queue all.q@node3", "root enable queue all.q@node3",
        f"root add {reservation}", f"root remove {reservation}",
        'root clear usage: project="", user=""', "root copy spool",
    ]


def test_acts_on_jobs_but_not_submits(cluster, admin, sh, log):
    first, second, third = (cluster.qsub(sh, "-h", "true") for _ in range(3))
    array = cluster.qsub(sh, "-h -t 1-9", "true")
    assert log.news() == []
    sh.out(f"qalter -N better -v TOKEN=hunter2 {first}; qdel {array}.2-4")
    admin.out(f"qalter -p 5 {second}; qhold -h o {third}; qdel {first} {second} {third} {array}")
    assert log.news() == [
        f'user1 change job {first}: name="better" (was "STDIN"), environment, other options',
        f"user1 cancel job {array}.2-4",
        f"root change job {second}: priority=5 (was 0)",
        f"root hold job {third}: operator hold",
        f"root cancel job {first}-{third} {array}.1,5-9",
    ]


def test_refusals_for_lack_of_right(cluster, sh, login, log):
    job = cluster.qsub(sh, "-h", "true")
    other = login("user3")
    other.run(f"qstat -j {job}; qdel {job}; qmod -d all.q@node1; qconf -dp smp; qalter -N mine {job}")
    done = other.run("rota audit")
    assert (done.returncode, done.stdout, "must be a manager" in done.stderr) == (1, "", True)
    assert [line.split(":")[0] for line in log.news()] == [
        f"user3 REFUSED cancel job {job}", "user3 REFUSED disable queue all.q@node1",
        "user3 REFUSED change configuration", "user3 REFUSED change job", "user3 REFUSED read audit log"]


def test_a_flood_of_refusals_is_counted(admin, log):
    with connect("user2") as peer:
        def total():
            peer.call("BACKUP")
            news.extend(log.news())
            return sum(int((re.search(r"(\d+) more times", line) or [0, 1])[1]) for line in news)

        news = []
        peer.stream.sendall(b"".join(peer.prepare("BACKUP") for _ in range(1000)))
        assert {peer.reply(xid).code for xid in list(peer.asked)} == {"DENIED"}
        admin.until(lambda: total() == len(peer.asked), "every refusal to be logged or counted")
    assert len(news) < 1000


def test_users_text_stays_text(cluster, admin, sh, log):
    job = cluster.sbatch(sh, "-H", "true")
    with connect("root") as root:
        reason = b'x\n2031-01-01T00:00:00 ada@local remove queue all.q\x1b[2J\xff"'
        root.get("CONTROL_HOSTS", {"hosts": ["node1"], "drain": True, "reason": reason})
        root.get("CONTROL_HOSTS", {"hosts": ["node1"]})
    sh.out(f"scontrol update JobId={job} JobName='$(touch hit)'")
    lines = admin.out("rota audit").splitlines()[log.known:]
    assert [line.split(" ", 1)[1] for line in lines] == [
        'root@local drain host node1: x\\x0a2031-01-01T00:00:00 ada@local remove queue all.q\\x1b[2J\\xff"',
        "root@local resume host node1", f'user1@local change job {job}: name="$(touch hit)" (was "sbatch")']
    assert log.news()[0] == "root drain host node1: " + reason.decode(errors="replace")


def test_filters_and_pages(cluster, admin, sh, log):
    job = int(cluster.qsub(sh, "-h", "true"))
    with connect("user1") as peer:
        orders = [{"action": action, "holds": 2, "targets": [{"job": job}]}
                  for action in ["ACTION_HOLD", "ACTION_RELEASE"] * 1100]
        with connect("root") as root:
            root.stream.sendall(b"".join(root.prepare("CONTROL", order) for order in orders))
            root.reply(root.xid)
        peer.get("CONTROL", {"action": "ACTION_CANCEL", "targets": [{"job": job}]})
    entries = log.entries()
    assert [each["action"] for each in entries[log.known:]] == ["hold", "release"] * 1100 + ["cancel"]
    assert log.entries("--user user1,nobody") == [each for each in entries if each["user"] == "user1"]
    middle = entries[-1000]["time_ms"]
    moment = datetime.fromtimestamp(middle // 1000, timezone.utc).strftime("%FT%TZ")
    assert log.entries(f"--since {moment}") == [each for each in entries if each["time_ms"] >= middle // 1000 * 1000]
    assert log.entries(f"--until {moment}") == [each for each in entries if each["time_ms"] < middle // 1000 * 1000]
    assert log.entries("--since 2001-01-01 --until 2001-01-01T09:30") == []
    done = admin.run("rota audit --since yesterday")
    assert (done.returncode, "--since takes a time like" in done.stderr) == (2, True)


def test_old_entries_are_pruned(cluster, admin, log):
    def prune():
        cluster.apply('<settings keep-audit="1"/>')
        return "pe old" not in admin.out("rota audit")

    cluster.apply('<pe name="old" allocation="2"/>')
    assert "pe old" in admin.out("rota audit")
    admin.until(prune, "the entry to grow old")


def test_it_outlasts_its_qmaster_and_is_in_a_backup(sandbox, admin):
    admin.cwd.chmod(0o777)
    with sandbox("--hosts 1 --masters 3"):
        admin.write("accounting", old_cluster.line(7) + old_cluster.line(8))
        admin.out("rota import accounting accounting && rota spool archive --days 30 old && rota spool unarchive old")
        admin.out("qmod -d all.q")
        os.kill(int(admin.out("rota daemon pid qmaster")), 9)
        admin.out("rota backup saved")
    script = ("rota daemon stop qmaster && rm -r $ROTA_CLUSTER/qmaster && rota restore saved >&2 "
              "&& rota daemon start qmaster && rota audit")
    lines = admin.out(f"rota sandbox --hosts 1 -- sh -c '{script}'").splitlines()
    assert [line.split(" ", 2)[2] for line in lines if "copy spool" not in line][-4:] == [
        "import history: 2 records", "archive history: 2 records", "unarchive history: 2 records",
        "disable queue all.q@node1"]
