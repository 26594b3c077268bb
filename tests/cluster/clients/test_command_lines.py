"""The command lines of Nextflow, Cromwell, Open OnDemand and XDMoD, whose answers are read as they read them."""

import os
import re
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

gridengine = pytest.mark.parametrize("dialect", ["gridengine"])
slurm = pytest.mark.parametrize("dialect", ["slurm"])
LINGER = "touch started; for _ in $(seq 3000); do sleep 0.1; done"
STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"
RECORD, UNIT = "\x1e", "\x1f"


def start(tools, line, **options):
    said = tools.sh.out(line, **options)
    tools.await_file("started")
    return said


# ---- Nextflow ----


def nextflow_script(tools, prefix, directives):
    head = "".join(f"{prefix} {line}\n" for line in directives)
    tools.sh.write(".command.run", f"#!/bin/bash\n{head}echo out; echo error >&2\n{LINGER}\n")


@gridengine
def test_nextflow_with_sge(tools, sh):
    directives = [f"-wd {sh.cwd}", "-N nf-ALIGN_(sample_1)", f"-o {sh.cwd}/.command.log", "-j y", "-terse", "-notify"]
    limits = ["-q all.q", "-pe smp 2", "-l h_rt=01:00:00", "-l h_rss=1024M,mem_free=1024M"]
    nextflow_script(tools, "#$", directives + limits)
    job = str(int(start(tools, "qsub -terse .command.run").splitlines()[-1]))

    def states():
        rows = [line.split() for line in tools.lines("qstat -q all.q")[2:]]
        return {row[0]: row[4] for row in rows if len(row) > 5}

    sh.until(lambda: states() == {job: "r"}, "the job to run")
    assert sh.read(".command.log") == "out\nerror\n"
    sh.out(f"qdel {job}")
    sh.until(lambda: not states(), "the job to go")


@slurm
def test_nextflow_with_slurm(tools, sh):
    directives = ["-J nf-ALIGN_(sample_1)", f"-o {sh.cwd}/.command.log", "--no-requeue", "--signal B:USR2@30"]
    nextflow_script(tools, "#SBATCH", directives + ["-c 2", "-t 01:00:00", "--mem 1024M", "-p all.q"])
    job = re.search(r"Submitted batch job (\d+)", start(tools, "sbatch .command.run"))[1]

    def state():
        lines = tools.lines("squeue --noheader -o '%i %t' -t all -p all.q -u user1")
        return dict(re.split(r"\s+", line) for line in lines)[job]

    assert state() == "R" and sh.read(".command.log") == "out\nerror\n"
    sh.out(f"scancel {job}")
    sh.until(lambda: state() == "CA", "the job to be cancelled")


# ---- Cromwell ----


@gridengine
def test_cromwell_with_sge(tools, sh):
    sh.write("script", f"echo $NSLOTS\n{LINGER}\n")
    line = (
        f"qsub -terse -V -b y -N cromwell_1a2b3c4d_hello -wd {sh.cwd} -o {sh.cwd}/stdout.qsub -e {sh.cwd}/stderr.qsub"
        f" -pe smp 2 -l mem_free=0.5g -q all.q /usr/bin/env bash {sh.cwd}/script"
    )
    job = re.search(r"(\d+)", start(tools, line))[1]
    assert sh.run(f"qstat -j {job}").returncode == 0 and sh.read("stdout.qsub") == "2\n"
    sh.out(f"qdel {job}")
    sh.until(lambda: sh.run(f"qstat -j {job}").returncode, "check-alive to fail")


@slurm
def test_cromwell_with_slurm(tools, sh):
    sh.write("script", f"echo $SLURM_NTASKS\n{LINGER}\n")
    line = (
        f"sbatch -J cromwell_1a2b3c4d_hello -D {sh.cwd} -o {sh.cwd}/stdout -e {sh.cwd}/stderr -t 600 -p all.q -n 2"
        f' --mem-per-cpu=1000 --wrap "/usr/bin/env bash {sh.cwd}/script"'
    )
    job = re.match(r"Submitted batch job (\d+).*", start(tools, line))[1]
    assert sh.run(f"squeue -j {job}").returncode == 0 and sh.read("stdout") == "2\n"
    sh.out(f"scancel {job}")
    tools.await_empty_queue()
    assert sh.run("squeue -j 9999999").returncode == 1


# ---- Open OnDemand ----


@gridengine
def test_ondemand_with_sge(tools, sh):
    line = (
        f"qsub -h -r yes -v 'ONE=a b' -wd {sh.cwd} -M user1@head -m ea -N sys-dashboard-jupyter -e {sh.cwd}/error.log"
        f" -o {sh.cwd}/output.log -q all.q -p -1 -a 202001020304.05 -l h_rt=01:00:00 -pe smp 2"
    )
    job = re.search(r"Your job(?:-array)? (\d+)", sh.out(line, stdin=LINGER))[1]

    def listed():
        (entry,) = ElementTree.fromstring(sh.out("qstat -r -xml -u user1")).iter("job_list")
        return entry

    def texts(root, *tags):
        return [root.findtext(f".//{tag}") for tag in tags]

    said = texts(listed(), "JB_job_number", "JB_name", "JB_owner", "state", "slots", "hard_req_queue")
    assert said == [job, "sys-dashboard-jupyter", "user1", "hqw", "2", "all.q"]
    assert texts(listed(), "hard_request[@name='h_rt']") == ["3600"]
    assert re.match(STAMP, listed().findtext("JB_submission_time"))

    start(tools, f"qrls {job}")
    sh.until(lambda: listed().findtext("state") == "r", "the job to run")
    assert re.match(STAMP, listed().findtext("JAT_start_time"))
    detail = ElementTree.fromstring(sh.out(f"qstat -r -xml -j {job}"))
    said = texts(detail, "JB_job_number", "JB_job_name", "JB_owner", "QR_name", "JB_pe_range//RN_min")
    assert said == [job, "sys-dashboard-jupyter", "user1", "all.q", "2"]
    assert texts(detail, "CE_name", "CE_stringval") == ["h_rt", "3600"]
    assert texts(detail, "JB_stdout_path_list//PN_path") == [f"{sh.cwd}/output.log"]
    assert texts(detail, *(f"task_id_range/RN_{part}" for part in ("min", "max", "step"))) == ["1", "1", "1"]
    assert all(abs(int(text) - time.time()) < 600 for text in texts(detail, "JB_submission_time", "JAT_start_time"))

    sh.out(f"qhold {job} && qdel {job}")
    tools.await_empty_queue()
    assert "unknown_jobs" in sh.out(f"qstat -r -xml -j {job}")


def cluster_name(sh):
    return re.search(r"ClusterName\s*= (\S+)", sh.out("scontrol show config"))[1]


def records(text):
    return [record.strip(" \n").split(UNIT) for record in text.split(RECORD)[1:]]


@slurm
def test_ondemand_with_slurm(tools, sh):
    cluster = f"-M {cluster_name(sh)}"
    line = (
        f"sbatch -H --no-requeue -D {sh.cwd} --mail-user user1@head --mail-type NONE -J sys/dashboard/jupyter"
        f" -o {sh.cwd}/output.log -p all.q --begin 2020-01-02T03:04:05 -t 01:00:00 --export NONE -N 2"
        f" --parsable {cluster}"
    )
    job = sh.out(line, stdin=f"#!/bin/bash\n{LINGER}\n").strip().split(";")[0]
    letters = "aABcCdDeEfFgGhHiIjJkKlLmMnNoOqPQrStTuUvVwWxXyYzZb"
    squeue = f"squeue --all --states=all --noconvert -o '{RECORD}{UNIT.join('%' + one for one in letters)}' {cluster}"

    def listed():
        _, values = records(sh.out(f"{squeue} -j {job}"))
        assert len(values) == len(letters)
        return dict(zip(letters, values))

    held = listed()
    assert [held[one] for one in "AijuPtlMCDN"] == (
        [job, job, "sys/dashboard/jupyter", "user1", "all.q", "PD", "1:00:00", "0:00", "2", "2", ""]
    )
    assert re.fullmatch(STAMP, held["V"]) and (held["S"], held["Y"]) == ("N/A", "(null)")

    start(tools, f"scontrol release {job} {cluster}")
    running = listed()
    assert running["t"] == "R" and re.fullmatch(STAMP, running["S"]) and re.fullmatch(r"node\[.*\]", running["N"])
    assert job in [values[1] for values in records(sh.out(f"{squeue} -u user1"))]
    sh.out(f"scancel {job} {cluster}")
    sh.until(lambda: listed()["t"] == "CA", "the job to be cancelled")
    for command in f"{squeue} -j 9999999", f"scontrol hold 9999999 {cluster}":
        done = sh.run(command)
        assert done.returncode and "Invalid job id specified" in done.stderr

    fields = "User,Group,JobId,JobName,Elapsed,ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,TotalCPU,MaxRSS,Partition"
    sacct = f"sacct -P --delimiter '{UNIT}' -n -X -o {fields},Submit,Start,End,ReqTRES -j {job} {cluster}"
    row = sh.until(lambda: "CANCELLED" in (text := sh.out(sacct)) and text, "the record").rstrip("\n").split(UNIT)
    assert len(row) == 17 and row[:4] == ["user1", "lab1", job, "sys/dashboard/jupyter"]


@slurm
def test_ondemand_describes_the_cluster(tools, sh):
    assert [int(number) for number in sh.out("sinfo '-aho %A/%D/%C'").split("/")] == [0, 3, 3, 0, 12, 0, 12]
    width = max(len(line.strip()) for line in tools.lines("sinfo '-o %G'")) + 2
    rows = [line.split() for line in tools.lines(f"sinfo '-ahNO ,nodehost,gres:{width},gresused:{width}'")]
    assert [row[:2] for row in rows] == [[f"node{number}", "(null)"] for number in (1, 2, 3)]
    nodes = records(sh.out(f"sinfo -ho '{RECORD}%c{UNIT}%n{UNIT}%f'"))
    assert nodes == [["4", f"node{number}", "(null)"] for number in (1, 2, 3)]
    (line,) = tools.lines("scontrol show part -o")
    queue = dict(word.split("=", 1) for word in line.split())
    assert [queue[key] for key in ("PartitionName", "AllowAccounts", "TotalNodes")] == ["all.q", "ALL", "3"]
    accounts = tools.lines("sacctmgr -nP show users withassoc format=account,cluster,partition,qos where user=user1")
    assert all(len(line.split("|")) == 4 for line in accounts)


# ---- XDMoD ----


@slurm
def test_xdmod_with_slurm(tools, sh, admin):
    array = sh.run("sbatch --parsable --wait -J 'a|b' -a 1-2 -n 2 -N 1 --mem 100M -t 5 --wrap 'exit 3'").stdout.strip()
    names = (
        "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,elapsed,exitcode,"
        "state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname"
    ).split(",")
    line = (
        f"TZ=UTC sacct --allusers --parsable2 --noheader --allocations --duplicates --clusters {cluster_name(sh)}"
        f" --format {','.join(names)} --starttime 1970-01-02T00:00:00 --endtime $(date -u -d 1min +%FT%T)"
    )

    def shred():
        done = admin.run(line)
        assert (done.returncode, done.stderr) == (0, "")
        rows = [dict(zip(names, text.split("|", len(names) - 1), strict=True)) for text in done.stdout.splitlines()]
        ended = [row for row in rows if row["jobid"].startswith(f"{array}_") and row["end"] != "Unknown"]
        return len(ended) == 2 and all(row["jobname"] == "a|b" for row in ended) and ended

    rows = admin.until(shred, "both tasks' records")
    assert {row["jobid"] for row in rows} == {f"{array}_1", f"{array}_2"}
    assert len({int(row["jobidraw"]) for row in rows}) == 2
    for row in rows:
        wanted = dict(partition="all.q", group="lab1", gid="61001", user="user1", uid="61001", exitcode="3:0")
        wanted |= dict(state="FAILED", nnodes="1", ncpus="2", reqcpus="2", reqmem="100M", timelimit="00:05:00")
        assert wanted.items() <= row.items()
        assert all(re.fullmatch(STAMP, row[key]) for key in ("submit", "eligible", "start", "end"))
        assert re.fullmatch(r"\d\d:\d\d:\d\d", row["elapsed"]) and re.fullmatch(r"node\d", row["nodelist"])
        assert {"cpu=2", "mem=100M", "node=1"} <= set(row["alloctres"].split(","))


@gridengine
def test_xdmod_with_sge(tools, sh):
    line = "qsub -terse -sync y -N shredded -o /dev/null -j y -pe smp 2 -l h_rt=0:5:0,h_vmem=1G"
    job = sh.run(line, stdin="exit 3").stdout.split()[0]
    file = Path(os.environ["SGE_ROOT"], os.environ["SGE_CELL"], "common/accounting")

    def shred():
        rows = [line.split(":") for line in file.read_text().splitlines() if line[0] != "#"] if file.exists() else []
        return next((row for row in rows if row[5] == job), None)

    row = sh.until(shred, "the job's line")
    assert len(row) == 45 and [row[0], *row[2:5]] == ["all.q", "lab1", "user1", "shredded"]
    assert 1e9 < int(row[8]) <= int(row[9]) <= int(row[10]) < 1e10
    assert row[11:13] == ["0", "3"] and row[33:36] == ["smp", "2", "0"] and row[41] == "NONE"
    options = dict(re.split(r"\s+", part, maxsplit=1) for part in re.split(r"\s+?(?=-\w+)", row[39].strip()))
    assert options["-pe"] == "smp 2" and set(options["-l"].split(",")) == {"h_rt=300", "h_vmem=1G"}
