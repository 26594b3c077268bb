"""qstat, qhost and qselect, as people read them and as tools parse them."""

import re
from xml.etree import ElementTree

import pytest

TIME = r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d"


def test_an_empty_queue_prints_nothing(grid, sh):
    assert sh.out("qstat") == ""


def test_the_columns_stand_where_parsers_expect_them(grid, sh):
    job = grid.start("-N a-rather-long-name -q all.q@node2")
    header, rule, row = sh.out("qstat").splitlines()
    assert header == (
        "job-ID  prior   name       user         state submit/start at     "
        "queue                          slots ja-task-ID "
    )
    assert rule == "-" * 113
    assert re.fullmatch(rf"{job:>7} \d\.\d{{5}} a-rather-l user1        r     {TIME} all.q@node2 {{24}}1 +", row)


def test_jobs_are_selected_by_state(grid):
    running, held = grid.start(), grid.submit("-h")
    assert [row[0] for row in grid.rows("-u '*' -s r")] == [running]
    assert [row[0] for row in grid.rows("-u '*' -s p")] == [held]
    assert [row[0] for row in grid.rows("-u '*' -s hu")] == [held]


def test_xml_lists_running_and_waiting_jobs_apart(grid, sh):
    running, held = grid.start("-N a-rather-long-name -pe smp 2"), grid.submit("-h")
    root = ElementTree.fromstring(sh.out("qstat -xml"))
    (first,), (second,) = root.findall("queue_info/job_list"), root.findall("job_info/job_list")
    fields = [first.findtext(tag) for tag in ("JB_job_number", "JB_name", "JB_owner", "state", "slots")]
    assert (first.get("state"), fields) == ("running", [running, "a-rather-long-name", "user1", "r", "2"])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", first.findtext("JAT_start_time"))
    assert (second.get("state"), second.findtext("JB_job_number"), second.findtext("state")) == ("pending", held, "hqw")


def test_a_jobs_detail(grid, sh):
    job = grid.submit("-h -N fit -A grant -pe smp 2-3 -l h_rt=1:00:00 -q all.q -M me@example.org -ac step=one")
    detail = grid.detail(job)
    keys = "job_number owner job_name account cwd hard_queue_list mail_list context".split()
    assert [detail[key] for key in keys] == [
        job, "user1", "fit", "grant", str(sh.cwd), "all.q", "me@example.org", "step=one",
    ]
    assert detail["hard resource_list"] == "h_rt=3600"
    assert detail["parallel environment"] == "smp range: 2,3"


def test_a_jobs_detail_as_xml(grid, sh):
    job = grid.submit("-h -N fit")
    element = ElementTree.fromstring(sh.out(f"qstat -xml -j {job}")).find("djob_info/element")
    assert [element.findtext(tag) for tag in ("JB_job_number", "JB_job_name", "JB_owner")] == [job, "fit", "user1"]


def test_requests_are_listed_with_the_full_name(grid, sh):
    grid.submit("-h -N a-rather-long-name -l h_rt=60 -pe smp 2")
    text = sh.out("qstat -r")
    assert re.search(r"Full jobname: +a-rather-long-name\n", text)
    assert re.search(r"Hard Resources: +h_rt=60 ", text) and re.search(r"Requested PE: +smp 2\n", text)


def test_the_full_listing_counts_slots(grid, sh):
    grid.start("-pe smp 3 -q all.q@node1")
    text = sh.out("qstat -f")
    assert text.split("\n")[0].split() == ["queuename", "qtype", "resv/used/tot.", "load_avg", "arch", "states"]
    assert re.search(r"^all.q@node1 +BIP +0/3/4 ", text, re.M) and re.search(r"^all.q@node2 +BIP +0/0/4 ", text, re.M)


def test_the_cluster_summary(grid, sh):
    grid.start("-pe smp 3")
    header, _, row = sh.out("qstat -g c").splitlines()
    assert header.split() == "CLUSTER QUEUE CQLOAD USED RES AVAIL TOTAL aoACDS cdsuE".split()
    assert row.split()[2:] == ["3", "0", "9", "12", "0", "0"]


def test_qhost_lists_every_host(grid, sh):
    header, _, *rows = sh.out("qhost").splitlines()
    assert header.split() == "HOSTNAME ARCH NCPU NSOC NCOR NTHR LOAD MEMTOT MEMUSE SWAPTO SWAPUS".split()
    assert [row.split()[0] for row in rows] == ["global", "node1", "node2", "node3"]
    assert all(len(row.split()) == 11 for row in rows)


def test_only_ones_own_jobs_are_listed_by_default(grid, sh, login):
    own, other = grid.submit("-h"), grid.submit("-h", shell=login("user3"))
    assert [row.split()[0] for row in sh.out("qstat").splitlines()[2:]] == [own]
    assert [row[0] for row in grid.rows("-u user3")] == [other]
    assert [row[0] for row in grid.rows("-u @lab1")] == [own]


def test_waiting_tasks_are_folded_unless_asked(grid):
    grid.submit("-h -t 3-9:2")
    assert [row[-1] for row in grid.rows()] == ["3-9:2"]
    assert [row[-1] for row in grid.rows("-u '*' -g d")] == ["3", "5", "7", "9"]


def test_a_queue_narrows_the_list(grid):
    first, second = grid.start("-q all.q@node1"), grid.start("-q all.q@node2")
    assert [row[0] for row in grid.rows("-u '*' -q all.q@node2")] == [second]
    assert [row[0] for row in grid.rows("-u '*' -l h=node1")] == [first]


def test_each_slot_of_a_parallel_job_has_a_line(grid, sh):
    grid.start("-pe mpi 6")
    text = sh.out("qstat -g t")
    assert (text.count("MASTER"), text.count("SLAVE")) == (1, 6)


def test_what_is_left_of_a_consumable_is_shown(grid, sh):
    grid.add_complex("licence lic INT <= YES YES 0 0")
    grid.offer("global", "licence=3")
    grid.start("-l lic=2 -q all.q@node1")
    assert re.findall(r"^\t(.*)", sh.out("qstat -F lic,slots -q all.q@node1"), re.M) == ["gc:licence=1", "qc:slots=3"]


def test_an_unknown_job_is_an_error_but_not_in_xml(grid, sh):
    done = sh.run("qstat -j 999999")
    assert (done.returncode, done.stderr) == (1, "Following jobs do not exist: \n999999\n")
    assert ElementTree.fromstring(sh.out("qstat -xml -j 999999")).findtext("ST_name") == "999999"


def test_a_job_is_described_by_name(grid, sh):
    job = grid.submit("-h -N fit")
    grid.submit("-h -N other")
    assert re.findall(r"^job_number: +(\d+)", sh.out("qstat -j 'f*'"), re.M) == [job]


def test_another_user_sees_a_job_without_its_environment(grid, login):
    job = grid.submit("-h -N fit -v TOKEN=hunter2")
    assert "TOKEN=hunter2" in grid.detail(job)["env_list"]
    text = login("user3").out(f"qstat -j {job}; qstat -xml -j {job}")
    assert "fit" in text and "hunter2" not in text


def test_control_characters_reach_neither_terminal_nor_xml(grid, sh):
    job = grid.submit(r"-h -v NOTE=$'<a>&\e[2J\xff\xef\xbf\xbf'")
    assert r"NOTE=<a>&\x1b[2J\xff" in grid.detail(job)["env_list"]
    values = [value.text for value in ElementTree.fromstring(sh.out(f"qstat -xml -j {job}")).iter("VA_value")]
    assert r"<a>&\x1b[2J\xff\xef\xbf\xbf" in values


def test_qhost_shows_queues_with_their_jobs(grid, sh):
    job = grid.start("-q all.q@node2")
    *_, host, queue, line = sh.out("qhost -q -j -h node2").splitlines()
    assert (host.split()[0], queue) == ("node2", "   all.q                BIP   0/1/4         ")
    assert (line.split()[0], line.split()[-1]) == (job, "MASTER")


def test_qhost_as_xml(grid, sh):
    job = grid.start("-N fit -q all.q@node2")
    host = ElementTree.fromstring(sh.out("qhost -xml -q -j")).find("host[@name='node2']")
    assert host.findtext("queue/queuevalue[@name='slots_used']") == "1"
    assert host.findtext(f"job[@name='{job}']/jobvalue[@name='job_name']") == "fit"


@pytest.mark.parametrize(("command", "message"), [
    ("qstat -zz", 'invalid option argument "-zz"'),
    ("qstat -u", "-u option must have argument"),
    ("qstat -s x", "wrong argument to -s option"),
    ("qstat -urg", "-urg is not supported"),
    ("qstat -l nonesuch=1", 'unknown resource "nonesuch"'),
    ("qstat -f >/dev/full", "could not be written"),
    ("qhost -h nonesuch", "can't resolve hostname \"nonesuch\""),
])
def test_a_mistake_is_named(sh, command, message):
    done = sh.run(command)
    assert done.returncode == 1 and message in done.stderr


def test_hosts_are_chosen_by_what_they_have_left(grid, sh):
    grid.start("-q all.q@node2 -l h_data=6G")
    assert [row.split()[0] for row in sh.out("qhost -l h_data=4G").splitlines()[3:]] == ["node1", "node3"]


def test_a_path_keeps_the_blanks_that_are_not_known_yet(grid, sh):
    job = grid.submit("-h -t 1-2 -e 'err.$JOB_ID.$TASK_ID.$HOSTNAME'")
    assert grid.detail(job)["stderr_path_list"] == f"NONE:NONE:err.{job}.$TASK_ID.$HOSTNAME"


def test_qselect_names_the_instances_that_match(grid, sh):
    assert sh.out("qselect -l 'hostname=node1|node3' -pe smp") == "all.q@node1\nall.q@node3\n"
    assert sh.run("qselect -qs u").returncode == 1
