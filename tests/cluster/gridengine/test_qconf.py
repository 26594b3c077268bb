"""qconf shows and changes the configuration."""

import re

import pytest


def test_the_lists_of_objects(grid, sh):
    assert sh.out("qconf -sql") == "all.q\n"
    assert sh.out("qconf -spl").split() == ["mpi", "smp"]
    assert sh.out("qconf -sel").split() == ["node1", "node2", "node3"]
    assert sh.out("qconf -shgrp_resolved @allhosts").split() == ["node1", "node2", "node3"]


def test_a_pe_is_shown_with_its_attributes(grid, sh):
    pe = grid.listing(sh.out("qconf -sp mpi"))
    keys = "pe_name allocation_rule control_slaves job_is_first_task user_lists".split()
    assert [pe[key] for key in keys] == ["mpi", "$fill_up", "TRUE", "FALSE", "NONE"]


def test_what_is_shown_can_be_loaded_again(grid, admin):
    loads = {"-sq all.q": "-Mq", "-sp smp": "-Mp", "-shgrp @allhosts": "-Mhgrp", "-ssconf": "-Msconf"}
    for show, load in loads.items():
        before = admin.out(f"qconf {show} | tee object")
        admin.out(f"qconf {load} object")
        assert admin.out(f"qconf {show}") == before


def test_an_editor_changes_an_object(grid, admin):
    grid.add_pe("edited", "$pe_slots")
    admin.write("editor", "#!/bin/sh\nsed -i 's/^slots .*/slots 7/' \"$1\"\n")
    assert 'modified "edited"' in admin.out("EDITOR=$PWD/editor qconf -mp edited 2>&1")
    assert grid.listing(admin.out("qconf -sp edited"))["slots"] == "7"


def test_a_host_group_selects_hosts(grid):
    grid.load("-Ahgrp", "group_name @last\nhostlist node3", "qconf -dhgrp @last")
    assert grid.run("-q '*@@last'", "hostname") == ["node3"]


def test_only_a_manager_changes_the_configuration(grid, sh):
    done = sh.run("qconf -mattr queue slots 9 all.q")
    assert done.returncode == 1 and "manager" in done.stdout + done.stderr
    grid.change("qconf -am user1", "qconf -dm user1")
    sh.out("qconf -mattr queue slots 4 all.q")


def test_loading_what_is_shown_changes_nothing(grid, admin):
    before = admin.out("rota config export")
    admin.out("qconf -sq all.q >q && qconf -se node1 >e && qconf -sc >c && qconf -sconf >global")
    admin.out("qconf -Mq q -Me e -Mc c -Mconf global")
    assert admin.out("rota config export") == before


def test_a_file_from_windows_reads_like_a_clean_one(grid, sh):
    grid.load("-Ahgrp", "\ufeffgroup_name @two\r\nhostlist node1 \\\r\n  node3\r", "qconf -dhgrp @two")
    assert sh.out("qconf -shgrp @two") == "group_name @two\nhostlist node1 node3\n"


def test_a_queue_is_copied_under_another_name(grid, sh):
    copy = sh.out("qconf -sq all.q").replace("all.q", "copy.q")
    grid.load("-Aq", copy, "qconf -dq copy.q")
    assert sh.out("qconf -sq copy.q") == copy


def test_items_of_a_list_are_added_changed_and_deleted(grid, admin):
    grid.add_complex("token tok INT <= YES YES 0 0")
    grid.offer("node1", "token=3")
    assert "No modification" in admin.out("qconf -aattr exechost complex_values token=4 node1")
    assert grid.listing(admin.out("qconf -se node1"))["complex_values"] == "token=3"
    admin.out("qconf -mattr exechost complex_values token=5 node1")
    assert grid.listing(admin.out("qconf -se node1"))["complex_values"] == "token=5"


def test_users_join_and_leave_a_userset(grid, admin):
    grid.change("qconf -au user1,@lab2,user2 team", "qconf -dul team")
    admin.out("qconf -du user1 team")
    assert grid.listing(admin.out("qconf -su team"))["entries"] == "@lab2,user2"
    assert admin.run("qconf -du user1 team").returncode == 1


def test_an_edit_keeps_what_changed_meanwhile(grid, admin):
    grid.add_pe("edited", "$pe_slots")
    admin.write("editor", "#!/bin/sh\nqconf -mattr pe allocation_rule 2 edited; sed -i 's/^slots .*/slots 7/' $1\n")
    admin.out("EDITOR=./editor qconf -mp edited")
    pe = grid.listing(admin.out("qconf -sp edited"))
    assert (pe["slots"], pe["allocation_rule"]) == ("7", "2")


def test_a_refused_edit_is_kept_in_a_file(grid, admin):
    done = admin.run("TMPDIR=$PWD EDITOR=\"sed -i 's/^slots .*/slots many/'\" qconf -mp smp")
    assert done.returncode == 1
    assert "slots many" in admin.read(re.search(r"Your text is in (\S+)\.", done.stderr)[1])


@pytest.mark.parametrize(("options", "message"), [
    ("-sp nonesuch", "nonesuch is not a parallel environment"),
    ("-dq nonesuch", 'denied: cluster queue "nonesuch" does not exist'),
    ("-mattr pe colour red smp", 'no attribute "colour"'),
    ("-mattr pe slots 5 smp nonesuch", '"nonesuch" does not exist'),
    ("-mattr pe slots 5 smp -zz", 'invalid option argument "-zz"'),
    ("-mattr pe slots", "no option argument provided"),
    ("-sstree", "-sstree is not supported"),
])
def test_a_mistake_is_named_and_changes_nothing(admin, options, message):
    before = admin.out("rota config export")
    done = admin.run(f"qconf {options}")
    assert done.returncode == 1 and message in done.stderr
    assert admin.out("rota config export") == before
