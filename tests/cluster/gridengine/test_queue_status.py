"""qstat -f, qhost, qselect, qquota and qping: the state of queues, hosts, quotas and daemons."""

import os
import re
from xml.etree import ElementTree

import pytest

QMASTER = os.environ.get("ROTA_QMASTER", f"head:{os.environ.get('SGE_QMASTER_PORT')}").replace(":", " ")
QQUOTA = "{http://arc.liv.ac.uk/repos/darcs/sge/source/source/dist/util/resources/schemas/qquota/qquota.xsd}"


def offers(text):
    return sorted(re.findall(r"[ghq][lcf]:\S+", text))


def hosts(text):
    return [row.split()[0] for row in text.splitlines()[2:]]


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


def test_what_is_left_of_a_consumable_is_shown(grid, sh):
    grid.add_complex("licence lic INT <= YES YES 0 0")
    grid.offer("global", "licence=3")
    grid.start("-l lic=2 -q all.q@node1")
    assert re.findall(r"^\t(.*)", sh.out("qstat -F lic,slots -q all.q@node1"), re.M) == ["gc:licence=1", "qc:slots=3"]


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


def test_qselect_names_the_instances_that_match(grid, sh):
    assert sh.out("qselect -l 'hostname=node1|node3' -pe smp") == "all.q@node1\nall.q@node3\n"
    assert sh.run("qselect -qs u").returncode == 1


def test_waiting_jobs_stand_under_a_banner(grid, sh):
    job = grid.submit("-h")
    *_, blank, above, banner, below, row = sh.out("qstat -f").splitlines()
    assert [blank, above, banner, below] == ["", "#" * 76, " - PENDING JOBS" * 5, "#" * 76]
    assert row.split()[0] == job


def test_empty_queues_are_left_out_on_request(grid, sh):
    grid.start("-q all.q@node2")
    assert re.findall(r"^all.q@\w+", sh.out("qstat -f -ne"), re.M) == ["all.q@node2"]


def test_a_queues_type_follows_its_host(site, sh):
    site.queue("other.q", qtype="BATCH,[node2=INTERACTIVE],[node3=NONE]", pe_list="NONE,[node1=smp]")
    assert re.findall(r"^other.q@\w+ +(\w+)", sh.out("qstat -f"), re.M) == ["BP", "I", "N"]


def test_instances_come_by_sequence_number(site, sh):
    site.queue("other.q", hostlist="node1 node2", seq_no="5,[node2=1]")
    assert re.findall(r"^other.q@\w+", sh.out("qstat -f"), re.M) == ["other.q@node2", "other.q@node1"]


def test_instances_are_chosen_by_state(grid, sh):
    grid.change("qmod -d all.q@node2", "qmod -e all.q@node2")
    grid.change("qmod -sq all.q@node3", "qmod -usq all.q@node3")
    assert re.findall(r"^all.q@(\w+) .* (\w+)$", sh.out("qstat -f -qs ds"), re.M) == [("node2", "d"), ("node3", "s")]
    assert sh.out("qselect -qs d") == "all.q@node2\n"


def test_an_alarm_is_explained(site, sh):
    site.queue("busy.q", hostlist="node1", load_thresholds="mem_total=1000T", suspend_thresholds="mem_total=999T")
    site.await_queue("busy.q@node1", "aA")
    reasons = re.findall(r"^\talarm hl:mem_total=\d+\.\d{6}M (.*)", sh.out("qstat -explain aA"), re.M)
    assert reasons == ["load-threshold=1000T", "suspend-threshold=999T"]
    queue = ElementTree.fromstring(sh.out("qstat -xml -explain a -q busy.q")).find(".//Queue-List")
    assert queue.findtext("load-alarm-reason").endswith("load-threshold=1000T")


def test_an_error_is_explained(grid, site, sh):
    site.queue("broken.q", hostlist="node1", prolog="/bin/false")
    grid.submit("-q broken.q")
    site.await_queue("broken.q@node1", "E")
    assert "\n\tqueue broken.q marked QERROR" in sh.out("qstat -explain E")


def test_the_summary_counts_slots_by_state(grid, sh):
    grid.change("qmod -d all.q@node2", "qmod -e all.q@node2")
    header, rule, row = sh.out("qstat -g c -ext").splitlines()
    assert header.endswith("TOTAL aoACDS  cdsuE " + "".join(f"{state:>6}" for state in "sASCuadDcoE"))
    assert len(rule) == 146 and row.split()[2:] == "0 0 8 12 0 4 0 0 0 0 0 0 4 0 0 0 0".split()


def test_the_summary_as_xml(grid, sh):
    (queue,) = ElementTree.fromstring(sh.out("qstat -g c -xml"))
    tags = "name load used resv available total temp_disabled manual_intervention".split()
    assert [child.tag for child in queue] == tags
    assert (queue.tag, queue.findtext("total")) == ("cluster_queue_summary", "12")


def test_the_full_listing_as_xml(grid, sh):
    queue = ElementTree.fromstring(sh.out("qstat -xml -F qname -q all.q@node2")).find("queue_info/Queue-List")
    tags = "name qtype slots_used slots_resv slots_total load_avg arch resource".split()
    assert [child.tag for child in queue] == tags
    assert (queue[-1].attrib, queue[-1].text) == ({"name": "qname", "type": "qf"}, "all.q")


def test_another_load_can_take_the_column(sh):
    text = sh.out("SGE_LOAD_AVG=np_load_avg qstat -f")
    assert text.startswith(f"{'queuename':30} qtype resv/used/tot. np_load_ arch ")


def test_a_queues_limits_are_among_its_resources(site, sh):
    site.queue("short.q", hostlist="node1", h_rt="25:00:00", h_vmem="2G", seq_no=7)
    assert offers(sh.out("qstat -F h_rt,s_rt,h_vmem,seq_no -q short.q")) == [
        "qf:h_rt=25:00:00", "qf:h_vmem=2.000G", "qf:s_rt=infinity", "qf:seq_no=7",
    ]


@pytest.mark.parametrize(("complex_", "value", "in_qstat", "in_qhost"), [
    ("INT <= YES YES 0", "3", "hc:thing=3", "hc:thing=3.000000"),
    ("MEMORY <= YES YES 0", "1536M", "hc:thing=1.500G", "hc:thing=1.500G"),
    ("DOUBLE <= YES NO 0", "1.5", "hf:thing=1.500000", "hf:thing=1.500000"),
    ("BOOL == YES NO 0", "true", "hf:thing=1.000000", "hf:thing=1.000000"),
    ("TIME <= YES NO 0:0:0", "90", "hf:thing=00:01:30", "hf:thing=00:01:30"),
    ("RESTRING == YES NO NONE", "epyc", "hf:thing=epyc", "hf:thing=epyc"),
], ids=lambda value: value.split()[0])
def test_a_resource_is_written_by_its_type(grid, sh, complex_, value, in_qstat, in_qhost):
    grid.add_complex(f"thing th {complex_} 0")
    grid.offer("node1", f"thing={value}")
    assert (offers(sh.out("qstat -F th")), offers(sh.out("qhost -F th"))) == ([in_qstat], [in_qhost])


def test_the_scarcest_level_is_shown(grid, sh):
    grid.add_complex("licence lic INT <= YES YES 0 0")
    for host, count in (("global", 5), ("node1", 2), ("node2", 9)):
        grid.offer(host, f"licence={count}")
    assert re.findall(r"\t(.*)", sh.out("qstat -F lic")) == ["hc:licence=2", "gc:licence=5", "gc:licence=5"]


def test_a_choice_by_resource_ignores_what_is_in_use(grid, sh):
    grid.add_complex("licence lic INT <= YES YES 0 0")
    grid.offer("node1", "licence=2")
    grid.start("-l lic=2")
    assert sh.out("qselect -l lic=2") == "all.q@node1\n"
    assert sh.run("qselect -l lic=3").returncode == 1


def test_instances_are_chosen_by_who_may_use_them(site, sh):
    site.userset("team", "user2")
    site.queue("team.q", user_lists="team,[node3=NONE]")
    assert sh.out("qselect -q team.q -U user1") == "team.q@node3\n"
    assert len(sh.out("qselect -q team.q -U user2").split()) == 3


def test_qhost_chooses_hosts_by_name_or_resource(sh):
    assert hosts(sh.out("qhost -h node3,node1")) == ["global", "node1", "node3"]
    assert hosts(sh.out("qhost -l h=node2")) == ["node2"]


def test_qhost_leaves_out_the_topology_on_request(sh):
    assert sh.out("qhost -ncb").splitlines()[:3] == [
        "HOSTNAME                ARCH         NCPU  LOAD  MEMTOT  MEMUSE  SWAPTO  SWAPUS",
        "-" * 79,
        "global                  -               -     -       -       -       -       -",
    ]


def test_qhost_lists_loads_in_grid_engines_order(sh):
    assert re.findall(r"^   hl:(\w+)=", sh.out("qhost -F -h node1"), re.M)[:16] == """
        load_avg load_short load_medium load_long arch num_proc mem_free swap_free virtual_free mem_total swap_total
        virtual_total mem_used swap_used virtual_used cpu""".split()


def test_qhost_has_one_header_for_jobs_and_an_element_for_each_slot(grid, sh):
    grid.start("-pe mpi 6")
    assert sh.out("qhost -j").count("job-ID") == 1
    roles = ElementTree.fromstring(sh.out("qhost -xml -j")).findall("host/job/jobvalue[@name='pe_master']")
    assert sorted(role.text for role in roles) == ["MASTER"] + ["SLAVE"] * 6


def test_qhosts_xml_can_be_read_line_by_line(sh):
    assert sh.out("qhost -xml").splitlines()[2:4] == [
        " <host name='global'>", "   <hostvalue name='arch_string'>-</hostvalue>",
    ]


def test_qquota_prints_nothing_while_nothing_is_used(site, sh):
    site.quota("users {*} to slots=5")
    assert sh.out("qquota") == ""


def test_qquota_shows_what_a_user_holds(grid, site, sh):
    site.quota("name each users {*} hosts {*} to slots=10")
    grid.start("-pe smp 2 -q all.q@node2")
    assert sh.out("qquota").splitlines() == [
        "resource quota rule limit                filter",
        "-" * 80,
        "rules/each         slots=2/10           users user1 hosts node2",
    ]
    chosen = ["-u user2", "-u '*'", "-h node1", "-h @allhosts", "-l h_rt", "-l slots"]
    assert [bool(sh.out(f"qquota {options}")) for options in chosen] == [False, True] * 3


def test_qquota_shows_a_fixed_limit_to_those_whom_it_binds(site, sh):
    site.userset("team", "user1,user2")
    site.quota("users @team,!user2 pes smp to h_rt=3600")
    assert sh.out("qquota").splitlines()[2] == "rules/1            h_rt=3600            users @team,!user2 pes smp"
    assert [sh.out(f"qquota {options}") for options in ("-u user2", "-u user3", "-pe mpi")] == [""] * 3


def test_qquota_as_xml(grid, site, sh):
    site.quota("users user1,!user2 queues {*} to slots=10")
    grid.start()
    (rule,) = ElementTree.fromstring(sh.out("qquota -xml"))
    assert (rule.tag, rule.get("name")) == (QQUOTA + "qquota_rule", "rules/1")
    assert [(child.tag.replace(QQUOTA, ""), child.text) for child in rule] == [
        ("users", "user1"), ("xusers", "user2"), ("queues", "all.q"), ("limit", None),
    ]
    assert rule[-1].attrib == {"resource": "slots", "limit": "10", "value": "1"}


@pytest.mark.differs("qquota does not cut a long limit short.")
def test_qquota_keeps_a_limits_unit(grid, site, sh):
    site.quota("to h_vmem=100G")
    grid.start("-l h_vmem=1G")
    assert sh.out("qquota").splitlines()[2].split() == ["rules/1", "h_vmem=1.000G/100.000G", "-"]


@pytest.mark.parametrize("daemon", [f"{QMASTER} qmaster 1", "node1 6445 execd 1"], ids=["qmaster", "execd"])
def test_qping_describes_a_daemon(sh, daemon):
    fields = dict(re.findall(r"^([^:\d]+): +(.*)", sh.out(f"qping -info {daemon}"), re.M))
    assert list(fields) == [
        "SIRM version", "SIRM message id", "start time", "run time [s]", "messages in read buffer",
        "messages in write buffer", "no. of connected clients", "status", "info", "Monitor",
    ]
    assert fields["status"] == "0" and fields["run time [s]"].isdigit()


def test_qping_prints_a_line_at_each_ping(sh):
    pinger = sh.start(f"exec qping {QMASTER} qmaster 1")
    line = pinger.stdout.readline()
    pinger.kill()
    pinger.communicate()
    assert re.fullmatch(r"[\d/]{10} [\d:]{8} endpoint \S+/qmaster/1 at port \d+ is up for \d+ seconds\n", line)


def test_qping_fails_where_no_daemon_listens(sh):
    done = sh.run("qping -info localhost 1 qmaster 1")
    assert done.returncode == 1 and "Connection refused" in done.stderr


@pytest.mark.parametrize("command", ["qacct", "qconf", "qhost", "qping", "qquota", "qselect", "qstat"])
def test_help_starts_with_the_version(sh, command):
    assert sh.run(f"{command} -help").stdout.startswith(f"SGE 8.1.9\nusage: {command} ")
