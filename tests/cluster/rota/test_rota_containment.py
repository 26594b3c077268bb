"""A job's cgroup: what it limits, what it holds together, and what it measures."""

import os
import re
import signal
from pathlib import Path

import pytest

MIB = 1 << 20
GATE = "until [ -e gate ]; do sleep 0.05; done"

# Every load is bounded, so that a limit which does not work harms nothing.
LOAD = """#!/usr/bin/python3 -S
import mmap, os, sys, time
verb, amount = sys.argv[1], float(sys.argv[2])
if verb == "map":
    held = mmap.mmap(-1, int(amount) << 20, flags=mmap.MAP_PRIVATE)
elif verb == "fill":
    held = b"x" * (int(amount) << 20)
while verb == "spin" and time.process_time() < amount:
    pass
os.write(1, b"loaded\\n")
while sys.argv[3:] and not os.path.exists(sys.argv[3]):
    time.sleep(0.02)
"""


@pytest.fixture(autouse=True)
def kind(sh):
    found = re.search(r"Containment=(\S+)", sh.out("scontrol show node node1"))[1]
    assert found == os.environ.get("ROTA_TEST_CONTAINMENT", found)
    if found == "subreaper":
        pytest.skip("this user has no cgroup to hand out")
    sh.write("load", LOAD)
    return found


def qacct(sh, job):
    return {k: v.strip() for k, v in re.findall(r"^(\w+) +(.*)", sh.out(f"qacct -j {job}"), re.M)}


def sacct(sh, job, fields):
    return [line.split("|") for line in sh.out(f"sacct -nP -j {job} -o {fields}").splitlines()]


def mib(text):
    number, unit = re.fullmatch(r"([\d.]+) ?([KMG]?)i?B?", text).groups()
    return float(number) * {"": 1 / MIB, "K": 1 / 1024, "M": 1, "G": 1024}[unit]


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def cgroups_named(name):
    return [path for path, _, _ in os.walk("/sys/fs/cgroup") if name in path]


def test_both_dialects_name_the_containment(sh, kind):
    assert f"hl:containment={kind}" in sh.out("qhost -h node1 -F containment")
    assert sh.out(f"qrsh -l containment={kind} echo ran") == "ran\n"


def test_a_hog_dies_and_its_neighbour_lives(sh, cluster):
    neighbour = cluster.qsub(sh, "-l h=node1,h_data=200M", "./load fill 100 gate")
    cluster.await_lines(sh, neighbour)
    hog = cluster.qsub(sh, "-l h=node1,h_data=64M", f"./load fill 200; {GATE}")
    cluster.await_end(hog)
    record = qacct(sh, hog)
    assert (record["failed"].split()[0], record["exit_status"].split()[0]) == ("37", "137")
    peak = re.fullmatch(
        r"it ran out of memory: its limit on node1 was 64.0 MiB, and its peak (.*)", record["cause"])
    assert mib(peak[1]) == pytest.approx(64, rel=0.1)
    assert mib(record["maxvmem"]) == pytest.approx(64, rel=0.1)
    assert cluster.lines(sh, hog)[-1] == f"rota: the job was stopped, as {record['cause']}"
    sh.write("gate", "")
    cluster.await_end(neighbour)
    assert qacct(sh, neighbour)["exit_status"] == "0"


def test_slurm_tells_of_a_job_that_ran_out_of_memory(sh, admin, cluster):
    mailer = admin.write("mailer", f"#!/bin/sh\ncat >{sh.cwd}/letter.new; mv {sh.cwd}/letter.new {sh.cwd}/letter\n")
    cluster.apply(f'<settings mailer="{mailer}"/>')
    job = cluster.sbatch(sh, "--mem=64M --mail-type=FAIL", "./load fill 200; exit 0")
    after = cluster.sbatch(sh, f"-d afternotok:{job}", "echo after")
    assert cluster.await_lines(sh, after) == ["after"]
    own, batch = sacct(sh, job, "State,ExitCode,ReqMem,MaxRSS")
    assert own[:3] == ["OUT_OF_MEMORY", "0:125", "64M"] and batch[0] == "OUT_OF_MEMORY"
    assert mib(batch[3]) == pytest.approx(64, rel=0.1)
    assert "State: OUT_OF_MEMORY" in sh.out(f"seff {job}") and "was 64.0 MiB" in sh.out(f"seff {job}")
    assert "was 64.0 MiB" in cluster.lines(sh, job)[-2] and "oom-kill" in cluster.lines(sh, job)[-1]
    sh.until((sh.cwd / "letter").exists, "the mail")
    assert "it ran out of memory: its limit on" in sh.read("letter")


def test_the_limit_is_for_all_processes_together(sh, cluster):
    job = cluster.sbatch(sh, "--mem=100M", "./load fill 60 gate & ./load fill 60 gate & wait")
    cluster.await_end(job)
    assert sacct(sh, job, "State")[0] == ["OUT_OF_MEMORY"]


def test_a_script_and_its_steps_share_the_limit(sh, cluster):
    script = "./load fill 50 gate >first & until [ -s first ]; do sleep 0.02; done; srun ./load fill 90"
    job = cluster.sbatch(sh, "--mem=128M", script)
    cluster.await_end(job)
    assert ["OUT_OF_MEMORY"] in sacct(sh, job, "State")[1:]


def test_a_step_on_another_host_is_limited_and_its_script_goes_on(sh, cluster):
    script = "srun -N1 -n1 -w node2 ./load fill 200 || echo went on"
    job = cluster.sbatch(sh, "-N2 -w node[1-2] --mem=64M", script)
    cluster.await_end(job)
    assert sacct(sh, job, "State") == [["COMPLETED"], ["COMPLETED"], ["OUT_OF_MEMORY"]]
    assert "its limit on node2 was 64.0 MiB" in sh.read(f"{job}.out")


def test_a_step_is_held_to_its_own_request(sh, cluster):
    job = cluster.sbatch(sh, "--mem=1G", "srun --mem=64M ./load fill 200; srun ./load fill 200")
    cluster.await_end(job)
    assert sacct(sh, job, "State")[2:] == [["OUT_OF_MEMORY"], ["COMPLETED"]]


def test_a_queue_limits_a_job_that_asks_for_no_memory(sh, cluster):
    cluster.apply('<queue name="small.q" hosts="node1" h_vmem="64M"/>')
    job = cluster.qsub(sh, "-q small.q", "./load fill 200")
    cluster.await_end(job)
    assert "its limit on node1 was 64.0 MiB" in qacct(sh, job)["cause"]


def test_address_space_is_limited_only_if_the_site_says_so(sh, cluster):
    assert sh.out("srun --mem=64M ./load map 1024") == "loaded\n"
    cluster.apply('<settings limit-address-space="true"/>')
    sh.run("sbatch -W -o out --mem=512M --wrap './load map 1024'")
    assert "Cannot allocate memory" in sh.read("out")


def test_the_page_cache_neither_kills_nor_counts(sh, cluster):
    job = cluster.qsub(sh, "-l h_data=48M", "dd if=/dev/zero of=big bs=1M count=80 oflag=dsync; rm big")
    cluster.await_end(job)
    record = qacct(sh, job)
    assert record["exit_status"] == "0" and mib(record["maxvmem"]) < 24
    assert mib(record["io"]) == pytest.approx(160, rel=0.1)


def test_s_vmem_warns_before_h_vmem_kills(sh, cluster):
    script = "trap 'echo warned; exit' XCPU; ./load fill 100 gate >/dev/null & wait"
    job = cluster.qsub(sh, "-l s_vmem=64M,h_vmem=256M,h_core=0", script)
    cluster.await_end(job)
    assert "warned" in cluster.lines(sh, job)


def test_h_cpu_counts_all_processes(sh, cluster):
    job = cluster.qsub(sh, "-l h_cpu=1", f"for i in 1 2 3 4; do ./load spin 0.5; done; {GATE}")
    cluster.await_end(job)
    assert "it ran out of processor time: its limit was 00:00:01" in cluster.lines(sh, job)[-1]


def test_a_job_that_ran_out_of_time_says_so(sh, cluster):
    job = cluster.qsub(sh, "-l h_rt=2", GATE)
    cluster.await_end(job)
    cause = qacct(sh, job)["cause"]
    assert re.fullmatch(r"it ran out of time: its limit was 00:00:02, and its peak memory .*B", cause)
    assert cluster.lines(sh, job) == [f"rota: the job was stopped, as {cause}"]


def test_usage_is_that_of_a_known_load_live_and_at_the_end(sh, cluster):
    """Two daemons hold the memory, and nobody waits for the one that uses the processor."""
    script = f"""
        (setsid ./load fill 150 free &); (setsid ./load fill 150 free &)
        (/usr/bin/python3 -S -c 'import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
if not os.fork(): os.execl("load", "load", "spin", "1")
time.sleep(1000)' &)
        head -c 200M /dev/zero >/dev/null; echo copied; {GATE.replace("0.05", "0.3")}"""
    job = cluster.sbatch(sh, "", script)
    cluster.await_lines(sh, job, 4)
    rss, read, written = sh.out(f"sstat -nP -j {job}.batch -o MaxRSS,MaxDiskRead,MaxDiskWrite").strip().split("|")
    assert (mib(rss), mib(read), mib(written)) == pytest.approx((300, 200, 200), rel=0.1)
    live = dict(re.findall(r"(\w+)=([\w:.]+)", re.search(r"^usage .*", sh.out(f"qstat -j {job}"), re.M)[0]))
    assert (mib(live["vmem"]), mib(live["maxvmem"])) == pytest.approx((300, 300), rel=0.1)
    assert live["cpu"] >= "00:00:01" and float(live["io"]) == pytest.approx(400 / 1024, rel=0.1)

    sh.write("gate", "")
    cluster.await_end(job)
    record = qacct(sh, job)
    assert mib(record["maxvmem"]) == pytest.approx(300, rel=0.1) and float(record["cpu"].rstrip("s")) >= 1
    assert mib(sacct(sh, job, "MaxRSS")[1][0]) == pytest.approx(300, rel=0.1)
    assert mib(re.search(r"Memory Utilized: (.*)", sh.out(f"seff {job}"))[1]) == pytest.approx(300, rel=0.1)


def test_processor_time_is_that_of_a_known_load(sh, cluster):
    each = float(os.environ.get("ROTA_TEST_SPIN", "0.7"))  # far above what it takes to start a shell
    job = cluster.sbatch(sh, "", f"(setsid ./load spin {each} &) | cat; ./load spin {each}")
    cluster.await_end(job)
    assert float(qacct(sh, job)["cpu"].rstrip("s")) == pytest.approx(2 * each, rel=0.1)
    assert float(sacct(sh, job, "TotalCPU")[0][0].removeprefix("00:")) == pytest.approx(2 * each, rel=0.1)


def test_a_short_peak_of_several_processes_is_not_missed(sh, cluster):
    job = cluster.sbatch(sh, "", "./load fill 100 gate | { read -r; ./load fill 100; touch gate; }")
    cluster.await_end(job)
    assert mib(qacct(sh, job)["maxvmem"]) == pytest.approx(200, rel=0.1)


DAEMON = "(setsid env -i sh -c 'ulimit -w 0 2>/dev/null; echo $$; exec sleep 1000' &); "


def test_a_daemon_is_suspended_and_killed_with_its_job(sh, admin, cluster):
    job = cluster.qsub(sh, "", DAEMON + GATE)
    daemon = int(cluster.await_lines(sh, job)[0])
    admin.out(f"qmod -sj {job}")
    sh.until(lambda: state_of(daemon) == "T", "the daemon to stop")
    admin.out(f"qmod -usj {job}")
    sh.until(lambda: state_of(daemon) == "S", "the daemon to go on")
    name = re.search(r"rota\.\w+\.[\d.]+\d", Path(f"/proc/{daemon}/cgroup").read_text())[0]
    assert cgroups_named(name)
    sh.write("gate", "")
    cluster.await_end(job)
    assert state_of(daemon) is None and cgroups_named(name) == []


def test_a_suspended_job_that_its_owner_wakes_is_held_again(sh, admin, cluster):
    job = cluster.qsub(sh, "", "echo $$; exec ./load spin 60")
    pid = int(cluster.await_lines(sh, job)[0])
    admin.out(f"qmod -sj {job}")
    sh.until(lambda: state_of(pid) == "T", "the job to stop")
    sh.out(f"kill -CONT {pid}")
    sh.until(lambda: state_of(pid) in ("T", "S"), "the job to be stopped or frozen")
    sh.out(f"qdel {job}")
    cluster.await_end(job)
    assert state_of(pid) is None


def test_a_killed_shepherd_leaves_neither_process_nor_cgroup(sh, cluster):
    job = cluster.qsub(sh, "", DAEMON + "until [ -s $JOB_ID.out ]; do sleep 0.02; done; echo $PPID; " + GATE)
    daemon, shepherd = map(int, cluster.await_lines(sh, job, 2))
    name = re.search(r"rota\.\w+\.[\d.]+\d", Path(f"/proc/{daemon}/cgroup").read_text())[0]
    os.kill(shepherd, signal.SIGKILL)
    cluster.await_end(job)
    assert state_of(daemon) in (None, "Z") and cgroups_named(name) == []


def test_a_limit_holds_while_the_execd_is_away(sh, admin, cluster):
    job = cluster.sbatch(sh, "-w node1 --mem=64M", f"echo up; {GATE}; ./load fill 200")
    cluster.await_lines(sh, job)
    admin.out("kill -9 $(rota daemon pid node1)")
    sh.write("gate", "")
    sh.until(lambda: "oom-kill" in cluster.lines(sh, job)[-1], "the job's end")
    admin.out("rota daemon start node1")
    cluster.await_end(job)
    assert sacct(sh, job, "State")[0] == ["OUT_OF_MEMORY"]


def test_a_sandbox_leaves_no_cgroup_though_all_of_it_was_killed(admin):
    admin.write("job", """#!/bin/sh
        (setsid sleep 1000 &); cat /proc/self/cgroup >own; echo $PPID >shepherd; sleep 1000\n""")
    admin.write("inner", """#!/bin/sh -e
        sbatch job; until [ -s shepherd ]; do sleep 0.02; done
        kill -9 $(rota daemon pid node1) $(cat shepherd)\n""")
    admin.out("rota sandbox --hosts 1 -- ./inner")
    assert cgroups_named(re.search(r"rota\.\w+\.(?=\d)", admin.read("own"))[0]) == []


def test_down_ends_a_job_whose_shepherd_was_killed_and_lets_another_finish(admin):
    admin.write("job", """#!/bin/sh
        (setsid sleep 1000 &); cat /proc/self/cgroup >$1.own; echo $PPID >$1.shepherd; """ + GATE)
    admin.write("inner", """#!/bin/sh -e
        unset ROTA_QMASTER ROTA_MUNGE_SOCKET ROTA_SERVICE_USER ROTA_CLUSTER
        mkdir upper work; mount -t overlay -o lowerdir=/etc,upperdir=upper,workdir=work etc /etc
        mount -t tmpfs state /var/lib
        echo '<cluster><host name="head" slots="2"/></cluster>' >site.xml; rota up --config site.xml
        for name in orphan other; do sbatch job $name; until [ -s $name.shepherd ]; do sleep 0.02; done; done
        kill -9 $(rota daemon pid node1) $(cat orphan.shepherd)
        while [ -e /proc/$(cat orphan.shepherd) ]; do sleep 0.02; done
        rota down\n""")
    admin.out("unshare --mount ./inner")
    orphan, other = (re.search(r"rota\.\w+\.[\d.]+\d", admin.read(f"{name}.own"))[0] for name in ("orphan", "other"))
    assert cgroups_named(orphan) == [] and cgroups_named(other)
    admin.write("gate", "")
    admin.until(lambda: not cgroups_named(other), "the other job to clear up")


def test_a_sandbox_in_a_job_stays_in_that_jobs_cgroup(admin, cluster):
    job = cluster.sbatch(admin, "", "cat /proc/self/cgroup >outer; TMPDIR=$PWD exec rota sandbox --hosts 1 -- "
                                    "env -u SLURM_JOB_ID -u SLURM_JOBID srun sh -c 'cat /proc/self/cgroup; sleep 1000'")
    inner = "\n".join(cluster.await_lines(admin, job))
    outer = re.search(r"rota\.\w+\.[\d.]+\d", admin.read("outer"))[0]
    assert re.search(rf"{outer}[./]script/rota\.", inner)
    admin.out(f"scancel {job}")
    cluster.await_end(job)
    assert cgroups_named(outer) == []


def test_without_cgroups_each_process_is_limited(sh):
    sh.write("inner", "#!/bin/sh\nscontrol show node; sbatch -W -o out --mem=64M --wrap './load fill 200'\n")
    done = sh.run("rota sandbox --hosts 1 -- ./inner")
    assert "Containment=subreaper" in done.stdout and "MemoryError" in sh.read("out")
