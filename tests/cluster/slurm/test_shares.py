"""sprio and sshare: the parts of a job's priority, and the account tree's shares and usage."""

import pytest


@pytest.fixture
def tree(books):
    books.add("account", "sci", "Fairshare=10")
    books.add("account", "bio", "parent=sci")
    books.join("user1", "bio", "Fairshare=3")
    books.join("user2", "bio")
    books.await_admitted("-A bio")
    return books


@pytest.fixture
def full(slurm):
    """A cluster on which nothing more can start."""
    slurm.start("-n 12")
    return slurm


def usage(sh, user="user1"):
    return int(sh.out(f"sshare -nPU -A bio -u {user} -o RawUsage"))


def test_sprio_lists_only_jobs_that_may_start(full, sh):
    job = full.submit()
    for options in ("-H", f"-d afterok:{job}", "-b now+1hour"):
        full.submit(options)
    assert sh.out("sprio -h -o '%i %r %u'") == f"{job} all.q user1\n"


def test_sprio_has_one_line_for_an_array_and_chooses_by_user(full, sh, login):
    full.submit()
    job = full.submit("-a 1-5", shell=login("user2"))
    assert sh.until(lambda: sh.out("sprio -h -u user2 -o %i"), "the array's priority") == f"{job}\n"


def test_sprio_says_when_a_named_job_does_not_wait(slurm, sh):
    assert sh.out(f"sprio -j {slurm.submit('-H')}") == "Unable to find jobs matching user/id(s) specified\n"


def test_a_nice_job_sorts_last(full, sh):
    nice, plain = full.submit("--nice=500"), full.submit()
    assert sh.out("sprio -h -S -y -o %i").split() == [plain, nice]
    assert sh.out("squeue -h -t PD -o %i").split() == [plain, nice]


def test_a_held_job_has_the_priority_0(slurm):
    assert slurm.field(slurm.submit("-H"), "%Q") == ["0"]


@pytest.mark.parametrize("options, titles", [
    ("-l", "   PRIORITY       SITE        AGE      ASSOC  FAIRSHARE    JOBSIZE  PARTITION        QOS        NICE"
           "                 TRES"),
    ("-l -n", " PRIORITY   AGE        ASSOC      FAIRSHARE  JOBSIZE    PARTITION  QOS        TRES                "),
])
def test_sprios_long_columns(sh, options, titles):
    assert sh.out(f"sprio {options}") == f"          JOBID PARTITION     USER{titles}\n"


def test_sprio_and_scontrol_show_the_same_weights(sh):
    config = dict(line.replace(" ", "").partition("=")[::2] for line in sh.out("scontrol show config").splitlines())
    weights = [config[f"PriorityWeight{name}"] for name in ("Age", "FairShare", "Partition", "QOS")]
    assert sh.out("sprio -w -h -o '%i %A %F %P %Q'").split() == ["Weights", *weights]


def test_a_qos_with_a_priority_comes_first(full, sh):
    full.add_qos("urgent", "Priority=10")
    plain, urgent = full.submit(), full.submit("-q urgent")
    assert sh.out("sprio -h -S -y -o %i").split() == [urgent, plain]


def test_a_partition_has_a_priority_factor(slurm, sh):
    slurm.change("scontrol create PartitionName=fast Nodes=node1 PriorityJobFactor=9", "scontrol delete Partition=fast")
    assert slurm.show("partition fast")["PriorityJobFactor"] == "9"
    assert sh.out("sinfo -h -p all.q -o %I") == "1\n"


def test_sshares_columns(sh):
    assert sh.out("sshare").splitlines()[:2] == [
        "Account                    User  RawShares  NormShares    RawUsage  EffectvUsage  FairShare ",
        "-------------------- ---------- ---------- ----------- ----------- ------------- ---------- ",
    ]


def test_sshare_indents_the_tree_and_normalizes_among_siblings(tree, sh):
    assert sh.out("sshare -nP -a -A bio -o Account,User,RawShares,NormShares").splitlines() == [
        "bio||1|1.000000", " bio|user1|3|0.750000", " bio|user2|1|0.250000"
    ]


def test_sshare_shows_only_ones_own_lines_unless_asked(tree, sh):
    assert sh.out("sshare -nP -A sci,bio -o Account,User").splitlines() == ["sci|", " bio|", "  bio|user1"]


def test_usage_is_charged_to_its_user_until_a_manager_clears_it(tree, slurm, sh):
    slurm.run("-A bio -n 12", "sleep 1.1")
    sh.until(lambda: usage(sh) >= 11, "the usage")
    assert usage(sh, "user2") == 0
    sh.run("sacctmgr -i modify user user1 account=bio set RawUsage=0")
    assert usage(sh) > 0
    assert tree.do("modify user user1 account=bio set RawUsage=0").returncode == 0
    sh.until(lambda: usage(sh) == 0, "the usage to be cleared")


def test_usage_can_be_set_to_nothing_but_0(tree):
    done = tree.do("modify account bio set RawUsage=5")
    assert done.returncode == 1 and "Raw usage can only be set to 0" in done.stderr


def test_sshare_shows_a_budget_and_what_running_jobs_have_taken_on(tree, slurm, sh):
    tree.do("modify account bio set GrpTRESMins=cpu=900")
    slurm.start("-A bio -n 2 -t 10")
    budget, running = sh.out("sshare -nP -A bio -u user3 -o GrpTRESMins,TRESRunMins").strip().split("|")
    assert (budget, running.split(",")[0]) == ("cpu=900", "cpu=20")


def test_sshare_refuses_an_unknown_field(sh):
    done = sh.run("sshare -o zz")
    assert (done.returncode, done.stderr) == (1, 'sshare: error: Invalid field requested: "zz"\n')
