"""Accounts, users, associations and QOS: how they are shown and changed, and what they limit."""

import pytest


@pytest.fixture
def tree(books):
    books.add("account", "sci", "Description=science Organization=uni Fairshare=10 GrpTRES=cpu=8,mem=4G MaxJobs=5")
    books.add("account", "bio", "parent=sci MaxWall=1:00:00")
    books.join("user1", "bio", "Fairshare=3 MaxJobs=2")
    books.join("user2", "bio")
    return books


@pytest.mark.parametrize(
    "entity, titles",
    [
        ("account", "   Account                Descr                  Org "),
        ("user", "      User   Def Acct     Admin "),
        ("tres", "    Type            Name     ID "),
    ],
)
def test_the_default_columns(sh, entity, titles):
    lines = sh.out(f"sacctmgr show {entity}").splitlines()
    assert (lines[0], set(lines[1])) == (titles, {"-", " "})


def test_the_columns_of_an_association(sh):
    assert sh.out("sacctmgr -P show assoc").splitlines()[0] == (
        "Cluster|Account|User|Partition|Share|Priority|GrpJobs|GrpTRES|GrpSubmit|GrpWall|GrpTRESMins|MaxJobs|MaxTRES|"
        "MaxTRESPerNode|MaxSubmit|MaxWall|MaxTRESMins|QOS|Def QOS|GrpTRESRunMins"
    )


def test_there_is_a_root_account_and_a_normal_qos(books):
    assert books.rows("account root") == ["root|default root account|root"]
    assert books.rows("qos normal format=name,priority,usagefactor") == ["normal|0|1.000000"]


def test_adding_an_account_says_what_it_does(books):
    books.slurm.undo.append("sacctmgr -i delete account fresh")
    lines = books.do("add account fresh MaxJobs=5").stdout.splitlines()
    assert lines[:2] == [" Adding Account(s)", "  fresh"]
    assert lines[-3:] == [" Settings", "  MaxJobs       = 5", "  Parent        = root"]


def test_an_account_is_shown_with_its_description(tree):
    assert tree.rows("account sci,bio") == ["bio|bio|sci", "sci|science|uni"]


def test_limits_on_each_are_inherited_and_limits_on_all_are_not(tree):
    assert tree.rows("assoc account=sci,bio format=account,user,share,grptres,maxjobs,maxwall,qos") == [
        "sci||10|cpu=8,mem=4G|5||normal",
        "bio||1||5|01:00:00|normal",
        "bio|user1|3||2|01:00:00|normal",
        "bio|user2|1||5|01:00:00|normal",
    ]


def test_a_tree_is_indented(tree):
    rows = tree.rows("assoc tree format=account,user")
    assert rows[rows.index(" sci|"):][:3] == [" sci|", "  bio|", "   bio|user1"]


def test_widths_and_alignment(tree, sh):
    text = sh.out("sacctmgr -n show assoc account=bio user=user1 format=account%6,user%-8,user%4")
    assert text == "   bio user1    use+ \n"


def test_parsable_ends_each_column(tree, sh):
    assert sh.out("sacctmgr -p show account bio format=acc,org") == "Account|Org|\nbio|sci|\n"


def test_a_user_is_shown_with_associations(tree):
    assert "user1|bio|2" in tree.rows("user user1 withassoc format=user,account,maxjobs")


@pytest.mark.parametrize(
    "words, message",
    [
        ("add account bio", "Nothing new added"),
        ("add user user1 account=bio", "Nothing new added"),
        ("add account x parent=nonesuch", "Parent account 'nonesuch' doesn't exist"),
        ("add user user1 account=nonesuch", "This account 'nonesuch' doesn't exist"),
        ("add user user1", "Need name of account"),
        ("modify account nonesuch set Fairshare=2", "Nothing modified"),
        ("modify account bio set Bogus=1", "Unknown option: Bogus=1"),
        ("modify user user1 set DefaultAccount=sci", "aren't associated with new default account 'sci'"),
        ("delete account nonesuch", "Nothing deleted"),
        ("show assoc format=bogus", "Unknown field 'bogus'"),
        ("show bogus", "No valid entity in list command"),
        ("bogus", "invalid keyword: bogus"),
    ],
)
def test_a_wrong_command_fails_with_its_cause(books, words, message):
    if "bio" in words or "sci" in words:
        books.add("account", "sci,bio")
        books.join("user1", "bio")
    done = books.do(words)
    assert done.returncode == 1 and message in done.stdout + done.stderr


def test_only_a_manager_adds_an_account(books, sh):
    done = sh.run("sacctmgr -i add account mine")
    assert (done.returncode, "Access/permission denied" in done.stderr, books.rows("account mine")) == (1, True, [])


@pytest.mark.parametrize("answer, rows", [("n", []), ("y", ["asked"])])
def test_a_change_is_confirmed_first(books, admin, answer, rows):
    books.slurm.undo.append("sacctmgr -i delete account asked; true")
    assert "Would you like to commit changes?" in admin.out("sacctmgr add account asked", stdin=answer + "\n")
    assert books.rows("account asked format=account") == rows


def test_minus_one_clears_a_limit(tree):
    assert "Modified account associations" in tree.do("modify account sci set MaxJobs=-1 GrpTRES=cpu=-1").stdout
    assert tree.rows("assoc account=sci format=grptres,maxjobs") == ["mem=4G|"]


def test_an_account_can_move(tree):
    tree.do("modify account where name=bio set parent=root")
    assert tree.rows("assoc account=bio format=parentname,maxjobs")[0] == "root|"


def test_one_association_is_changed(tree):
    tree.do("modify user user2 where account=bio set MaxJobs=7")
    assert tree.rows("assoc account=bio format=user,maxjobs") == ["|5", "user1|2", "user2|7"]


def test_deleting_an_association_leaves_the_others(tree):
    assert tree.do("delete user user2 account=bio").stdout.startswith(" Deleting user associations...")
    assert tree.rows("assoc account=bio format=user") == ["", "user1"]


def test_deleting_an_account_takes_what_is_below_it(tree):
    assert tree.do("delete account sci").returncode == 0
    assert tree.rows("assoc account=sci,bio") == []


def test_a_user_can_be_made_an_operator(tree):
    tree.slurm.change(*(f"sacctmgr -i modify user user2 set AdminLevel={level}" for level in ("Operator", "None")))
    assert tree.rows("user user2 format=user,admin") == ["user2|Operator"]


def test_a_qos_is_shown_with_its_limits(books):
    limits = "MaxTRESPerUser=cpu=4 MaxJobsPerUser=2 GrpTRES=cpu=6 MaxTRES=cpu=3 GrpJobs=9"
    books.add("qos", "long", f"Priority=10 MaxWall=2-00:00:00 Flags=DenyOnLimit {limits}")
    assert books.rows("qos long") == [
        "long|10|00:00:00|||cluster|DenyOnLimit||1.000000|cpu=6|||9|||cpu=3|||2-00:00:00|cpu=4|2|||||"
    ]


def test_a_qos_is_changed(books):
    books.add("qos", "long", "Flags=DenyOnLimit")
    done = books.do("modify qos long set MaxWall=30 Priority=5 Flags-=DenyOnLimit")
    assert done.stdout == " Modified qos...\n  long\n"
    assert books.rows("qos long format=name,maxwall,priority,flags") == ["long|00:30:00|5|"]


@pytest.mark.parametrize("setting, shown", [("qos+=long", "long,normal"), ("qos=long", "long")])
def test_an_associations_list_of_qos(books, setting, shown):
    books.add("qos", "long")
    books.add("account", "bio", setting)
    books.join("user1", "bio")
    assert books.rows("assoc account=bio user=user1 format=qos") == [shown]


def test_a_deleted_qos_leaves_every_list(tree):
    tree.add("qos", "long")
    tree.do("modify user user1 where account=bio set qos+=long")
    assert tree.do("delete qos long").returncode == 0
    assert tree.rows("assoc account=bio user=user1 format=qos") == ["normal"]


def test_a_qos_is_only_for_those_who_were_given_it(slurm, login):
    slurm.add_qos("vip", "")
    assert "Invalid qos specification" in login("user2").run("sbatch -q vip --wrap true").stderr


def test_an_account_is_only_for_its_users(tree, login):
    tree.await_admitted("-A bio")
    assert "Invalid account" in login("user3").run("sbatch -A bio --wrap true").stderr


def test_a_job_gets_its_associations_default_qos(books, slurm):
    books.add("qos", "long")
    books.add("account", "bio")
    books.join("user1", "bio", "qos+=long DefaultQOS=long")
    books.await_admitted("-A bio -q long")
    assert slurm.field(slurm.submit("-H -A bio"), "%a %q") == ["bio long"]


def test_a_job_with_no_time_gets_its_accounts_limit(tree, slurm):
    tree.await_admitted("-A bio")
    assert slurm.field(slurm.start("-A bio"), "%l") == ["1:00:00"]


@pytest.mark.parametrize(
    "limits, reason",
    [("MaxJobs=1", "AssocMaxJobsLimit"), ("GrpJobs=1", "AssocGrpJobsLimit"), ("GrpTRES=mem=150M", "AssocGrpMemLimit")],
)
def test_an_accounts_limit_keeps_a_second_job_waiting(books, slurm, limits, reason):
    books.add("account", "bio", limits)
    books.join("user1", "bio")
    books.await_admitted("-A bio --mem=100M")
    slurm.start("-A bio --mem=100M")
    slurm.await_reason(slurm.submit("-A bio --mem=100M"), reason)


def test_a_parents_limit_holds_for_the_accounts_below_it(books, slurm):
    books.add("account", "sci", "GrpTRES=cpu=3")
    books.add("account", "bio,chem", "parent=sci")
    books.join("user1", "bio,chem")
    books.await_admitted("-A chem")
    slurm.start("-A bio -c 2")
    slurm.await_reason(slurm.submit("-A chem -c 2"), "AssocGrpCpuLimit")


@pytest.mark.parametrize(
    "limits, reason",
    [
        ("MaxTRESPerUser=cpu=3", "QOSMaxCpuPerUserLimit"),
        ("GrpTRES=cpu=3", "QOSGrpCpuLimit"),
        ("GrpJobs=1", "QOSGrpJobsLimit"),
    ],
)
def test_a_qos_limit_keeps_a_second_job_waiting(slurm, limits, reason):
    slurm.add_qos("few", limits)
    slurm.start("-q few -c 2")
    slurm.await_reason(slurm.submit("-q few -c 2"), reason)


def test_a_job_over_its_qos_size_waits(slurm):
    slurm.add_qos("small", "MaxTRES=cpu=1")
    slurm.await_reason(slurm.submit("-q small -c 2"), "QOSMaxCpuPerJobLimit")


def test_deny_on_limit_refuses_it_instead(slurm, sh):
    slurm.add_qos("small", "MaxTRES=cpu=1 Flags=DenyOnLimit")
    done = sh.run("sbatch -q small -c 2 --wrap true")
    assert done.returncode == 1 and "QOSMaxCpuPerJobLimit" in done.stderr


@pytest.mark.parametrize(
    "limit, reason", [("MaxSubmitJobs", "AssocMaxSubmitJobLimit"), ("GrpSubmitJobs", "AssocGrpSubmitJobsLimit")]
)
def test_an_account_takes_only_so_many_jobs(books, slurm, sh, limit, reason):
    books.add("account", "bio", f"{limit}=2")
    books.join("user1", "bio")
    books.await_admitted("-A bio")
    first = slurm.submit("-H -A bio")
    slurm.submit("-H -A bio -c 2")
    assert reason in sh.run("sbatch -H -A bio --wrap true").stderr
    sh.out(f"scancel {first}")
    books.await_admitted("-A bio")


def test_a_qos_takes_only_so_many_jobs_of_a_user(slurm, sh):
    slurm.add_qos("few", "MaxSubmitJobsPerUser=1")
    slurm.submit("-H -q few")
    assert "QOSMaxSubmitJobPerUserLimit" in sh.run("sbatch -H -q few --wrap true").stderr
    assert slurm.field(slurm.submit("-H"), "%q") == ["normal"]


@pytest.mark.differs("sacctmgr refuses GrpWall, limits for each node, and limits on the minutes of any TRES but cpu.")
@pytest.mark.parametrize("setting", ["GrpWall=5", "GrpTRESMins=mem=100", "MaxTRESPerNode=cpu=2"])
def test_a_limit_that_would_not_hold_is_refused(books, setting):
    done = books.do(f"add account bio {setting}")
    assert (done.returncode, books.rows("account bio")) == (1, []) and "error" in done.stderr
