"""qstat's lists of jobs, as people read them and as tools parse them."""

import json
import os
import re
from pathlib import Path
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


def test_only_ones_own_jobs_are_listed_by_default(grid, sh, login):
    own, other = grid.submit("-h"), grid.submit("-h", shell=login("user3"))
    assert [row.split()[0] for row in sh.out("qstat").splitlines()[2:]] == [own]
    assert [row[0] for row in grid.rows("-u user3")] == [other]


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


def test_an_unknown_job_is_an_error_but_not_in_xml(grid, sh):
    done = sh.run("qstat -j 999999")
    assert (done.returncode, done.stderr) == (1, "Following jobs do not exist: \n999999\n")
    assert ElementTree.fromstring(sh.out("qstat -xml -j 999999")).findtext("ST_name") == "999999"


def test_a_job_is_described_by_name(grid, sh):
    job = grid.submit("-h -N fit")
    grid.submit("-h -N other")
    assert re.findall(r"^job_number: +(\d+)", sh.out("qstat -j 'f*'"), re.M) == [job]


@pytest.mark.differs("qstat -j shows a job's environment only to its owner and the managers.")
def test_another_user_sees_a_job_without_its_environment(grid, login):
    job = grid.submit("-h -N fit -v TOKEN=hunter2")
    assert "TOKEN=hunter2" in grid.detail(job)["env_list"]
    text = login("user3").out(f"qstat -j {job}; qstat -xml -j {job}")
    assert "fit" in text and "hunter2" not in text


@pytest.mark.differs("The reporting commands print a control character in a user's text as \\xNN.")
def test_control_characters_reach_neither_terminal_nor_xml(grid, sh):
    job = grid.submit(r"-h -v NOTE=$'<a>&\e[2J\xff\xef\xbf\xbf'")
    assert r"NOTE=<a>&\x1b[2J\xff" in grid.detail(job)["env_list"]
    values = [value.text for value in ElementTree.fromstring(sh.out(f"qstat -xml -j {job}")).iter("VA_value")]
    assert r"<a>&\x1b[2J\xff\xef\xbf\xbf" in values


@pytest.mark.parametrize(("command", "message"), [
    ("qstat -zz", 'invalid option argument "-zz"'),
    ("qstat -u", "-u option must have argument"),
    ("qstat -s x", "wrong argument to -s option"),
    ("qstat -g x", "wrong character 'x' for -g option"),
    ("qstat -qs x", "unknown queue state: x"),
    ("qstat -explain", "-explain option must have argument"),
    ("qstat -pe nonesuch", "no such parallel environment"),
    ("qquota -zz", 'invalid option argument "-zz"'),
    ("qhost -h nonesuch", "can't resolve hostname \"nonesuch\""),
])
def test_a_mistake_is_named(sh, command, message):
    done = sh.run(command)
    assert done.returncode == 1 and message in done.stderr


def test_a_path_is_shown_with_its_blanks(grid, sh):
    job = grid.submit("-h -t 1-2 -e 'err.$JOB_ID.$TASK_ID.$HOSTNAME'")
    assert grid.detail(job)["stderr_path_list"] == "NONE:NONE:err.$JOB_ID.$TASK_ID.$HOSTNAME"


@pytest.mark.differs("qstat says why it lists nothing for an unknown queue or resource, or when it can't write.")
@pytest.mark.parametrize(("command", "message"), [
    ("qstat -l nonesuch=1", 'unknown resource "nonesuch"'),
    ("qstat -q nonesuch", "no queue matches"),
    ("qstat -f >/dev/full", "could not be written"),
])
def test_a_failure_is_not_silent(sh, command, message):
    done = sh.run(command)
    assert done.returncode == 1 and message in done.stderr


WHO = "name       user         "
WHEN = "submit/start at     "
USAGE = "cpu        mem     io      tckts ovrts otckt ftckt stckt share "
WHERE = "queue                          slots ja-task-ID "
URGENCY = "urg      rrcontr  wtcontr  dlcontr  "
DEADLINE = " deadline           "


@pytest.mark.parametrize(("options", "titles", "rule"), [
    ("-ext", f"ntckts  {WHO}project          department state {USAGE}{WHERE}", 192),
    ("-pri", f"nurg    npprior ntckts   ppri {WHO}state {WHEN}{WHERE}", 148),
    ("-urg", f"nurg    {URGENCY}{WHO}state {WHEN}{DEADLINE}{WHERE}", 177),
    ("-ext -urg -pri", f"nurg    npprior ntckts  {URGENCY} ppri {WHO}project          department state "
                       f"{WHEN}{DEADLINE}{USAGE}{WHERE}", 291),
    ("-t", f"{WHO}state {WHEN}{WHERE.replace('slots', 'master')}"
           "task-ID state cpu        mem     io      stat failed ", 167),
], ids=["ext", "pri", "urg", "all", "t"])
def test_more_columns_stand_under_their_titles(grid, sh, options, titles, rule):
    grid.submit("-h -N fit -t 3-9")
    header, dashes, row = sh.out(f"qstat {options}").splitlines()
    assert (header, dashes) == ("job-ID  prior   " + titles, "-" * rule)
    assert [row.index(word) for word in ("fit", "hqw", "3-9:1")] == [
        header.index(title) for title in ("name", "state", "ja-task-ID")
    ]


def test_ext_shows_the_project_and_the_department(grid, site):
    site.project("survey")
    grid.load("-Au", "name physics\ntype DEPT\nfshare 0\noticket 0\nentries user1", "qconf -dul physics")
    grid.submit("-h -P survey")
    assert grid.rows("-u user1 -ext")[0][5:8] == ["survey", "physics", "hqw"]


def test_pri_shows_what_was_asked_for(grid):
    grid.submit("-h -p -10")
    assert grid.rows("-u user1 -pri")[0][5] == "-10"


def test_urg_shows_the_deadline(grid):
    grid.change("qconf -au user1 deadlineusers", "qconf -du user1 deadlineusers")
    grid.submit("-h -dl 209901020304")
    assert grid.rows("-u user1 -urg")[0][-3:] == ["01/02/2099", "03:04:00", "1"]


def test_a_request_shows_the_urgency_that_it_adds(grid, sh):
    grid.add_complex("licence lic INT <= YES YES 0 10")
    grid.offer("global", "licence=9")
    grid.submit("-h -l lic=2 -pe smp 3")
    assert "       Hard Resources:   licence=2 (60.000000)\n" in sh.out("qstat -r")


def test_queues_predecessors_and_binding_are_listed_with_the_requests(grid, sh):
    first = grid.submit("-h -t 1-2")
    grid.submit(f"-t 1-2 -hold_jid_ad {first} -pe mpi 2 -masterq all.q@node1 -binding linear:1 -soft -q all.q")
    assert sh.out("qstat -r -s hd").splitlines()[-5:] == [
        "       Soft requested queues: all.q",
        "       Master task hard requested queues: all.q@node1",
        f"       Predecessor Array Jobs (request): {first}",
        f"       Predecessor Array Jobs: {first}",
        "       Binding:          set linear:1",
    ]


def test_xml_has_the_elements_of_every_option_in_order(grid, sh):
    grid.submit("-h -l h_rt=60 -q all.q")
    job = ElementTree.fromstring(sh.out("qstat -xml -ext -urg -pri -r")).find("job_info/job_list")
    assert [element.tag for element in job] == """
        JB_job_number JAT_prio JAT_ntix JB_nppri JB_nurg JB_rrcontr JB_wtcontr JB_dlcontr JB_priority JB_name JB_owner
        JB_project JB_department state JB_submission_time tickets JB_override_tickets JB_jobshare otickets ftickets
        stickets JAT_share queue_name slots full_job_name hard_request hard_req_queue binding""".split()


def test_a_master_that_is_a_task_takes_one_of_the_slots(grid, sh):
    grid.start("-pe smp 3")
    assert re.findall("MASTER|SLAVE", sh.out("qstat -g t")) == ["MASTER", "SLAVE", "SLAVE"]


def test_jobs_are_selected_by_what_holds_them(grid):
    held = grid.submit("-h")
    follower, late = grid.submit(f"-hold_jid {held}"), grid.submit("-a 209901010000")
    chosen = [[row[0] for row in grid.rows(f"-u user1 -s {state}")] for state in ("hu", "hj", "ha")]
    assert chosen == [[held], [follower], [late]]


def test_an_ended_job_is_listed_on_request(grid, sh):
    job = grid.submit()
    grid.await_end(job)
    assert [row[4] for row in grid.rows("-u user1 -s z") if row[0] == job] == ["z"]
    assert " --  FINISHED JOBS  - " in sh.out("qstat -f -s z")


def test_a_job_of_a_suspended_queue_is_in_the_state_capital_s(grid):
    job = grid.start("-q all.q@node1")
    grid.change("qmod -sq all.q@node1", "qmod -usq all.q@node1")
    grid.await_state(job, "S")
    assert [row[0] for row in grid.rows("-u user1 -s s")] == [job]


def test_a_waiting_job_is_listed_for_the_queues_that_could_take_it(grid, site):
    site.queue("short.q", h_rt="00:01:00")
    fits, long = grid.submit("-h -l h_rt=30"), grid.submit("-h -l h_rt=600")
    elsewhere = grid.submit("-h -q all.q")
    assert [row[0] for row in grid.rows("-u user1 -q short.q")] == [fits]
    assert sorted(row[0] for row in grid.rows("-u user1 -q all.q")) == sorted([fits, long, elsewhere])


def test_long_queue_names_widen_their_column(grid, sh):
    grid.submit("-h")
    header, rule, _ = sh.out("SGE_LONG_QNAMES=40 qstat").splitlines()
    assert header.index("slots") - header.index("queue") == 41 and len(rule) == 123


@pytest.fixture
def defaults(sh):
    site = Path(os.environ["SGE_ROOT"], os.environ["SGE_CELL"], "common/sge_qstat")
    own = sh.home / ".sge_qstat"
    yield site, own
    site.unlink(missing_ok=True)
    own.unlink(missing_ok=True)


def owners(text):
    return [row.split()[3] for row in text.splitlines()[2:]]


def test_the_sites_file_gives_default_options(grid, sh, login, defaults):
    grid.submit("-h", shell=login("user3"))
    defaults[0].write_text("# everyone's jobs\n\n-u *\n")
    assert owners(sh.out("qstat")) == ["user3"]


def test_the_command_line_overrides_a_default(grid, sh, defaults):
    grid.submit("-h")
    defaults[1].write_text("-s r\n")
    assert (owners(sh.out("qstat")), owners(sh.out("qstat -s p"))) == ([], ["user1"])


def test_a_users_defaults_override_the_sites(grid, sh, defaults):
    grid.submit("-h")
    defaults[0].write_text("-s r\n")
    defaults[1].write_text("-s p\n")
    assert owners(sh.out("qstat")) == ["user1"]


def test_a_mistake_among_the_defaults_is_named(sh, defaults):
    defaults[1].write_text("-zz\n")
    done = sh.run("qstat")
    assert done.returncode == 1 and 'invalid option argument "-zz"' in done.stderr


@pytest.mark.differs("qconf's files and sge_qstat may have CRLF line ends and a BOM.")
def test_defaults_from_windows_read_like_clean_ones(grid, sh, login, defaults):
    grid.submit("-h", shell=login("user3"))
    defaults[1].write_bytes(b"\xef\xbb\xbf-s p\r\n-u user3")
    assert owners(sh.out("qstat")) == ["user3"]


def test_the_detail_has_each_option_that_was_given(grid):
    job = grid.submit("-h -R y -r n -js 5 -p -3 -m abes -notify -i /dev/null -a 209901020304 -t 4-4 -soft -q all.q")
    detail = grid.detail(job)
    expected = {
        "reserve": "y", "restart": "n", "jobshare": "5", "priority": "-3", "mail_options": "abes", "notify": "TRUE",
        "stdin_path_list": "NONE:NONE:/dev/null", "execution_time": "Fri Jan  2 03:04:00 2099",
        "soft_queue_list": "all.q", "shell_list": "NONE:/bin/bash", "job-array tasks": "4-4:1",
    }
    assert {key: detail.get(key) for key in expected} == expected


def test_the_detail_names_successors_by_how_they_follow(grid):
    first = grid.submit("-h -t 1-2")
    whole, by_task = grid.submit(f"-hold_jid {first}"), grid.submit(f"-t 1-2 -hold_jid_ad {first}")
    assert [grid.detail(first)[key] for key in ("jid_successor_list", "ja_ad_successor_list")] == [whole, by_task]
    assert grid.detail(whole)["jid_predecessor_list"] == grid.detail(by_task)["ja_ad_predecessor_list"] == first


def test_the_detail_counts_alterations(grid, sh):
    job = grid.submit("-h")
    assert "version" not in grid.detail(job)
    sh.out(f"qalter -N other {job}")
    assert grid.detail(job)["version"] == "1"


def test_the_detail_says_why_a_job_is_in_error(grid, sh):
    job = grid.submit("-wd /nonesuch")
    grid.await_state(job, "Eqw")
    assert re.search(r"^error reason {10}1: {6}\S.*/nonesuch", sh.out(f"qstat -j {job}"), re.M)
    assert "/nonesuch" in ElementTree.fromstring(sh.out(f"qstat -xml -j {job}")).findtext(".//QIM_message")


def test_the_detail_as_xml_has_grid_engines_fields_in_order(grid, sh):
    job = grid.submit("-h -l h_rt=60 -pe smp 2")
    element = ElementTree.fromstring(sh.out(f"qstat -xml -j {job}")).find("djob_info/element")
    assert [child.tag[3:] for child in element] == """
        job_number ar exec_file submission_time owner uid group gid account merge_stderr mail_list notify job_name
        stdout_path_list jobshare hard_resource_list shell_list env_list script_file cwd deadline execution_time
        checkpoint_attr checkpoint_interval reserve mail_options priority restart verify script_size pe pe_range
        verify_suitable_queues soft_wallclock_gmt hard_wallclock_gmt override_tickets version ja_structure type binding
        ja_task_concurrency nurg""".split()
    assert [element.findtext(f".//CE_{tag}") for tag in ("name", "valtype", "doubleval")] == ["h_rt", "3", "60.000000"]
    variables = {entry.findtext("VA_variable"): entry.findtext("VA_value") for entry in element.find("JB_env_list")}
    assert variables["__SGE_PREFIX__O_WORKDIR"] == str(sh.cwd)


def test_waiting_jobs_are_grouped_by_their_reason(grid, sh):
    first, second = grid.submit("-h"), grid.submit("-h")
    block = rf"^Jobs dropped because of hold state\n\t({first},\t{second}|{second},\t{first})$"
    assert sh.until(lambda: re.search(block, sh.out("qstat -j"), re.M), "the scheduler's reasons")


@pytest.mark.differs("qstat has Univa's -json.")
def test_json_lists_running_and_waiting_jobs_apart(grid, sh):
    running, held = grid.start("-N 'caf\u00e9\"' -pe smp 2"), grid.submit("-h -q all.q")
    document = json.loads(sh.out("qstat -json -r"))
    (first,), (second,) = document["queue_info"][0]["running jobs"], document["job_info"][0]["pending jobs"]
    assert [first[key] for key in ("JB_job_number", "JB_name", "slots")] == [int(running), 'caf\u00e9"', 2]
    assert re.fullmatch(r"[-\d]{10}T[:\d]{8}\.\d{3}", first["JAT_start_time"]) and 0 < first["JAT_prio"] < 1
    assert (second["JB_job_number"], second["state"], second["hard_req_queue"]) == (int(held), "hqw", ["all.q"])


@pytest.mark.differs("qstat has Univa's -json.")
def test_json_describes_a_job(grid, sh):
    job = grid.submit("-h -N fit -t 1-3 -l h_rt=60")
    (detail,) = json.loads(sh.out(f"qstat -json -j {job}"))["job_info"]
    assert [detail[key] for key in ("job_number", "job_name", "pending_tasks")] == [int(job), "fit", 3]
    assert detail["rd_list"][0]["job_hard_resources"] == [{"name": "h_rt", "hard_request": "60"}]
    assert json.loads(sh.out("qstat -json -j 999999")) == {"unknown jobs": ["999999"]}


@pytest.mark.differs("Complexes may be of Univa's type RSMAP, and qstat -j shows the ids that a job holds.")
def test_the_detail_shows_the_ids_of_a_resource_map(grid, sh):
    grid.add_complex("gpu gpu RSMAP <= YES HOST 0 0")
    grid.offer("node1", "'gpu=2(a b)'")
    job = grid.start("-l gpu=1")
    assert re.search(r"^resource map +1: +gpu=node1=\(a\)$", sh.out(f"qstat -j {job}"), re.M)
    assert "hc:gpu=1.000000" in sh.out("qhost -F gpu") and "gpu=2(a b)" in sh.out("qconf -se node1")


def test_a_running_job_has_its_usage(grid, sh):
    job = grid.start()
    pattern = r"\nusage {9}1: {12}cpu=00:00:0\d, mem=0\.\d{5} GB s, io=0\.\d{5} GB, vmem=[\d.]+M, maxvmem=[\d.]+M\n"
    sh.until(lambda: re.search(pattern, sh.out(f"qstat -j {job}")), "the usage")
    assert "<UA_name>maxvmem</UA_name>" in sh.out(f"qstat -xml -j {job}")


@pytest.mark.differs("qstat shows a running job's usage only to its owner and the managers.")
def test_usage_is_private(grid, admin, login):
    line = f"qstat -j {grid.start()}"
    assert "\nusage" in admin.out(line) and "\nusage" not in login("user2").out(line)
