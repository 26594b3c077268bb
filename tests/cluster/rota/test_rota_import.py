"""rota import gridengine and slurm, on inputs made here. The peers' folders have cases on the real ones."""

import xml.etree.ElementTree as ET

import pytest
from old_cluster import ANSWERS, write_qconf

SLURM_CONF = """ClusterName=Old # a comment
SlurmctldHost=head
Include %c-nodes.conf
NodeSet=fast Feature=epyc
PartitionName=DEFAULT MaxTime=2-0 PreemptMode=REQUEUE
PartitionName=batch Nodes=ALL Default=YES \\
    DefaultTime=30 GraceTime=60 MaxNodes=4
PartitionName=urgent Nodes=fast,g1 PriorityTier=9 AllowGroups=root AllowAccounts=genome PreemptMode=OFF
PreemptType=preempt/partition_prio
Licenses=matlab:3,ansys
PriorityWeightAge=3000 PriorityWeightFairshare=20000
PriorityDecayHalfLife=14-0
Prolog=/opt/prolog
Epilog=/opt/epilog.d/*
DefMemPerCPU=2048
MpiDefault=pmix
"""
NODES = """NodeName=DEFAULT Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=65536
NodeName=c[01-02] Features="epyc,ib" Gres=fpga:2 TmpDisk=1024
NodeName=g1 CPUs=16 MemSpecLimit=1024 Gres=gpu:a100:2,shard:16
"""
GRES = "NodeName=g1 Name=gpu Type=A100 File=/dev/nvidia[0-1] Cores=0-7\n"


def imported(shell, arguments, env=None):
    """The XML, which the qmaster must take, and the list of losses."""
    done = shell.run(f"rota import {arguments} >site.xml && rota config check site.xml", env=env)
    assert done.returncode == 0, done.stderr
    return ET.fromstring(shell.read("site.xml")), done.stderr


def write_slurm(shell, dress=lambda text: text):
    for name, text in {"slurm.conf": SLURM_CONF, "old-nodes.conf": NODES, "gres.conf": GRES}.items():
        shell.write(name, dress(text))


def as_on_windows(text):
    return "\ufeff" + text.rstrip("\n").replace("\n", "\r\n")


def assert_has(site, *paths):
    assert [path for path in paths if site.find(path) is None] == [], ET.tostring(site).decode()


def test_every_kind_of_grid_engine_object_is_carried_over(sh):
    site, _ = imported(sh, "gridengine", write_qconf(sh))
    assert_has(
        site,
        "complex[@name='matlab'][@consumable='job']",
        "global/resource[@name='matlab'][@value='7']",
        "host[@name='old1'][@prolog='/opt/prolog']/resource[@name='h_vmem']",
        "hostgroup[@name='old']",
        "userset[@members='ada @staff']",
        "project[@name='genome'][@users='lab'][@shares='40']",
        "user[@default-project='genome']",
        "calendar[@week='mon-fri=8-18']",
        "pe[@allocation='fill_up']",
        "queue[@slots='8'][@users='lab'][@max-runtime='24:00:00']/override[@hosts='old2'][@slots='4']",
        "settings[@max-jobs-per-user='500'][@managers='root ada'][@submit-hosts='head login']",
        "scheduler[@max-running-per-user='50'][@half-life='24:00:00']",
        "quota[@name='fair']/limit[@to='matlab=2']",
    )


def test_grid_engine_settings_with_no_effect_are_listed(sh):
    _, losses = imported(sh, "gridengine", write_qconf(sh))
    for loss in ('old.q: "ckpt_list blcr"', 'old1: "load_scaling', "gid_range", "checkpointing environments"):
        assert loss in losses


def test_only_what_a_qmaster_would_refuse_is_left_out(sh):
    answers = {
        "-sq old.q": ANSWERS["-sq old.q"].replace("pe_list dc", "pe_list dc gone") + "\npriority 0,[old2=high]",
        "-se global": "hostname global\ncomplex_values ml=7\nuser_lists lab\nxuser_lists lab",
        "-se old2": "hostname old2\ncomplex_values matlab=many,h_vmem=1G",
    }
    site, losses = imported(sh, "gridengine", write_qconf(sh, answers))
    assert_has(site, "queue[@pes='dc'][@users='lab']/override[@slots='4']", "host[@name='old2']/resource[@value='1G']")
    assert_has(site, "global/resource")
    for loss in ("queue old.q: gone in pes is left out", 'nice="high" is left out', 'value="many"> is left out'):
        assert loss in losses


def test_a_qconf_with_crlf_and_a_bom_reads_the_same(sh):
    clean = sh.out("rota import gridengine", env=write_qconf(sh))
    assert sh.out("rota import gridengine", env=write_qconf(sh, dress=as_on_windows)) == clean


def test_rotas_own_qconf_is_never_taken(sh):
    sh.write("wrapper", '#!/bin/sh\nexec qconf "$@"\n')
    assert "Rota's own qconf" in sh.run("rota import gridengine --qconf ./wrapper").stderr
    done = sh.run("PATH=$(dirname $(command -v rota)) rota import gridengine")
    assert (done.returncode, done.stdout) == (1, "") and "not on PATH" in done.stderr


def test_a_qconf_that_fails_gives_no_xml(sh):
    sh.write("broken", "#!/bin/sh\necho error: commlib error >&2; exit 1\n")
    done = sh.run("rota import gridengine --qconf ./broken")
    assert (done.returncode, done.stdout) == (1, "") and "commlib error" in done.stderr


def test_slurms_files_are_carried_over(sh):
    write_slurm(sh)
    site, _ = imported(sh, "slurm slurm.conf")
    assert_has(
        site,
        "host[@name='c02'][@slots='32'][@memory='64G'][@features='epyc ib']/resource[@name='fpga'][@value='2']",
        "host[@name='c01']/resource[@name='tmp'][@value='1G']",
        "host[@name='g1'][@slots='16'][@memory='63G']/gpu[@id='1'][@type='a100'][@devices='/dev/nvidia1']",
        "host[@name='g1']/gpu[@shards='8']",
        "hostgroup[@name='fast'][@hosts='c[01-02]']",
        "queue[@name='batch'][@default='true'][@max-runtime='48:00:00'][@default-runtime='00:30:00']",
        "queue[@name='urgent'][@hosts='@fast g1'][@users='urgent.groups'][@projects='genome']",
        "class[@name='urgent'][@preempt='batch'][@users='listed']",
        "class[@name='batch'][@default='true'][@own-grace='00:01:00']",
        "global/resource[@name='ansys'][@value='1']",
        "scheduler[@weight-age='0.03'][@weight-fair-share='0.2'][@half-life='336:00:00']",
        "settings[@prolog='root@/opt/prolog']",
        "complex[@name='h_data'][@default='2G']",
    )


def test_slurms_cloud_nodes_become_dynamic_hosts(sh):
    sh.write("slurm.conf", "ResumeProgram=/opt/up\nSuspendProgram=/opt/down\nSuspendTime=300\nResumeRate=0\n"
             "NodeName=DEFAULT CPUs=4 RealMemory=4096\nNodeName=iron\nNodeName=vm[1-9] State=CLOUD\n"
             "PartitionName=batch Nodes=ALL\n")
    site, losses = imported(sh, "slurm slurm.conf")
    assert_has(site, "hostgroup[@name='on-demand'][@dynamic='vm[1-9]'][@resume-program='/opt/up']"
               "[@suspend-program='/opt/down'][@idle-time='00:05:00'][@resume-rate='INFINITY']")
    assert "left out" not in losses


def test_each_slurm_key_that_is_not_carried_over_is_listed(sh):
    write_slurm(sh)
    _, losses = imported(sh, "slurm slurm.conf")
    for loss in ("slurm.conf:6: MaxNodes=4", "gres.conf:1: Cores=0-7", "MpiDefault=pmix", "Epilog=", "SlurmctldHost"):
        assert loss in losses


def test_slurm_files_from_windows_or_in_lower_case_read_the_same(sh):
    write_slurm(sh)
    clean = sh.out("rota import slurm slurm.conf")
    write_slurm(sh, lambda text: as_on_windows(text.lower()))
    assert sh.out("rota import slurm", env={"SLURM_CONF": "slurm.conf"}) == clean


def test_a_partition_whose_group_is_unknown_is_closed(sh):
    sh.write("slurm.conf", "NodeName=c1\nPartitionName=p Nodes=c1 AllowGroups=no-such-group\n")
    site, losses = imported(sh, "slurm slurm.conf")
    assert_has(site, "queue[@closed='true']")
    assert "no-such-group" in losses


@pytest.mark.parametrize("text, cause", [
    ("Include slurm.conf", "include itself"),
    ("Include nothing.conf", "there is no file"),
    ("NodeName=c1 stray", '"stray" is not like KEY=VALUE'),
    ("NodeName=c1 CPUs=many", "CPUs"),
    ("NodeName=c[3-", "c[3-"),
])
def test_a_wrong_slurm_line_is_named(sh, text, cause):
    sh.write("slurm.conf", f"# first\n{text}\n")
    done = sh.run("rota import slurm slurm.conf")
    assert (done.returncode, done.stdout) == (1, "")
    assert "slurm.conf:2: " in done.stderr and cause in done.stderr
