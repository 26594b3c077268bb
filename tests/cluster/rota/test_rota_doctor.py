"""rota doctor, on a host that really has each fault. That is node4, in namespaces of its own."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from test_rota_health import DeadServer

CHECKS = "hosts munge clocks names ports cgroups users disks".split()


class Patient:
    def __init__(self, admin):
        self.admin, self.processes = admin, []

    def start(self, command, env=None):
        self.processes.append(self.admin.start(command, env, stdout=subprocess.DEVNULL, stderr=None))
        return self.processes[-1]

    def dial(self, prepare=":", options="", env=None):
        """Starts node4's execd, after a command in its mount namespace."""
        self.admin.write("host", f"set -e\nmkdir -p spool\n{prepare}\n"
                                 f"exec rota-execd --name=node4 --slots=1 --shared-cpus --spool=$PWD/spool {options}")
        self.execd = self.start("exec unshare --mount bash host", env)

    def join(self, *arguments, **options):
        self.dial(*arguments, **options)
        self.admin.until(lambda: "node4" in self.admin.out("sinfo -h -N -t idle -o %N"), "node4")

    def replace(self, path, content):
        """Gives node4 its own version of a file, or with no content one that hangs."""
        name = self.admin.cwd / Path(path).name
        os.mkfifo(name) if content is None else name.write_text(content)
        name.chmod(0o644)
        self.admin.out(f"nsenter -t {self.execd.pid} -m mount --bind {name} {path}")

    def munged(self, key, env=None):
        """Starts another munged, and returns the variable that leads to it."""
        self.admin.out(f"install -m 600 {key} key")
        self.munge = self.start("exec /usr/sbin/munged --foreground --force --origin=127.0.0.1 --socket=$PWD/socket "
                                "--key-file=$PWD/key --pid-file=$PWD/pid --seed-file=$PWD/seed 2>/dev/null", env)
        self.admin.until(lambda: self.admin.run("munge -n -S socket").returncode == 0, "munged")
        return {"ROTA_MUNGE_SOCKET": str(self.admin.cwd / "socket")}

    def clock(self, shift_s):
        source = Path(__file__).with_name("shifted_clock.c")
        self.admin.out(f"gcc -shared -fPIC -DSHIFT_S={shift_s} -o clock.so {source}")
        return {"LD_PRELOAD": str(self.admin.cwd / "clock.so"),
                "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}

    def findings(self, check, options="", env=None):
        """What the doctor says under one heading."""
        done = self.admin.run(f"rota doctor {options}", env=env)
        lines = "".join(re.findall(rf"^{check} +(.*\n(?: .*\n)?)", done.stdout, re.M))
        assert lines and (done.returncode == 1 or lines == "ok\n"), done.stdout + done.stderr
        return lines


@pytest.fixture
def patient(admin, cluster):
    admin.until(lambda: admin.out("sinfo -h -r -o %N") == "node[1-3]\n", "all hosts")
    patient = Patient(admin)
    yield patient
    for process in patient.processes:
        process.send_signal(signal.SIGCONT)
        process.terminate()
        process.communicate()
    admin.until(lambda: "node4" not in admin.out("sinfo -h -N -r -o %N"), "node4 to be down")


@pytest.fixture
def own_qmaster(sandbox):
    """A qmaster remembers a refusal for half a minute, and other cases cause some."""
    with sandbox("--hosts 3"):
        yield


def test_a_sound_cluster_passes(own_qmaster, admin):
    done = admin.run("rota doctor --user user1")
    has_cgroups = "Containment=cgroup" in admin.out("scontrol show node node1")
    passed = re.findall(r"^(\w+) +ok$", done.stdout, re.M)
    assert passed == [check for check in CHECKS if has_cgroups or check != "cgroups"], done.stdout
    assert done.stdout.endswith("Checked the head, 3 hosts and 2 users.\n")
    assert done.returncode == (0 if has_cgroups else 1)


def test_only_an_operator_has_other_hosts_examined(sh, cluster):
    done = sh.run("rota doctor")
    assert done.returncode == 1 and "this host reaches the qmaster" in done.stderr and " ok" not in done.stdout
    cluster.apply('<settings operators="user1"/>')
    assert "Checked the head" in sh.run("rota doctor").stdout


def test_hosts_that_are_down_share_a_line(patient, admin):
    admin.out("rota daemon stop node2; rota daemon stop node3")
    admin.until(lambda: admin.out("sinfo -h -r -o %N") == "node1\n", "both to be down")
    assert patient.findings("hosts").startswith("node[2-3]: its execd is not connected\n")


def test_a_host_that_hangs_does_not_hold_up_the_rest(patient):
    patient.join()
    patient.execd.send_signal(signal.SIGSTOP)
    assert "node4: can't be examined: its daemon does not answer" in patient.findings("hosts", "--patience 1")


def test_another_key_is_found_from_both_ends(own_qmaster, patient, admin):
    admin.write("other", os.urandom(128))
    stranger = patient.munged("other")
    said = patient.findings("munge", env=stranger)
    assert "refused this host's MUNGE credential" in said and "/etc/munge/munge.key" in said
    assert re.search("the qmaster refuses it: MUNGE: Invalid credential\n.*copy the head's", patient.findings("munge"))


def test_a_munged_that_died_under_a_connected_execd(patient):
    patient.join(env=patient.munged("$ROTA_CLUSTER/munge.key"))
    patient.munge.terminate()
    patient.munge.wait()
    assert re.search("node4: .*is munged running.*\n.*systemctl restart munge", patient.findings("munge"))


@pytest.mark.parametrize("shift_s, words", [(90, "ahead of"), (-90, "behind")])
def test_a_wrong_clock(patient, shift_s, words):
    patient.join(env=patient.clock(shift_s))
    assert re.match(rf"node4: its clock is 00:01:\d\d {words} the head's\n.*chrony", patient.findings("clocks"))


def test_a_clock_so_wrong_that_its_host_is_shut_out(own_qmaster, patient, admin):
    patient.dial(env=patient.munged("$ROTA_CLUSTER/munge.key", patient.clock(-3600)))
    admin.until(lambda: "the qmaster refuses it: MUNGE: Expired credential" in patient.findings("clocks"), "it")


def test_a_login_host_is_examined_too(patient, admin):
    admin.write("passwd", Path("/etc/passwd").read_text().replace("user2:x:61002", "user2:x:61999"), 0o644)
    done = admin.run("unshare -mu sh -c 'hostname login; mount --bind passwd /etc/passwd; rota doctor --user user2'",
                     env=patient.clock(90))
    assert "login: user2 has uid 61999" in done.stdout and re.search("login: its clock .* ahead of", done.stdout)


def test_a_name_that_a_host_lacks(patient):
    patient.join()
    patient.replace("/etc/hosts", Path("/etc/hosts").read_text().replace(" node2\n", " other\n"))
    assert re.match('node4: can\'t look up "node2".*\n.*/etc/hosts', patient.findings("names"))


def test_a_name_that_leads_elsewhere(patient):
    patient.join()
    patient.replace("/etc/hosts", Path("/etc/hosts").read_text().replace("127.0.1.4 ", "192.0.2.4 "))
    assert "node4: its own name leads to 192.0.2.4" in patient.findings("names")


def test_a_qmaster_that_is_not_there(patient):
    said = patient.findings("ports", env={"ROTA_QMASTER": "127.0.0.1:1"})
    assert re.search("Connection refused\n.*firewall", said)


def test_a_host_that_cannot_call_back(patient, admin):
    """A firewall of routing rules lets rota-probe's user through only to the qmaster's port."""
    patient.join()
    port = os.environ["ROTA_QMASTER"].split(":")[1]
    rules = [f"pref 5 uidrange 65534-65534 dport {port} lookup local", "pref 6 uidrange 65534-65534 prohibit",
             "pref 7 lookup local"]
    admin.out("; ".join(f"ip rule add {rule}" for rule in rules) + "; ip rule del pref 0")
    try:
        said = patient.findings("ports")
    finally:
        admin.out("ip rule add pref 0 lookup local; for n in 5 6 7; do ip rule del pref $n; done")
    assert re.match(r"node\[1-4\]: can't call back to head.*\n.*ip_local_port_range", said)


def test_a_host_without_cgroups(patient):
    patient.join(options="--cgroup=none")
    assert re.search("4]?: jobs get no cgroups.*\n.*rota-execd.service", patient.findings("cgroups"))


def test_the_owners_of_jobs_are_compared(patient, cluster, sh, login):
    for owner in (sh, login("user2")):
        cluster.qsub(owner, "-h", "true")
    patient.join()
    passwd = Path("/etc/passwd").read_text()
    patient.replace("/etc/passwd", passwd.replace("user1:x:61001", "user1:x:61999").replace("user2:", "gone:", 1))
    said = patient.findings("users")
    assert "node4: user1 has uid 61999 and gid 61001, but on the head uid 61001 and gid 61001" in said
    assert "node4: can't look up user2: there is no such user" in said


def test_a_service_user_that_differs(patient):
    assert "usermod" in patient.findings("users", env={"ROTA_SERVICE_USER": "user3"})


@pytest.mark.parametrize("path, check, fault", [("/etc/passwd", "users", "a user"), ("/etc/hosts", "names", "a host")])
def test_a_lookup_that_hangs_does_not_stall_the_execd(patient, path, check, fault):
    patient.join()
    patient.replace(path, None)
    assert f"node4: looking up {fault}" in patient.findings(check, "--patience 1")


@pytest.mark.parametrize("options, fault", [
    ("size=8m", "has only [78] MiB free"),
    ("size=1g,nr_inodes=50", r"has room for only \d+ more files"),
    ("size=1g,noexec", "mounted noexec"),
])
def test_a_spool_that_is_of_no_use(patient, options, fault):
    patient.join(f"mount -t tmpfs -o mode=755,{options} tmpfs spool")
    assert re.match(f"node4: .*/spool/.*{fault}", patient.findings("disks"))


def test_a_scratch_folder_is_checked_only_where_it_is_used(patient, cluster):
    cluster.apply('<queue name="own.q" hosts="node[1-2]"><override hosts="node2" tmpdir="/missing"/></queue>')
    assert re.fullmatch("node2: can't use /missing: No such file or directory\n.*tmpdir.*\n", patient.findings("disks"))


def test_the_qmasters_spool_is_checked(admin, sandbox):
    admin.out("mkdir small && mount -t tmpfs -o size=64m tmpfs small")
    try:
        with sandbox("--hosts 1", env={"TMPDIR": str(admin.cwd / "small")}):
            assert re.search(r"disks +head: \S+/qmaster has only \d+ MiB free", admin.run("rota doctor").stdout)
    finally:
        admin.out("umount -l small")


@pytest.mark.skipif(not os.access("/dev/fuse", os.R_OK | os.W_OK), reason="FUSE can't be used here")
def test_a_disk_that_hangs_stalls_no_job_and_no_code_of_roots(patient, admin, cluster, sh):
    (folder := admin.cwd / "dead").mkdir()
    cluster.apply(f'<queue name="own.q" hosts="node1" tmpdir="{folder}"/>')
    server = DeadServer(folder)
    try:
        doctor = admin.start("rota doctor --patience 2")
        admin.until(server.is_asked, "the probe to hang")
        server.take()
        assert admin.out("pgrep -u 65534 -x rota-probe")
        assert sh.out("srun -p all.q -w node1 echo ran") == "ran\n"
        assert f"node1: {folder} hangs" in doctor.communicate()[0]
    finally:
        server.end()


@pytest.mark.parametrize("options", ["--patience 0", "--patience 31", "--user ''", "node1"])
def test_a_wrong_command_line_is_refused(admin, options):
    assert admin.run(f"rota doctor {options}").returncode == 2
