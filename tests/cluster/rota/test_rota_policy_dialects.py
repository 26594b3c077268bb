"""Both dialects show one policy, and edit the same objects for it."""

import json
import re
from datetime import datetime, timedelta
from xml.etree import ElementTree

import pytest

# With no weight for age and no decay, nothing changes between two commands.
POLICY = """
<scheduler weight-age="0" weight-fair-share="0.4" weight-functional="0.2" weight-size="0.1" half-life="INFINITY"/>
<project name="bio" shares="30" functional-shares="5"><member name="user1" shares="3"/>
  <member name="user2" shares="1"/></project>
<project name="chem" shares="10"/>
"""
CLASSES = """
<class name="low" default="true" when-preempted="{}"/>
<class name="top" priority="10" preempt="low"/>
"""


def test_the_reports_of_both_dialects_agree(cluster, sh, admin):
    cluster.apply(POLICY)
    cluster.await_end(cluster.qsub(sh, "-P bio -pe mpi 12", "sleep 0.2"))
    admin.out("qmod -d '*'")
    try:
        job = cluster.qsub(sh, "-P bio -p -100 -l h_rt=600", "true")
        shown = ElementTree.fromstring(sh.out("qstat -pri -urg -ext -xml")).find(".//job_list")
        ge = {element.tag: element.text for element in shown}
        total, *parts, nice, urgency, factor = sh.out("sprio -h -o '%Y %S %A %B %F %J %P %Q %N %T %f'").split()
        assert abs(sum(map(int, parts)) + int(urgency.split("=")[1]) - int(nice) - int(total)) <= len(parts)
        assert int(total) == round(float(ge["JAT_prio"]) * 100000) and int(nice) > 0
        assert [parts[1], parts[2], parts[3]] == [ge["JB_wtcontr"], ge["ftickets"], ge["stickets"]]
        assert int(ge["ftickets"]) > 0 and ge["stickets"] in sh.out("qstat -ext").split()
        assert ge["JAT_prio"] in sh.out("qstat -pri").split()
        assert json.dumps(json.loads(sh.out("qstat -ext -json"))).count(ge["stickets"]) > 0
        assert sh.out(f"squeue -h -o %Q; sacct -nP -j {job} -o Priority").split() == [total, total]
        assert f" Priority={total} " in sh.out(f"scontrol show job {job}")
        share = float(sh.out("sshare -nPU -A bio -o FairShare"))
        assert 0 < share < 1 and [float(factor), float(ge["JAT_share"])] == pytest.approx([share] * 2, abs=1e-5)
    finally:
        admin.out("qmod -e '*'")
    assert sh.out("sshare -nPa -A bio,chem -o RawShares").split() == ["30", "3", "1", "10"]
    assert re.findall(r"shares=(\d+)", sh.out("qconf -sstree"))[1:] == ["30", "3", "1", "10"]


def test_clearusage_forgets_one_users_usage_or_everyones(cluster, sh, admin, login):
    cluster.apply(POLICY)
    cluster.await_end(*(cluster.qsub(shell, "-P bio -pe mpi 6", "sleep 0.4") for shell in (sh, login("user2"))))

    def used():
        return [int(word) > 0 for word in sh.out("sshare -nPUa -A bio -o RawUsage").split()]

    assert used() == [True, True]
    admin.out("qconf -clearusage user1")
    assert used() == [False, True]
    admin.out("qconf -clearusage")
    assert used() == [False, False]


def test_an_fshare_of_the_last_release_outlasts_a_change_of_the_tree(cluster, admin):
    cluster.apply('<project name="bio" shares="7"/><user name="user1" shares="4"/>')
    admin.out("qconf -mstnode /bio=20 -dstnode /user1")
    assert re.findall(r"fshare (\d+)", admin.out("qconf -sprj bio -suser user1")) == ["7", "4"]


def test_editing_the_tree_keeps_slurms_associations_and_limits(cluster, admin):
    admin.out("sacctmgr -i add account sci GrpJobs=4 && sacctmgr -i add account bio parent=sci")
    admin.out("sacctmgr -i add user user1 account=bio Fairshare=3")
    assert "only for its members" in admin.run("qconf -astnode /sci/bio/user2=1").stderr
    admin.out("qconf -dstree")
    assert admin.out("sacctmgr -nP show assoc account=sci,bio format=account,parent,user,share,grpjobs").split() == [
        "sci|root||1|4", "bio|sci||1|", "bio||user1|1|"
    ]


def test_the_tree_is_not_overwritten_if_it_changed_during_an_edit(cluster, admin):
    cluster.apply(POLICY)
    admin.write("editor", "#!/bin/sh\nqconf -mstnode /chem=11; sed -i s/shares=30/shares=31/ \"$1\"\n")
    assert "changed while you edited it" in admin.run("EDITOR=./editor qconf -mstree").stderr
    assert "/chem=11" in admin.out("qconf -sstnode /")


def test_grid_engines_scheduler_settings_become_weights(cluster, admin):
    cluster.apply('<complex name="gpu" type="int" consumable="host"/><scheduler billing="slots=1 gpu=8"/>')
    lines = "weight_tickets_share 3000\nweight_tickets_functional 1000\nweight_ticket 2\nhalftime 48\n"
    admin.write("lines", lines + "usage_weight_list cpu=0.5,mem=0.25,io=0\nweight_waiting_time 0\n")
    admin.out("qconf -Msconf lines")
    scheduler = ElementTree.fromstring(admin.out("rota config export")).find("scheduler").attrib
    assert [float(scheduler[f"weight-{name}"]) for name in ("fair-share", "functional")] == [1.5, 0.5]
    assert (scheduler["half-life"], scheduler["billing"]) == ("48:00:00", "slots=0.5 h_data=0.25 gpu=8")
    assert admin.out("sprio -w -h -o '%A %J %F'") == "0 0 150000\n"


@pytest.mark.parametrize("line", ["halftime -1", "weight_ticket much", "usage_weight_list disk=1"])
def test_a_weight_that_is_no_number_is_refused(cluster, admin, line):
    admin.write("lines", line)
    done = admin.run("qconf -Msconf lines")
    assert done.returncode == 1 and "write it like" in done.stderr


@pytest.mark.parametrize("fate, state, failed", [("requeue", "Rq", "25"), ("suspend", "S", "0")])
def test_qstat_and_qacct_show_a_preempted_job(cluster, sh, fate, state, failed):
    cluster.apply(CLASSES.format(fate))
    job = cluster.qsub(sh, "-r y -pe mpi 12", cluster.gated())
    cluster.await_lines(sh, job)
    cluster.await_lines(sh, cluster.qsub(sh, "-l top -pe mpi 12", cluster.gated()))
    assert cluster.states()[job] == {state}
    sh.write("gate", "")
    cluster.await_end(job)
    assert re.search(r"(?m)^failed +(\d+)", sh.out(f"qacct -j {job}"))[1] == failed


def test_qsub_sync_fails_when_its_job_is_preempted_for_good(cluster, sh):
    cluster.apply(CLASSES.format("cancel"))
    qsub = sh.start("qsub -sync y -cwd -pe mpi 12 -b y 'touch up; exec sleep 60'")
    sh.until((sh.cwd / "up").exists, "the job's start")
    cluster.qsub(sh, "-l top -pe mpi 12", "true")
    assert "because of signal" in qsub.communicate(timeout=30)[1] and qsub.returncode != 0


def test_sreport_counts_and_bills_the_consumables_of_both_dialects(cluster, sh, login):
    cluster.apply("""<complex name="fpga" type="int" consumable="slot"/><scheduler billing="slots=1 fpga=10"/>
        <host name="node1"><resource name="fpga" value="8"/></host>""")
    other = login("user2")
    cluster.await_lines(sh, cluster.qsub(sh, "-pe smp 2 -l fpga=2", cluster.gated()))
    cluster.await_lines(other, cluster.sbatch(other, "-n 2 --gres=fpga:3", cluster.gated()))
    start = datetime.now().replace(microsecond=0) + timedelta(seconds=1)
    start += timedelta(seconds=(start.minute, start.second) == (59, 58))
    end = start + timedelta(seconds=1)
    sh.until(lambda: datetime.now() > end, "the end of the period")
    words = f"user top format=login,tresname,used start={start:%FT%T} end={end:%FT%T}"
    assert sh.out(f"sreport -nP -t seconds -T gres/fpga,billing {words}").split() == [
        "user1|gres/fpga|4", "user1|billing|42", "user2|gres/fpga|3", "user2|billing|32"
    ]
