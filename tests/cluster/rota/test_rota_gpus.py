"""GPUs, on hosts whose NVML is fake_nvml.c and whose device nodes lead to no driver."""

import os
import re
import subprocess
from pathlib import Path

import pytest

# The sandbox gets a /dev and a /proc/driver of its own. Major 60 is kept for local use.
MACHINE = """
mkdir "$0/dev" && mount -t tmpfs -o mode=755 tmpfs "$0/dev" && cd "$0/dev" || exit
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} . && mkdir shm nvidia-caps && chmod 1777 shm
for minor in 0 1 2 3; do mknod -m 666 nvidia$minor c 60 $minor; done
for minor in 70 71 80 81; do mknod -m 666 nvidia-caps/nvidia-cap$minor c 60 $minor; done
mount --bind . /dev && mount -t tmpfs tmpfs /proc/driver && mkdir /proc/driver/nvidia-caps && cd / || exit
printf 'gpu3/gi%s/access %s\\n' 7 70 7/ci0 71 8 80 8/ci0 81 >/proc/driver/nvidia-caps/mig-minors
exec "$@"
"""

# A node that the cgroup allows fails only for want of a driver.
OPENABLE = """#!/bin/bash
for node in /dev/nvidia? /dev/nvidia-caps/*; do
    [[ $(cat $node 2>&1) == *"not permitted"* ]] || echo ${node##*nvidia}
done | xargs
"""
WAIT = "until [ -e gate ]; do sleep 0.05; done"


def show(*names):
    return "bash -c 'echo " + " ".join(f"${{{name}-unset}}" for name in names) + "'"


@pytest.fixture(scope="module")
def folder():
    path = Path(os.environ["ISOLATE_DIR"]) / "gpus"
    path.mkdir()
    if subprocess.run(["mknod", path / "probe", "c", "60", "0"]).returncode != 0:
        pytest.skip("needs the right to make device nodes")
    source = Path(__file__).with_name("fake_nvml.c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", path / "libnvidia-ml.so.1", source], check=True)
    (path / "load").touch()
    (path / "load").chmod(0o666)
    return path


@pytest.fixture(scope="module", autouse=True)
def hosts(sandbox, folder):
    prefix = ["unshare", "--mount", "bash", "-c", MACHINE, folder]
    variables = {"LD_LIBRARY_PATH": str(folder), "FAKE_NVML_LOAD": str(folder / "load")}
    with sandbox("--hosts 2 --slots 8", prefix, variables):
        yield


@pytest.fixture
def fenced(sh):
    if sh.out("srun cat /proc/self/cgroup") == sh.out("cat /proc/self/cgroup"):
        pytest.skip("needs cgroups")
    sh.write("openable", OPENABLE)


def start(cluster, sh, options):
    """Returns a job that stays on node1, and the ids of its GPUs."""
    job = cluster.sbatch(sh, f"-w node1 {options}", f"echo $SLURM_JOB_GPUS; {WAIT}")
    return job, cluster.await_lines(sh, job)[0]


# ---- Finding them ----


def test_gpus_need_no_configuration(sh):
    assert sh.out("sinfo -h -n node1 -o %G") == "gpu:a100:2,gpu:v100:1,gpu:a100_1g.10gb:2\n"
    assert "gpu" not in sh.out("rota config export")


@pytest.mark.parametrize(
    "asked, ids", [("gpu,A100,cuda=2", "0 1"), ("cuda=2,A100,gpu", "0 1"), ("gpu,V100", "2"), ("a100=2", "0 1")]
)
def test_hoffman2s_requests_work(sh, asked, ids):
    assert sh.out(f"qrsh -now no -l {asked} 'echo $SGE_HGR_gpu'") == ids + "\n"


def test_a_sites_own_booleans_and_count_stand_for_the_gpus(cluster, sh):
    cluster.apply("""<complex name="gpu" type="bool"/><complex name="V100" type="bool"/>
        <complex name="cuda" type="int" consumable="job"/>""")
    assert sh.out("qrsh -now no -l gpu,V100 'echo $SGE_HGR_cuda'") == "2\n"
    assert sh.out(f"srun --gres=gpu:a100:2 {show('SLURM_JOB_GPUS')}") == "0,1\n"


def test_a_host_whose_gpus_a_resource_counts_is_left_to_the_site(cluster, fenced, sh):
    cluster.apply("""<complex name="gpu" type="rsmap" consumable="host"/>
        <host name="node1"><resource name="gpu" value="1(x)"/></host>""")
    assert sh.out(f"srun -w node1 --gpus=1 {show('SLURM_JOB_GPUS', 'CUDA_VISIBLE_DEVICES')}") == "x unset\n"
    assert sh.out("srun -w node1 ./openable").startswith("0 1 2 3")


def test_a_resource_of_another_name_for_gpus_leaves_them_to_the_site_too(cluster, sh):
    cluster.apply("""<complex name="nGPUs" type="int" consumable="host"/>
        <host name="node1"><resource name="nGPUs" value="4"/></host>""")
    assert sh.out("sinfo -h -n node1 -o %G") == "nGPUs:4\n"


def test_a_table_of_complexes_need_not_name_the_implied_ones(cluster, admin):
    admin.out("qconf -sc | grep -v -e gpu -e cuda -e 100 >table; qconf -Mc table")
    assert re.search(r"^v100 ", admin.out("qconf -sc"), re.M)


def test_a_type_that_no_host_has_is_refused(sh):
    assert "not available" in sh.run("sbatch --gres=gpu:h100:1 --wrap true").stderr


def test_jobs_and_quotas_outlast_the_gpus(cluster, admin, sh):
    cluster.apply('<quota name="few"><limit to="gpu=1"/></quota>')
    job = cluster.qsub(sh, "-h -l V100", "echo $SGE_HGR_gpu")
    cluster.apply('<settings find-gpus="false"/>')
    assert sh.out("sinfo -h -o %G") == "(null)\n"
    cluster.apply("<settings/>")
    sh.out(f"qrls {job}")
    assert cluster.await_lines(sh, job) == ["2"]


# ---- Keeping jobs to them ----


@pytest.mark.parametrize(
    "asked, nodes, visible",
    [
        ("", "", ""),
        ("--gres=gpu:v100:1", "2", "0"),
        ("--gres=gpu:a100:1", "1", "0"),
        ("--gres=gpu:a100:2", "0 1", "0,1"),
        ("--gres=gpu:a100_1g.10gb:1", "3 -cap70 -cap71", "MIG-e"),
    ],
)
def test_a_job_can_open_only_its_gpus(fenced, sh, asked, nodes, visible):
    script = "./openable; echo $CUDA_VISIBLE_DEVICES; srun ./openable"
    sh.out(f"CUDA_VISIBLE_DEVICES=7 sbatch --wait -o out {asked} --wrap '{script}'")
    assert sh.read("out").splitlines() == [nodes, visible, nodes]


def test_a_fence_ends_with_its_job(cluster, fenced, sh):
    """One after another, the jobs share shepherds."""
    last = cluster.sbatch(sh, "-w node1", "true")
    for asked in ("", "v100:1", "a100:2", "", "a100:2", "v100:1"):
        gres = f"--gres=gpu:{asked}" if asked else ""
        last = cluster.sbatch(sh, f"-w node1 -d afterany:{last} {gres}", "./openable >>seen")
    cluster.await_end(last)
    assert sh.read("seen").splitlines() == ["", "2", "0 1", "", "0 1", "2"]


def test_declared_gpus_are_fenced_too(cluster, fenced, sh):
    cluster.apply("""<host name="node1" find-gpus="false">
        <gpu id="left" type="mi250" devices="/dev/nvidia0"/>
        <gpu id="right" type="mi300" devices="/dev/nvidia2"/></host>""")
    assert sh.out("srun --gres=gpu:mi300:1 ./openable").startswith("1 2 3")


def test_a_gpu_whose_device_is_missing_is_the_hosts_fault(cluster, admin, sh):
    cluster.apply('<host name="node1"><gpu id="9" type="t4" devices="/dev/nvidia9"/></host>')
    cluster.sbatch(sh, "--gres=gpu:t4:1", "true")
    sh.until(lambda: "/dev/nvidia9" in sh.out("scontrol show node node1"), "the host's reason")
    admin.out("qdel -u '*'; scontrol update nodename=node1 state=resume")


def test_no_gpu_is_given_twice_across_a_restart(cluster, admin, sh):
    assert start(cluster, sh, "--gres=gpu:a100:1")[1] == "0"
    admin.out("rota daemon stop qmaster; rota daemon start qmaster")
    assert start(cluster, sh, "--gres=gpu:a100:1")[1] == "1"
    assert cluster.stays_waiting(cluster.sbatch(sh, "-w node1 --gres=gpu:a100:1", "true"))


# ---- Shares ----


def test_a_shared_gpu_is_not_given_whole_until_its_last_shard_is_free(cluster, sh):
    cluster.apply('<host name="node1"><gpu id="2" shards="4"/></host>')
    (first, one), (second, other) = (start(cluster, sh, "--gres=shard:v100:2") for _ in range(2))
    assert one == other == "2"
    whole = cluster.sbatch(sh, "-w node1 --gres=gpu:v100:1", f"echo $SLURM_JOB_GPUS; {WAIT}")
    sh.out(f"scancel {first}")
    cluster.await_end(first)
    assert cluster.stays_waiting(whole)
    sh.out(f"scancel {second}")
    assert cluster.await_lines(sh, whole) == ["2"]
    assert cluster.stays_waiting(cluster.qsub(sh, "-l shard=1", "true"))


def test_a_share_lies_on_one_gpu(cluster, sh):
    cluster.apply('<host name="node1"><gpu shards="4"/></host>')
    said = sh.run("qsub -w e -l shard=5 -b y true").stderr
    assert "shard=5 on one GPU, and the largest that it may use has 4" in said


def test_an_mps_share_is_told_its_percentage(cluster, sh):
    cluster.apply('<host name="node1"><gpu id="1" mps="200"/></host>')
    assert sh.out(f"srun --gres=mps:50 {show('SLURM_JOB_GPUS', 'CUDA_MPS_ACTIVE_THREAD_PERCENTAGE')}") == "1 25\n"


# ---- Steps ----


def test_steps_divide_their_jobs_gpus(fenced, sh):
    wait = "until [ $(wc -l <seen) = 2 ]; do sleep 0.05; done"
    step = f"srun -n1 --exact --gres=gpu:1 bash -c 'echo $SLURM_STEP_GPUS $(./openable) >>seen; {wait}'"
    sh.write("steps", f"{step} & {step} & wait; srun -n1 --gres=none ./openable >none")
    sh.out("salloc -N1 -n2 --gres=gpu:a100:2 bash steps")
    assert sorted(sh.read("seen").splitlines()) == ["0 1", "1 0"]
    assert sh.read("none") == "\n"


@pytest.mark.parametrize(
    "job, step, seen",
    [
        ("-N2 -n4 --gpus-per-task=a100:1", "", ["0", "1", "0", "1"]),
        ("-N1 -n2 --gpus=a100:2", "", ["0,1", "0,1"]),
        ("-N1 -n2 --gpus=a100:2 --gpu-bind=map_gpu:1,0", "", ["1", "0"]),
        ("-N1 -n4 --gpus=a100:2", "--gpu-bind=single:2", ["0", "0", "1", "1"]),
        ("-N2 -n4 --gres=gpu:a100:2", "--gpus=2 -n4", ["0"] * 4),
    ],
)
def test_tasks_see_their_part_of_the_gpus(fenced, sh, job, step, seen):
    lines = sh.out(f"salloc -Q {job} srun -l {step} {show('CUDA_VISIBLE_DEVICES')}").splitlines()
    assert [line.split()[1] for line in sorted(lines)] == seen


def test_a_step_cannot_have_more_gpus_than_its_job(sh):
    assert "Invalid generic resource" in sh.run("salloc --gpus=1 srun --gres=gpu:2 true").stderr


# ---- Reports ----


def test_every_command_shows_them(cluster, sh):
    job, _ = start(cluster, sh, "--gres=gpu:a100:2")
    assert "GRES=gpu:a100:2(IDX:0,1)" in sh.out(f"scontrol -d show job {job}")
    node = sh.out("scontrol -d show node node1")
    assert "GresUsed=gpu:a100:2(IDX:0,1),gpu:v100:0(IDX:N/A)," in node
    assert re.search(r"CfgTRES=\S*gres/gpu=5\s+AllocTRES=\S*gres/gpu=2\s", node)
    assert "gres/gpu=2,gres/gpu:a100=2" in sh.out(f"sacct -nPX -j {job} -o AllocTRES")
    assert re.findall(r"hc:(\w+=\d)", sh.out("qhost -h node1 -F gpu,a100,v100")) == ["gpu=3", "a100=0", "v100=1"]
    assert sh.out("qselect -l gpu,V100").split() == ["all.q@node1", "all.q@node2"]
    assert "gpu=node1=(0 1)" in sh.out(f"qstat -j {job}")


def test_use_is_measured_live_and_kept_across_a_restart(cluster, folder, admin, sh):
    # An orphan of the job uses two GPUs, and so does a process that is not the job's.
    lines = f"0 $! {1 << 30} 30\\n1 $! {2 << 30} 70\\n0 {os.getpid()} {8 << 30} 60\\n"
    script = f'(sleep 600 & printf "{lines}" >{folder}/load); {WAIT}'
    job = cluster.sbatch(sh, "-w node1 --gres=gpu:a100:2", script)
    sh.until(lambda: re.search(r"gpu=00:00:0[1-9], maxgpumem=3.000G", sh.out(f"qstat -j {job}")), "a second of use")
    assert "gres/gpumem=3G" in sh.out(f"sstat -anP -j {job} -o TRESUsageInMax")
    (folder / "load").write_text("")
    admin.out("rota daemon stop node1; rota daemon start node1")
    sh.write("gate", "")
    cluster.await_end(job)
    record = dict(line.split(None, 1) for line in sh.out(f"qacct -j {job}").splitlines()[1:] if " " in line.strip())
    assert record["maxgpumem"].startswith("3.000G")
    # The wall clock is cut to whole seconds, and the first round may reach back before the start.
    assert 1 <= float(record["gpu"].rstrip("s ")) <= float(record["ru_wallclock"].rstrip("s ")) + 2
