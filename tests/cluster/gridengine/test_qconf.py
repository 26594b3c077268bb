"""qconf shows and changes the configuration."""

import re

import pytest


def edit(admin, options, script):
    """Grid Engine knows a saved file by the second of its last change."""
    admin.write("editor", f"#!/bin/sh\nsed -i '{script}' \"$1\" && touch -d '+1 minute' \"$1\"\n")
    return admin.out(f"EDITOR=$PWD/editor qconf {options} 2>&1")


def queue(grid, name="all.q"):
    return grid.listing(grid.admin.out(f"qconf -sq {name}"))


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
    assert 'modified "edited"' in edit(admin, "-mp edited", "s/^slots .*/slots 7/")
    assert grid.listing(admin.out("qconf -sp edited"))["slots"] == "7"


def test_a_host_group_selects_hosts(grid):
    grid.load("-Ahgrp", "group_name @last\nhostlist node3", "qconf -dhgrp @last")
    assert grid.run("-q '*@@last'", "hostname") == ["node3"]


def test_only_a_manager_changes_the_configuration(grid, sh):
    done = sh.run("qconf -mattr queue slots 9 all.q")
    assert done.returncode == 1 and "manager" in done.stdout + done.stderr
    grid.change("qconf -am user1", "qconf -dm user1")
    sh.out("qconf -mattr queue slots 4 all.q")


@pytest.mark.differs("All that qconf edits is also XML, which `rota config` exports and applies.")
def test_loading_what_is_shown_leaves_the_xml_as_it_was(grid, admin):
    before = admin.out("rota config export")
    admin.out("qconf -sq all.q >q && qconf -se node1 >e && qconf -sc >c && qconf -sconf >global && qconf -ssconf >s")
    admin.out("qconf -Mq q -Me e -Mc c -Mconf global -Msconf s")
    assert admin.out("rota config export") == before


@pytest.mark.differs("qconf's files and sge_qstat may have CRLF line ends and a BOM.")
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


@pytest.mark.differs("qconf's editor keeps what changed meanwhile, and a refused text is kept in a file.")
def test_an_edit_keeps_what_changed_meanwhile(grid, admin):
    grid.add_pe("edited", "$pe_slots")
    admin.write("editor", "#!/bin/sh\nqconf -mattr pe allocation_rule 2 edited; sed -i 's/^slots .*/slots 7/' $1\n")
    admin.out("EDITOR=./editor qconf -mp edited")
    pe = grid.listing(admin.out("qconf -sp edited"))
    assert (pe["slots"], pe["allocation_rule"]) == ("7", "2")


@pytest.mark.differs("qconf's editor keeps what changed meanwhile, and a refused text is kept in a file.")
def test_a_refused_edit_is_kept_in_a_file(grid, admin):
    done = admin.run("TMPDIR=$PWD EDITOR=\"sed -i 's/^slots .*/slots many/'\" qconf -mp smp")
    assert done.returncode == 1
    assert "slots many" in admin.read(re.search(r"Your text is in (\S+)\.", done.stderr)[1])


@pytest.mark.parametrize(("options", "message"), [
    ("-sp nonesuch", "nonesuch is not a parallel environment"),
    ("-sq nonesuch", 'No cluster queue or queue instance matches the phrase "nonesuch"'),
    ("-shgrp @nonesuch", 'Host group "@nonesuch" does not exist'),
    ("-sprj nonesuch", "nonesuch is not known as a project"),
    ("-scall", "no calendar defined"),
    ("-dq nonesuch", 'denied: cluster queue "nonesuch" does not exist'),
    ("-dp smp", 'is still referenced in queue "all.q"'),
    ("-dm root", 'may not remove user "root" from manager list'),
    ("-mattr queue colour red all.q", '"colour"'),
    ("-mattr queue slots many all.q", '"many"'),
    ("-mattr queue pe_list NONE all.q", "-rattr"),
    ("-aattr queue pe_list nonesuch all.q", '"nonesuch"'),
    ("-mattr colour a b c", 'Modification of object "colour" not supported'),
    ("-sckptl", "no ckpt interface definition defined"),
    ("-sstree", "no sharetree element"),
])
def test_a_mistake_is_named_and_changes_nothing(admin, options, message):
    before = admin.out("qconf -sq all.q -sp smp -sm")
    done = admin.run(f"qconf {options}")
    assert done.returncode == 1 and message in done.stderr
    assert admin.out("qconf -sq all.q -sp smp -sm") == before


@pytest.mark.differs("qconf checks its whole command line first, and changes all the objects of an option or none.")
@pytest.mark.parametrize(("options", "message"), [
    ("-mattr pe slots 5 smp nonesuch", '"nonesuch" does not exist'),
    ("-mattr pe slots 5 smp -zz", 'invalid option argument "-zz"'),
    ("-mattr pe slots 5 smp -ackpt", "-ackpt is not supported"),
    ("-mattr pe slots", "no option argument provided"),
])
def test_a_command_is_not_carried_out_by_half(grid, admin, options, message):
    done = admin.run(f"qconf {options}")
    assert done.returncode == 1 and message in done.stderr
    assert grid.listing(admin.out("qconf -sp smp"))["slots"] == "99999"


# By the letters of its options: its name, its noun in messages, and its text as Grid Engine prints it.
OBJECTS = {
    "p": ("pairs", "parallel environment", """\
pe_name            pairs
slots              64
user_lists         arusers deadlineusers
xuser_lists        NONE
start_proc_args    /bin/true $pe_hostfile a,b
stop_proc_args     NONE
allocation_rule    2
control_slaves     TRUE
job_is_first_task  FALSE
urgency_slots      max
accounting_summary TRUE
qsort_args         NONE
"""),
    "hgrp": ("@odd", "host group", "group_name @odd\nhostlist node3 node1\n"),
    "u": ("physics", "userset", "name    physics\ntype    ACL DEPT\nfshare  7\noticket 1\nentries user4,user2\n"),
    "user": ("user9", "user", "name user9\noticket 2\nfshare 5\ndelete_time 0\ndefault_project NONE\n"),
    "prj": ("survey", "project", "name survey\noticket 3\nfshare 10\nacl arusers\nxacl NONE\n"),
    "cal": ("night", "calendar", """\
calendar_name    night
year             1.1.2030,6.1.2030=off
week             mon-fri=6-20=suspended sat=off
"""),
    "rqs": ("caps", "resource quota set", """\
{
   name         caps
   description  "for all"
   enabled      TRUE
   limit        name each users {*,!root} hosts {@allhosts} to slots=10
   limit        users @arusers,user1,user2,user3 pes smp,mpi queues all.q to \\
   slots=20
   limit        hosts {*} to slots=$num_proc*2
}
"""),
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_an_object_is_added_printed_back_and_deleted(admin, kind):
    name, noun, text = OBJECTS[kind]
    admin.write("object", text)
    assert f'added "{name}" to {noun} list' in admin.out(f"qconf -A{kind} object 2>&1")
    shown, listed = admin.run(f"qconf -s{kind} {name}"), admin.run(f"qconf -s{kind}l")
    again = admin.run(f"qconf -A{kind} object")
    assert f'removed "{name}" from {noun}' in admin.out(f"qconf -d{kind}{'l' * (kind == 'u')} {name} 2>&1")
    assert shown.stdout == text and name in listed.stdout.split()
    assert again.returncode == 1 and "already exists" in again.stderr
    assert name not in admin.run(f"qconf -s{kind}l").stdout.split()


@pytest.mark.parametrize(("kind", "old", "new"), [
    ("hgrp", "node3", "node2"), ("u", "user4", "user3"), ("user", "fshare 5", "fshare 6"),
    ("prj", "fshare 10", "fshare 11"), ("cal", "sat", "sun"), ("rqs", "slots=10", "slots=11"),
])
def test_an_object_is_changed_in_the_editor_and_from_a_file(grid, admin, kind, old, new):
    name, _, text = OBJECTS[kind]
    grid.load(f"-A{kind}", text, f"qconf -d{kind}{'l' * (kind == 'u')} {name}")
    edit(admin, f"-m{kind} {name}", f"s/{old}/{new}/")
    assert admin.out(f"qconf -s{kind} {name}") == text.replace(old, new)
    admin.out(f"qconf -M{kind} object")
    assert admin.out(f"qconf -s{kind} {name}") == text


def test_an_object_is_added_in_the_editor(grid, admin):
    edit(admin, "-aprj", "s/template/survey/")
    grid.undo.append("qconf -dprj survey")
    assert admin.out("qconf -sprj survey") == "name survey\noticket 0\nfshare 0\nacl NONE\nxacl NONE\n"


def test_a_queue_prints_back_every_spelling_and_override(grid, site):
    fields = dict(
        hostlist="node1 node2", seq_no="3,[node2=1]", slots="4,[@allhosts=3],[node2=2]", priority="10",
        load_thresholds="np_load_avg=1.75,mem_free=1G", min_cpu_interval="00:01:00", qtype="BATCH,[node1=NONE]",
        pe_list="smp,[node2=smp mpi]", rerun="FALSE,[node1=TRUE]", prolog="root@/bin/true $job_id",
        shell_start_mode="posix_compliant", terminate_method="SIGTERM", notify="30", owner_list="user1 user2",
        user_lists="arusers,[node1=NONE]", subordinate_list="all.q=2", complex_values="NONE,[node2=arch=other]",
        s_rt="INFINITY,[node1=1:0:0]", h_rt="3600", h_vmem="4096M", h_core="0", initial_state="disabled",
    )
    site.queue("odd.q", **fields)
    assert {key: queue(grid, "odd.q")[key] for key in fields} == fields


def test_an_instance_shows_the_values_that_hold_on_its_host(grid, site):
    site.queue("odd.q", slots="4,[@allhosts=3],[node2=2]")
    shown = [queue(grid, f"odd.q@{host}") for host in ("node1", "node2")]
    assert [(fields["hostname"], fields["slots"]) for fields in shown] == [("node1", "3"), ("node2", "2")]


def test_overrides_are_added_changed_and_purged(grid, site, admin):
    site.queue("odd.q")
    admin.out("qconf -aattr queue slots '[node2=1]' odd.q && qconf -mattr queue slots 2 odd.q@node2")
    admin.out("qconf -aattr queue slots 3 odd.q@@allhosts && qconf -aattr queue pe_list smp odd.q@node2")
    assert [queue(grid, "odd.q")[key] for key in ("slots", "pe_list")] == [
        "4,[@allhosts=3],[node2=2]", "smp mpi,[node2=smp]",
    ]
    admin.out("qconf -purge queue '*' odd.q@node2")
    assert [queue(grid, "odd.q")[key] for key in ("slots", "pe_list")] == ["4,[@allhosts=3]", "smp mpi"]


def test_an_override_for_a_host_that_the_queue_lacks_is_reported(site, admin):
    site.queue("odd.q", hostlist="node1", slots="4,[node2=1]")
    done = admin.run("qconf -sds")
    assert done.returncode == 1
    assert done.stdout == 'unused setting for attribute "slots" and host "node2" in queue "odd.q".\n'


def test_attributes_come_from_a_file(grid, site, admin):
    site.queue("odd.q")
    admin.write("changes", "seq_no 5\npe_list mpi\n")
    admin.out("qconf -Rattr queue changes odd.q")
    assert [queue(grid, "odd.q")[key] for key in ("seq_no", "pe_list")] == ["5", "mpi"]


def test_a_shortcut_is_stored_as_its_complex(grid, admin):
    grid.add_complex("token tok INT <= YES YES 0 0")
    grid.offer("node1", "tok=3")
    assert grid.listing(admin.out("qconf -se node1"))["complex_values"] == "token=3"


def test_a_host_is_changed_in_the_editor(grid, admin):
    edit(admin, "-me node1", "s/^xuser_lists.*/xuser_lists arusers/")
    grid.undo.append("qconf -rattr exechost xuser_lists NONE node1")
    host = grid.listing(admin.out("qconf -se node1"))
    assert host["xuser_lists"] == "arusers" and re.search(r"\bmem_total=\d+\.\d{6}M,", host["load_values"])


def test_a_rule_of_a_quota_is_changed_by_its_name(site, admin):
    site.quota("name each users {*} to slots=10")
    admin.out("qconf -mattr resource_quota limit slots=5 rules/each")
    assert "   limit        name each users {*} to slots=5\n" in admin.out("qconf -srqs rules")


def test_groups_nest(grid, admin):
    grid.load("-Ahgrp", "group_name @inner\nhostlist node2 node3", "qconf -dhgrp @inner")
    grid.load("-Ahgrp", "group_name @outer\nhostlist @inner node1", "qconf -dhgrp @outer")
    assert admin.out("qconf -shgrp_tree @outer") == "@outer\n   @inner\n      node2\n      node3\n   node1\n"
    assert admin.out("qconf -shgrp_resolved @outer") == "node1 node2 node3\n"


def test_objects_are_found_by_a_value(site, admin):
    site.queue("odd.q", seq_no=77)
    assert admin.out("qconf -sobjl queue 'seq*' '7*'") == "odd.q\n"


@pytest.mark.parametrize(("letter", "noun"), [("m", "manager"), ("o", "operator")])
def test_users_are_given_and_lose_a_role(admin, letter, noun):
    assert f'added "user2" to {noun} list' in admin.out(f"qconf -a{letter} user2 2>&1")
    assert "user2" in admin.out(f"qconf -s{letter}").split()
    assert f'removed "user2" from {noun} list' in admin.out(f"qconf -d{letter} user2 2>&1")
    assert "user2" not in admin.run(f"qconf -s{letter}").stdout.split()


def test_the_complexes_are_a_table_with_aligned_columns(grid, admin):
    grid.add_complex("scratch scr MEMORY <= YES JOB 1G 5")
    header, *rows = admin.out("qconf -sc").splitlines()
    (row,) = (row for row in rows if row.startswith("scratch"))
    assert header.split() == "#name shortcut type relop requestable consumable default urgency".split()
    assert row.split() == "scratch scr MEMORY <= YES JOB 1G 5".split()
    assert [word.start() for word in re.finditer(r"\S+", row)] == [word.start() for word in re.finditer(r"\S+", header)]


def test_grid_engines_own_complexes_load_and_print_back(grid, admin):
    rows = [
        "arch a STRING == YES NO NONE 0", "h_vmem h_vmem MEMORY <= YES NO 0 0", "load_avg la DOUBLE >= NO NO 0 0",
        "m_topology topo STRING == YES NO NONE 0", "min_cpu_interval mci TIME <= NO NO 0:0:0 0",
        "qname q STRING == YES NO NONE 0", "rerun re BOOL == NO NO 0 0", "slots s INT <= YES YES 1 1000",
    ]
    before = admin.out("qconf -sc | tee before").splitlines()
    others = [line for line in before if line.split()[0] not in [row.split()[0] for row in rows]]
    grid.load("-Mc", "\n".join(others + rows), "qconf -Mc before")
    assert set(rows) <= {" ".join(line.split()) for line in admin.out("qconf -sc").splitlines()}


def test_the_global_configuration_prints_back(grid, site, admin):
    fields = dict(max_u_jobs="9", login_shells="bash,tcsh", finished_jobs="50", load_report_time="0:0:2", xterm="/x")
    site.settings(**fields)
    assert fields.items() <= grid.listing(admin.out("qconf -sconf")).items()


def test_the_schedulers_configuration_prints_back(grid, site, admin):
    fields = dict(maxujobs="9", queue_sort_method="load", halftime="24", weight_urgency="0.250000", max_reservation="3")
    site.scheduler(**fields)
    assert fields.items() <= grid.listing(admin.out("qconf -ssconf")).items()


@pytest.mark.differs("qconf keeps a setting that has no effect in Rota only to print it back, and warns of it.")
def test_a_setting_without_effect_is_warned_of(grid, admin):
    grid.add_pe("odd", "2")
    assert '"urgency_slots max" has no effect' in admin.run("qconf -mattr pe urgency_slots max odd").stderr
    assert '<note name="urgency_slots" value="max"/>' in admin.out("rota config export")


@pytest.mark.differs("All that qconf edits is also XML, which `rota config` exports and applies.")
def test_a_change_in_the_xml_wins_over_an_earlier_spelling(grid, site, admin):
    site.queue("odd.q", h_rt="3600")
    admin.write("all", admin.out("rota config export").replace('max-runtime="01:00:00"', 'max-runtime="7200"'))
    admin.out("rota config apply all")
    assert queue(grid, "odd.q")["h_rt"] == "02:00:00"


@pytest.mark.differs("Until a list of submit or administrative hosts is set, every host is in it.")
@pytest.mark.parametrize("letter", "sh")
def test_the_first_change_closes_a_list_of_hosts(grid, admin, letter):
    admin.out("rota config export >before")
    grid.undo.append("rota config apply --prune before")
    assert "any other host is one too" in admin.run(f"qconf -s{letter}").stderr
    admin.out(f"qconf -a{letter} login1 -d{letter} node2")
    assert {"login1", "node1", "node2"} & set(admin.out(f"qconf -s{letter}").split()) == {"login1", "node1"}


@pytest.mark.differs("A host needs no configuration of its own, and can be added before its name resolves.")
def test_a_host_and_its_configuration_come_and_go(grid, admin):
    grid.load("-Ae", "hostname spare\ncomplex_values slots=8", "qconf -de spare")
    admin.write("spare", "mailer /bin/false\ngid_range 1-9\n")
    admin.out("qconf -Aconf spare")
    assert admin.out("qconf -sconfl -sconf spare").split() == "spare #spare: mailer /bin/false gid_range 1-9".split()
    admin.out("qconf -dconf spare")
    assert admin.run("qconf -sconf spare").returncode == 1


def test_a_run_of_the_scheduler_is_logged(admin):
    admin.out("qconf -tsm")
    log = "cat $SGE_ROOT/$SGE_CELL/common/schedd_runlog"
    assert admin.until(lambda: "STOP-SCHEDULER-RUN" in admin.run(log).stdout, "the log")


def test_cleaning_a_queue_deletes_its_jobs(grid, admin):
    job = grid.start("-q all.q@node1")
    assert 'purged queue "all.q@node1"' in admin.out("qconf -cq all.q@node1 2>&1")
    grid.await_end(job)
    grid.open()
