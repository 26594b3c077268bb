"""The share tree, tickets, and the scheduler's weights."""

import pytest


def nodes(*rows):
    keys = ("name", "type", "shares", "childnodes")
    return "".join(
        f"id={at}\n" + "".join(f"{key}={value}\n" for key, value in zip(keys, row)) for at, row in enumerate(rows)
    )


TREE = nodes(
    ("Root", 0, 1, "1,3,6"), ("guests", 0, 10, 2), ("user2", 0, 4, "NONE"), ("survey", 1, 30, "4,5"),
    ("user1", 0, 2, "NONE"), ("default", 0, 7, "NONE"), ("default", 0, 1, "NONE"),
)


@pytest.fixture
def tree(grid, site):
    site.add("prj", "survey", dict(name="survey", oticket=0, fshare=8, acl="NONE", xacl="NONE"))
    for user in ("user1", "user2"):
        grid.admin.run(f"qconf -duser {user}")
        site.add("user", user, dict(name=user, oticket=0, fshare=0, delete_time=0, default_project="NONE"))
    grid.load("-Astree", TREE, "qconf -dstree; true")


def test_a_tree_prints_back(tree, sh):
    assert sh.out("qconf -sstree") == TREE


def test_a_tree_is_shown_indented(tree, sh):
    assert sh.out("qconf -sst").splitlines()[:4] == ["Root=1", "   guests=10", "      user2=4", "   survey=30"]


@pytest.mark.parametrize("path, shown", [
    ("/survey", "/survey=30 /survey/user1=2 /survey/default=7"), ("user2", "/guests/user2=4"),
    ("survey.user1", "/survey/user1=2"), ("survey/default", "/survey/default=7"),
])
def test_a_node_is_found_by_its_path(tree, sh, path, shown):
    assert sh.out(f"qconf -sstnode {path}").split() == shown.split()


def test_nodes_are_added_changed_and_deleted(tree, admin):
    done = admin.run("qconf -astnode /survey/user2=5")
    assert (done.stdout, done.stderr) == ("", "setting \n/survey/user2=5\nmodified sharetree\n")
    admin.out("qconf -mstnode /survey=20 && qconf -dstnode /survey/user1,/survey/default")
    assert admin.out("qconf -sstnode /survey").split() == ["/survey=20", "/survey/user2=5"]


def test_the_first_node_makes_a_tree(grid, site, admin):
    site.project("survey")
    grid.change("qconf -astnode /survey=5", "qconf -dstree")
    assert admin.out("qconf -sstree") == nodes(("Root", 0, 1, 1), ("survey", 1, 5, "NONE"))


def test_a_tree_is_changed_in_the_editor(tree, admin):
    admin.write("editor", "#!/bin/sh\nsed -i s/shares=30/shares=31/ \"$1\"; touch -d '1 minute' \"$1\"\n")
    admin.out("EDITOR=./editor qconf -mstree")
    assert admin.out("qconf -sstree") == TREE.replace("=30", "=31")


def test_a_node_that_groups_users_is_no_project(tree, site, sh):
    assert sh.out("qconf -sprjl") == "survey\n"
    assert sh.run("qconf -sprj guests").returncode == 1
    assert "guests" in site.refusal("-P guests")


def test_deleting_the_tree_leaves_the_projects_and_their_functional_shares(tree, grid, admin):
    assert grid.listing(admin.out("qconf -sprj survey"))["fshare"] == "8"
    assert "removed sharetree" in admin.run("qconf -dstree").stderr
    assert admin.run("qconf -sstree").stderr == "no sharetree element\n"
    assert grid.listing(admin.out("qconf -sprj survey"))["fshare"] == "8"


@pytest.mark.parametrize("options, message", [
    ("-mstnode /nonesuch=1", "Unable to locate /nonesuch in sharetree"),
    ("-astnode /a/b=1", "Unable to locate /a in sharetree"),
    ("-astnode /survey=x", "is not a valid argument"),
    ("-dstnode /survey", "can't delete nodes with children"),
    ("-sstnode /nonesuch", "Unable to locate /nonesuch in sharetree"),
    ("-Mstree stranger", 'unknown user/project "nonesuch"'),
])
def test_a_mistake_is_named_and_leaves_the_tree(tree, admin, options, message):
    admin.write("stranger", TREE.replace("user2", "nonesuch"))
    done = admin.run(f"qconf {options}")
    assert done.returncode == 1 and message in done.stderr
    assert admin.out("qconf -sstree") == TREE


@pytest.mark.differs(
    "Each node of the share tree has at least 1 share and a name of its own, a project's users are right below it, "
    "and `default` is below the root or a project."
)
@pytest.mark.parametrize("options, message", [
    ("-mstnode /guests=0", "has no shares"),
    ("-astnode /survey/team=1,/survey/team/user2=1", "can't group the users"),
    ("-astnode /guests/default=1", "below the root or a project"),
    ("-astnode /user2=1", 'found user "user2" twice'),
    ("-astnode /all=1,/all/guests=1,/all/guests/user1=1", 'found node "guests" twice'),
    ("-Mstree loop", "has another parent"),
    ("-Mstree stray", "not below the first node"),
])
def test_a_tree_that_would_not_work_is_refused(tree, admin, options, message):
    admin.write("loop", TREE.replace("4,5", "4,0"))
    admin.write("stray", TREE.replace("4,5", "4"))
    done = admin.run(f"qconf {options}")
    assert done.returncode == 1 and message in done.stderr
    assert admin.out("qconf -sstree") == TREE


@pytest.mark.parametrize("options", ["-clearusage", "-dstree"])
def test_only_a_manager_changes_the_tree_or_its_usage(tree, sh, options):
    done = sh.run(f"qconf {options}")
    assert done.returncode == 1 and "must be manager" in done.stderr


def test_the_policys_weights_print_back(grid, site, admin):
    fields = dict(
        halftime="24", usage_weight_list="cpu=0.750000,mem=0.250000,io=0.000000", weight_tickets_share="1000000",
        weight_tickets_functional="3000", weight_ticket="0.010000", weight_waiting_time="0.000000",
        weight_deadline="3600000.000000",
    )
    site.scheduler(**fields)
    assert fields.items() <= grid.listing(admin.out("qconf -ssconf")).items()


def test_override_tickets_move_a_job_ahead(grid, sh, admin):
    grid.start("-pe mpi 12")
    first, second = grid.submit(), grid.submit()
    assert f"sets override tickets of job {second} to 50" in admin.out(f"qalter -ot 50 {second}")
    sh.until(lambda: [row[0] for row in grid.rows("-u user1 -s p")] == [second, first], "the new order")
    assert grid.rows("-u user1 -s p -ext")[0][9:11] == ["50", "50"]
    assert grid.detail(second)["oticket"] == "50"


def test_only_an_operator_gives_tickets(grid, sh):
    job = grid.submit("-h")
    done = sh.run(f"qalter -ot 50 {job}")
    assert done.returncode == 1 and "operator" in done.stdout + done.stderr
    assert "oticket" not in grid.detail(job)
