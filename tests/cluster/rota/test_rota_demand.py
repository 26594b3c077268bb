"""Hosts on demand. node1 is static and node[2-4] are dynamic, with two slots each."""

import os
import signal
import time
from pathlib import Path

import pytest
from driver import Cluster

EXAMPLES = Path(__file__).resolve().parents[3] / "docs/examples/on-demand"

# Notes each call, and then does what a file named for the verb and its hosts says, or else the real thing.
PROGRAM = """#!/bin/sh
cd "$(dirname "$0")"
echo "$1 $2 ($ROTA_HOSTS) of $ROTA_HOST_GROUP as $(id -u)" >>calls
for name in "$1-$2" "$1-$ROTA_HOST_GROUP"; do [ ! -e "$name" ] || exec sh "$name"; done
exec "$ROTA_CLUSTER/$1-program" "$2"
"""


class Cloud(Cluster):
    def __init__(self, admin):
        super().__init__(admin)
        admin.cwd.chmod(0o777)
        admin.write("calls", "", 0o666)
        self.program = admin.write("program", PROGRAM)

    def group(self, attributes="", name="cloud", hosts="node[2-4]"):
        return (f'<hostgroup name="{name}" dynamic="{hosts}" resume-program="{self.program} resume" '
                f'suspend-program="{self.program} suspend" {attributes}/>')

    def calls(self, verb):
        return [line.split()[1] for line in self.admin.read("calls").splitlines() if line.startswith(verb)]

    def hosts(self):
        return self.admin.out("sinfo -h -N -o %t").split()

    def await_hosts(self, states):
        self.admin.until(lambda: self.hosts() == states.split(), f"hosts that are {states}")

    def fill(self, shell, options=""):
        """Gives node1 a job that takes all of it."""
        job = self.sbatch(shell, f"-w node1 -c 2 {options}", self.gated("full"))
        self.await_lines(shell, job)
        return job

    def host_of(self, shell, job):
        return self.await_lines(shell, job)[-1].split()[1]

    def await_rest(self):
        """Waits for a while in which the qmaster's loop does not run, so it has done all that it will."""
        pid = self.admin.out("rota daemon pid qmaster").strip()

        def rests():
            before = Path(f"/proc/{pid}/schedstat").read_text()
            time.sleep(0.15)
            state = Path(f"/proc/{pid}/stat").read_text().split()[2]
            return state == "S" and Path(f"/proc/{pid}/schedstat").read_text() == before

        self.admin.until(rests, "the qmaster to rest")

    def restart(self):
        self.admin.out("rota daemon stop qmaster && rota daemon start qmaster")


@pytest.fixture(scope="module")
def site(sandbox):
    with sandbox("--hosts 1 --dynamic 3 --slots 2"):
        yield


@pytest.fixture
def cloud(site, admin):
    admin.write("before.xml", admin.out("rota config export"))
    cloud = Cloud(admin)
    cloud.apply(cloud.group())
    yield cloud
    admin.run("qdel -u '*'")
    admin.until(lambda: not cloud.states(), "an empty queue")
    admin.out("rota config apply --prune before.xml && scontrol update NodeName=node[1-4] State=RESUME")
    admin.until(lambda: admin.run("rota demand stop node[2-4]").returncode == 0, "the programs to end")
    admin.until(lambda: not admin.run("rota demand clear cloud").returncode and cloud.hosts()[1:] == ["idle~"] * 3,
                "the hosts to be off")


def test_an_array_grows_a_group_from_no_hosts_and_it_shrinks_back(sandbox, admin, sh):
    with sandbox("--hosts 0 --dynamic 4 --slots 2"):
        cloud, folder = Cloud(admin), Path(os.environ["ROTA_CLUSTER"])
        for verb in ("resume", "suspend"):
            assert (folder / f"{verb}-program").read_text() == (EXAMPLES / f"{verb}.sh").read_text()
        admin.out("rota config export | sed 's/idle-time=\"[0-9:]*\"/idle-time=\"1\"/' | rota config apply -")
        assert cloud.hosts() == ["idle~"] * 4
        assert "State=IDLE+CLOUD+POWERED_DOWN " in sh.out("scontrol show node node1")

        job = cloud.sbatch(sh, "-a 1-5", cloud.gated())
        hosts = sorted(line.split()[1] for line in cloud.await_lines(sh, job, 5))
        assert sorted(set(hosts)) == ["node1", "node2", "node3"] and cloud.hosts()[3] == "idle~"
        assert sh.out("rota demand").splitlines()[1].split() == "cloud 3 0 1 0 0 normal".split()

        sh.write("gate", "")
        cloud.await_hosts("idle~ idle~ idle~ idle~")
        assert [admin.run(f"rota daemon pid node{n}").returncode for n in (1, 2, 3, 4)] == [1] * 4
        assert sh.out(f"sacct -nXP -j {job} -o State").split() == ["COMPLETED"] * 5


def test_a_new_leader_stops_the_hosts_that_the_old_one_started_and_starts_more(sandbox, admin, sh):
    with sandbox("--masters 3 --hosts 0 --dynamic 2 --slots 1"):
        cloud = Cloud(admin)
        admin.out("rota config export | sed 's/idle-time=\"[0-9:]*\"/idle-time=\"1\"/' | rota config apply -")
        first = cloud.sbatch(sh, "", cloud.gated())
        assert cloud.host_of(sh, first) == "node1"
        admin.out("kill -9 $(rota daemon pid qmaster)")
        second = cloud.sbatch(sh, "", cloud.gated())
        assert cloud.host_of(sh, second) == "node2"
        sh.write("gate", "")
        cloud.await_hosts("idle~ idle~")
        assert [admin.run(f"rota daemon pid node{n}").returncode for n in (1, 2)] == [1, 1]
        assert sh.out(f"sacct -nXP -j {first},{second} -o State").split() == ["COMPLETED"] * 2


def test_only_what_the_static_host_has_no_room_for_starts_one(cloud, admin, sh):
    cloud.await_lines(sh, cloud.sbatch(sh, "-a 1-9%2", cloud.gated()), 2)
    cloud.sbatch(sh, "--hold", "true")
    cloud.sbatch(sh, "--begin now+1hour", "true")
    cloud.await_rest()
    assert cloud.calls("resume") == []

    cloud.await_lines(sh, cloud.sbatch(sh, "-a 1-3", cloud.gated()), 3)
    cloud.await_rest()
    owner = Path(os.environ["ROTA_CLUSTER"], "qmaster").stat().st_uid
    assert admin.read("calls") == f"resume node[2-3] (node2 node3) of cloud as {owner}\n"


def test_no_host_is_started_for_a_job_that_a_quota_keeps_waiting(cloud, sh):
    cloud.apply('<scheduler max-running-per-user="3"/>')
    cloud.await_lines(sh, cloud.sbatch(sh, "-a 1-8", cloud.gated()), 3)
    cloud.await_rest()
    assert cloud.calls("resume") == ["node2"]


def test_a_job_of_several_hosts_uses_those_that_are_on(cloud, admin, sh):
    admin.out("scontrol update NodeName=node4 State=POWER_UP")
    cloud.await_hosts("idle idle~ idle~ idle")
    job = cloud.sbatch(sh, "-N 3", "srun printenv ROTA_HOST")
    assert sorted(cloud.await_lines(sh, job, 3)) == ["node1", "node2", "node4"]
    assert cloud.calls("resume") == ["node4", "node2"]


def test_a_host_that_is_off_counts_as_having_no_load(cloud, admin, sh):
    cloud.apply('<host name="vm" slots="1" memory="1G"/><queue name="vm.q" hosts="vm" load-thresholds="np_load_avg=9"/>'
                + cloud.group(name="far", hosts="vm"))
    admin.write("resume-far", "exit 1")
    admin.write("suspend-far", "")
    cloud.qsub(sh, "-q vm.q -l np_load_avg=5,mem_free=500M", "true")
    admin.until(lambda: cloud.calls("suspend") == ["vm"], "a try to start the host")


def test_a_large_array_gets_its_hosts_in_one_plan(cloud, admin, sh):
    cloud.apply('<host name="vm[0001-1200]" slots="32" memory="20G"/><queue name="vm.q" hosts="@far"/>'
                + cloud.group('resume-rate="INFINITY"', "far", "vm[0001-1200]"))
    admin.write("resume-far", "")
    cloud.sbatch(sh, "-p vm.q --mem 1G -a 1-20000", "true")
    admin.until(lambda: sorted(cloud.calls("resume")) == ["vm[0001-0500]", "vm[0501-1000]"], "two calls")


def test_starts_keep_to_their_rate(cloud, sh):
    cloud.apply(cloud.group('resume-rate="1"'))
    job = cloud.sbatch(sh, "-a 1-4 -c 2", cloud.gated())
    cloud.await_lines(sh, job, 2)
    cloud.await_rest()
    assert cloud.calls("resume") == ["node2"]
    assert "it waits for hosts that are started on demand" in sh.out(f"rota why {job}")
    cloud.apply(cloud.group('resume-rate="INFINITY"'))
    cloud.await_lines(sh, job, 4)


def test_stops_keep_to_their_rate(cloud, admin):
    admin.out("rota demand start node[2-3]")
    cloud.await_hosts("idle idle idle idle~")
    cloud.apply(cloud.group('suspend-rate="1" idle-time="1"'))
    admin.until(lambda: cloud.hosts().count("idle~") > 1, "a stop")
    cloud.await_rest()
    assert sorted(cloud.hosts()) == ["idle", "idle", "idle~", "idle~"]


def test_a_host_that_fails_to_come_up_is_down_and_its_job_goes_elsewhere(cloud, admin, sh):
    cloud.apply(cloud.group('resume-timeout="1"'))
    admin.write("resume-node2", "echo asking; echo no capacity >&2; exit 3")
    admin.write("resume-node3", "")
    admin.write("resume-node4", "")
    cloud.fill(sh)
    job = cloud.sbatch(sh, "-x node4", cloud.gated())
    cloud.await_hosts("alloc down~ down~ idle~")
    assert sh.out("sinfo -h -N -n node[2-3] -o %E").splitlines() == [
        "the resume program exited with status 3: no capacity", "it did not come up within 00:00:01"]
    assert cloud.calls("suspend") == ["node2", "node3"]

    (admin.cwd / "resume-node4").unlink()
    cloud.apply(cloud.group())
    admin.out(f"scontrol update JobId={job} ExcNodeList=node1")
    assert cloud.host_of(sh, job) == "node4"
    admin.until(lambda: "last failure" not in sh.out("rota demand"), "the count to start again")
    cloud.apply(cloud.group('retry-time="1"'))
    cloud.await_hosts("alloc idle~ idle~ mix")


def test_a_program_that_hangs_is_ended_with_its_children(cloud, admin, sh):
    cloud.apply(cloud.group('resume-timeout="1"'))
    admin.write("resume-node2", "sleep 600 & echo $! >child; wait")
    admin.out("rota demand start node2")
    cloud.await_hosts("idle down~ idle~ idle~")
    assert sh.out("sinfo -h -n node2 -o %E") == "the resume program did not end within 00:00:01\n"
    admin.until(lambda: admin.run("ps -o state= -p $(cat child)").stdout.strip() in ("", "Z"), "its child to end")


def test_ten_failures_in_a_row_protect_a_group_until_an_admin_clears_it(cloud, admin, sh):
    cloud.apply('<host name="vm[01-12]" slots="1" memory="1G"/><queue name="vm.q" hosts="@far"/>'
                + cloud.group(name="far", hosts="vm[01-12]"))
    admin.write("resume-far", "echo quota exceeded; exit 1")
    admin.write("suspend-far", "")
    job = cloud.sbatch(sh, "-p vm.q", "true")
    admin.until(lambda: len(cloud.calls("suspend")) == 10, "ten failures")
    for _ in ("before", "and after a restart"):
        cloud.await_rest()
        assert cloud.calls("resume") == [f"vm{n:02}" for n in range(1, 11)]
        shown = sh.out("rota demand")
        assert shown.splitlines()[2].split() == "far 0 0 12 0 10 protected".split()
        assert "vm10: the resume program exited with status 1: quota exceeded" in shown
        assert "group far, which is in protected mode" in sh.out(f"rota why {job}")
        cloud.restart()

    for order in ("clear far", "start vm12", "stop vm12"):
        assert sh.run(f"rota demand {order}").returncode == 1
    assert "protected" in sh.out("rota demand")
    admin.write("resume-far", "")
    admin.out("rota demand clear far")
    admin.until(lambda: cloud.calls("resume")[10:] == ["vm01"], "another start")
    assert "protected" not in sh.out("rota demand") and "clear hostgroup far" in admin.out("rota audit")


def test_a_start_that_a_restart_cuts_short_is_made_again(cloud, admin, sh):
    admin.write("resume-node2", "touch began; exec sleep 600")
    job = cloud.sbatch(sh, "-w node2", cloud.gated())
    admin.until((admin.cwd / "began").exists, "the program")
    assert cloud.hosts()[1] == "idle#" and "is being started" in admin.run("rota demand stop node2").stderr
    (admin.cwd / "resume-node2").unlink()
    cloud.restart()
    assert cloud.host_of(sh, job) == "node2" and cloud.calls("resume") == ["node2", "node2"]


def test_a_new_qmaster_gives_its_hosts_time_to_call(cloud, admin, sh):
    admin.out("rota daemon stop node1")
    began = time.monotonic()
    try:
        cloud.restart()
        job = cloud.sbatch(sh, "", cloud.gated())
    finally:
        admin.out("rota daemon start node1")
    host = cloud.host_of(sh, job)
    if time.monotonic() - began > 5:
        pytest.skip("this machine took longer than the qmaster waits")
    assert host == "node1" and cloud.calls("resume") == []


def test_a_stop_that_fails_is_tried_again(cloud, admin):
    admin.write("suspend-node2", "until [ -e go ]; do sleep 0.05; done; echo busy; exit 1")
    admin.out("rota demand start node2")
    cloud.await_hosts("idle idle idle~ idle~")
    admin.until(lambda: admin.run("scontrol update NodeName=node2 State=POWER_DOWN").returncode == 0, "a stop")
    assert cloud.hosts()[1] == "idle%"
    admin.write("go", "")
    cloud.await_hosts("idle down% idle~ idle~")
    assert admin.out("sinfo -h -n node2 -o %E") == "the suspend program exited with status 1: busy\n"
    (admin.cwd / "suspend-node2").unlink()
    admin.out("scontrol update NodeName=node2 State=RESUME")
    cloud.await_hosts("idle idle~ idle~ idle~")
    assert admin.run("rota daemon pid node2").returncode == 1


def test_a_dynamic_host_may_come_and_go_unannounced(cloud, admin, sh):
    cloud.apply(cloud.group('silence-time="1"'))
    cloud.fill(sh)
    admin.out("rota daemon start node4")
    cloud.await_hosts("alloc idle~ idle~ idle")
    job = cloud.sbatch(sh, "--requeue", "echo $$ >>pids; " + cloud.gated())
    assert cloud.host_of(sh, job) == "node4" and cloud.calls("resume") == []
    assert "node4 has jobs" in admin.run("rota demand stop node4").stderr

    os.kill(int(admin.out("rota daemon pid node4")), signal.SIGKILL)
    admin.until(lambda: cloud.host_of(sh, job) == "node2", "the job to run again")
    assert cloud.calls("suspend") == ["node4"] and cloud.hosts()[3] == "idle~"
    assert sh.run("kill -0 $(head -1 pids)").returncode == 1


def test_a_host_that_joined_by_itself_is_forgotten_once_it_has_left(cloud, admin, sh):
    cloud.apply('<settings forget-hosts-after="1"/>')
    execd = admin.start("exec rota-execd --name visitor --spool $PWD/spool --slots 1 --shared-cpus")
    try:
        admin.until(lambda: sh.out("sinfo -h -n visitor -o %t") == "idle\n", "it to join")
        assert sh.out("srun -w visitor printenv ROTA_HOST") == "visitor\n"
    finally:
        execd.terminate()
        execd.communicate()
    admin.until(lambda: "visitor" not in admin.out("rota config export"), "it to be forgotten")
    assert cloud.hosts() == ["idle", "idle~", "idle~", "idle~"]


@pytest.mark.parametrize("change, cause", [
    (lambda group: group.replace('suspend-program="/', 'suspend-program="'), "need a suspend-program"),
    (lambda group: group.replace("/>", 'resume-timeout="INFINITY"/>'), "resume-timeout is from"),
    (lambda group: group.replace("/>", 'suspend-rate="0"/>'), "suspend-rate is at least 1"),
    (lambda group: group.replace("/>", 'max-failures="0"/>'), "max-failures is at least 1"),
    (lambda group: group + group.replace("cloud", "other"), "node2 is dynamic in hostgroup cloud already"),
    (lambda group: group + '<host name="node3" slots="2"/>', '<host name="node3" slots="..." memory="..."/>'),
])
def test_a_wrong_group_is_refused(site, admin, change, cause):
    admin.write("wrong.xml", f"<cluster>{change(Cloud(admin).group())}</cluster>")
    assert cause in admin.run("rota config check wrong.xml").stderr


@pytest.mark.parametrize("words, status, cause", [
    ("demand start node1", 1, 'there is no dynamic host "node1"'),
    ("demand clear allhosts", 1, 'there is no host group "allhosts" with dynamic hosts'),
    ("demand start", 2, "say start or stop"),
    ("daemon start --kill-jobs node2", 2, "--kill-jobs is for stopping a node"),
    ("sandbox --dynamic 513", 2, "--dynamic takes 0 to 512"),
])
def test_a_wrong_order_is_refused(site, admin, words, status, cause):
    done = admin.run(f"rota {words}")
    assert done.returncode == status and cause in done.stderr
