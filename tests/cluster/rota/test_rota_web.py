"""The routes of `rota web`. web.py checks each answer here against /openapi.json."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from web import Caller, Web, token_of

SOURCES = Path(__file__).parents[3] / "clients/web"
JOBS, SLURM = "/api/v1/jobs", "/slurm/v0.0.44"
HELD = {"command": ["true"], "hold": True}
HOSTILE = "<b>\"'\\\n\nevent: gap\ndata: \x1b[2J\u2028é"


@pytest.fixture(scope="module")
def web():
    with Web() as served:
        yield served


@pytest.fixture
def user(web, sh, admin):
    """user1, as whom `sh` runs too."""
    caller = web.caller(token_of(sh))
    yield caller
    admin.run("qdel -u '*'")
    admin.until(lambda: not caller.get(JOBS)["jobs"], "an empty queue")


@pytest.fixture
def root(web, admin):
    return web.caller(token_of(admin))


def submit(user, **fields):
    return user.ok("POST", JOBS, fields)["id"]


def run(user, target, body, headers=None):
    """Submits, and returns the job once it has finished."""
    with user.events() as events:
        receipt = user.ok("POST", target, body, headers)
        job = receipt.get("id") or receipt["job_id"]
        events.through(type="finished", job=job)
    return user.get(f"{JOBS}/{job}")


def start(user, **fields):
    with user.events() as events:
        job = submit(user, **{"command": ["sleep", "600"], "output": "/dev/null", **fields})
        events.through(type="started", job=job)
    return job


def refusal(answer):
    return answer.status, answer.json["error"]["message"]


def pages(user, target, key):
    found = [user.get(target)]
    while found[-1]["next"]:
        found.append(user.get(f"{target}&cursor={found[-1]['next']}"))
    return [page[key] for page in found]


# ---- The description ----


def test_the_description_has_the_routes_and_arguments_of_the_server(web):
    table = (SOURCES / "routes.c").read_text()
    rows = re.findall(r'\{"([A-Z]+)", (SLURM_API )?"(/[^"]*)", \w+(?:,\s+"([^"]*)")?\}', table)
    served = {(method, SLURM * bool(slurm) + path): set(names.split()) for method, slurm, path, names in rows}
    described = {
        key: {each["name"] for each in map(web.description.follow, operation.get("parameters", []))
              if each["in"] == "query"}
        for key, operation in web.description.operations.items()
    }
    assert described == served


@pytest.mark.parametrize("schema, source, more", [
    ("NewJob", "api/submit.c", set()), ("SlurmJob", "slurm/job_desc.c", {"minimum_nodes", "maximum_nodes"})])
def test_the_description_has_the_fields_of_the_server(web, schema, source, more):
    schemas = web.description.document["components"]["schemas"]
    jsonschema.Draft202012Validator.check_schema(schemas[schema])
    taken = set(re.findall(r'^    \{"(\w+)", ', (SOURCES / source).read_text(), re.M))
    assert set(schemas[schema]["properties"]) == taken | more


# ---- Submitting ----


@pytest.mark.parametrize("dialect, directives", [
    ("gridengine", "#$ -N mine -o out -j y -l h_rt=600 -S $HOME/web-shell"),
    ("slurm", "#SBATCH -J mine -o out -t 10"),
])
@pytest.mark.parametrize("mark, ending", [("", "\n"), ("\ufeff", "\r\n")])
def test_a_script_runs_as_the_owner_of_the_token(user, sh, dialect, directives, mark, ending):
    sh.out("ln -sf /bin/sh ~/web-shell")
    script = mark + ending.join(["#!/bin/sh", directives, 'echo "$(id -un) $PWD $HOME"', "exit 3", ""])
    job = run(user, f"{JOBS}?directory={sh.cwd.name}", script)
    assert sh.read("out") == f"user1 {sh.cwd} {sh.home}\n"
    wanted = dict(name="mine", user="user1", dialect=dialect, time_limit_s=600, state="failed", exit_status=3)
    assert wanted.items() <= job.items()
    assert [each["usage"] is not None for each in job["runs"]] == [True]


def test_curl_submits_a_script_and_is_told_when_it_has_mangled_one(web, user, sh):
    sh.write("job.sh", "#!/bin/sh\n#SBATCH --hold\ntrue\n")
    curl = f"curl -s --noproxy '*' --oauth2-bearer $(rota token) '{web.url}{JOBS}?name=curled'"
    job = json.loads(sh.out(f"{curl} --data-binary @job.sh"))["id"]
    assert sh.out(f"squeue -h -j {job} -o '%j %u %r'") == "curled user1 JobHeldUser\n"
    assert "--data-binary" in sh.out(f"{curl} -d @job.sh")
    assert "Content-Type: application/json" in sh.out(f"{curl} -d '{json.dumps(HELD)}'")


def test_a_command_gets_its_words_and_variables_as_they_are_and_none_of_the_servers(user, sh):
    words = ["sh", "-c", 'printf "%s|" "$1" "$GIVEN" "${ISOLATE_READY:-}"', "-", "$HOME; *"]
    job = run(user, JOBS, dict(command=words, environment={"GIVEN": HOSTILE}, directory=str(sh.cwd), output="out",
                               slots=2, memory="64M", time_limit_s=90, comment="why not"))
    assert sh.read("out") == f"$HOME; *|{HOSTILE}||"
    wanted = dict(name="sh", state="succeeded", slots=2, memory_bytes=64 << 20, time_limit_s=90, comment="why not")
    assert wanted.items() <= job.items()


def test_options_count_over_directives_and_fields_over_options(user, sh):
    job = run(user, JOBS, dict(script="#$ -N first -o first -j y -S /bin/sh\necho $1 $JOB_NAME\n", arguments=["one"],
                               options=["-N", "second", "-o", "out"], name="third", directory=sh.cwd.name))
    assert (job["dialect"], sh.read("out")) == ("gridengine", "one third\n")


@pytest.mark.parametrize("begin", [4102444800, "2100-01-01T01:00:00+01:00"])
def test_a_begin_time_is_one_moment_in_every_zone(user, sh, begin):
    job = submit(user, command=["true"], begin=begin)
    assert sh.out(f"SLURM_TIME_FORMAT=%s squeue -h -j {job} -O EligibleTime").split() == ["4102444800"]


def test_a_dry_run_submits_nothing(user):
    answer = user.call("POST", JOBS, {"command": ["true"], "dry_run": True})
    assert (answer.status, answer.json["id"], user.get(JOBS)["jobs"]) == (200, None, [])


def test_a_request_that_is_repeated_under_its_key_makes_one_job(web, user, login):
    key, other = {"Idempotency-Key": "once"}, web.caller(token_of(login("user2")))
    first = user.call("POST", JOBS, HELD, key)
    assert (first.status, first.headers["Location"]) == (201, f"{JOBS}/{first.json['id']}")
    assert user.ok("POST", JOBS, HELD, key)["id"] == first.json["id"]
    user.ok("POST", JOBS, {**HELD, "name": "another"}, key)
    other.ok("POST", JOBS, HELD, key)
    assert len(user.get(JOBS)["jobs"]) == 3


REFUSED_JOBS = [
    ({}, "give a script"),
    ({"script": "true\n", "command": ["true"]}, "or else a command"),
    ({"script": " \n"}, "the script is empty"),
    ({"command": "true"}, "command must be a list of strings"),
    ({"command": [""]}, "first word is empty"),
    ({**HELD, "dialect": "gridengine", "options": ["-b", "y"]}, "-b works only with qsub"),
    ({**HELD, "dialect": "gridengine", "options": ["-q", ""]}, "-q: the value is empty"),
    ({**HELD, "nodes": 2}, 'the field "nodes" is not taken'),
    ({**HELD, "hold": 1}, "hold must be true or false"),
    ({**HELD, "slots": 1.5}, "slots must be"),
    ({**HELD, "slots": -1}, "slots"),
    ({**HELD, "memory": "lots"}, "memory"),
    ({**HELD, "begin": -1}, "begin"),
    ({**HELD, "time_limit_s": "60"}, "time_limit_s must be"),
    ({**HELD, "environment": {"A=B": "c"}}, "environment must be"),
    ({**HELD, "dialect": "pbs"}, "slurm or gridengine"),
    ({**HELD, "queue": "nowhere"}, "nowhere"),
    ({**HELD, "options": ["stray"]}, '"stray" belongs to no option'),
    ({**HELD, "options": ["--bb=x"]}, "--bb"),
    ({**HELD, "options": ["--wait"]}, "--wait works only with sbatch"),
    ({**HELD, "options": ["--get-user-env"]}, "--get-user-env works only with sbatch"),
    ({**HELD, "comment": "x" * 140000}, "the limit of 4096 bytes"),
    ("#$ -sync y\ntrue\n", "-sync works only with qsub"),
    ("#$ -jsv /bin/true\ntrue\n", "-jsv works only with qsub"),
    ("#!/bin/sh\n" + "#" * (4 << 20), "the limit of 4 MiB"),
    (b"#!/bin/sh\n\0\n", "NUL"),
    (b"", "the script is empty"),
]


def test_a_bad_job_is_refused_by_name(user):
    for body, words in REFUSED_JOBS:
        status, message = refusal(user.call("POST", JOBS, body))
        assert status == 400 and words in message, (str(body)[:80], message)
    assert user.get(JOBS)["jobs"] == []


def test_no_file_of_the_servers_is_read(user, sh):
    path = sh.write("options", "-N leaked\n")
    for body in (f"#$ -@ {path}\ntrue\n", {**HELD, "options": [f"--export-file={path}"]},
                 {**HELD, "options": ["--export-file=0"]}, {**HELD, "options": [f"--nodelist={path}"]},
                 {**HELD, "options": [f"--nodefile={path}"]}):
        status, message = refusal(user.call("POST", JOBS, body))
        assert status == 400 and "no file of the server's is read" in message, body


def test_a_bad_request_is_refused_by_name(user):
    as_json = {"Content-Type": "application/json; charset=utf-8"}
    for body, words in [(b'{"name": ', "line 1, column 9"), (b"[]", "must be a JSON object"),
                        (b'{"name": 1, "name": 2}', "duplicate"), (b'{"name": "\xff"}', "0xff"),
                        (b'{"name": "\\u0000"}', "u0000"), (b"[" * 100000, "depth")]:
        status, message = refusal(user.call("POST", JOBS, body, as_json))
        assert status == 400 and words in message
    for method, target, wanted, words in [
        ("GET", "/api/v1/nothing%FF", 404, "/openapi.json lists the routes"),
        ("PUT", JOBS, 405, "takes only GET, POST"),
        ("GET", f"{JOBS}?owner=me", 400, 'no argument "owner"'),
        ("GET", f"{JOBS}?user=a&user=b", 400, "user is given twice"),
        ("GET", f"{JOBS}?limit=10001", 400, "from 1 to 10000"),
        ("GET", f"{JOBS}?name=(a", 400, "bracket is not closed"),
        ("GET", f"{JOBS}?name={'a' * 4097}", 400, "limit of 4096 bytes"),
        ("GET", f"{JOBS}?state=done", 400, "/api/v1/history"),
        ("GET", f"{JOBS}/4000000000", 404, "no job"),
        ("GET", f"{JOBS}/4000000000/why", 404, "4000000000"),
        ("DELETE", f"{JOBS}/4000000000", 404, "not in the queue"),
        ("DELETE", f"{JOBS}/all", 404, 'no job "all"'),
        ("DELETE", f"{JOBS}/1%00x", 404, 'no job "1%00x"'),
        ("DELETE", f"{JOBS}/1?tasks=", 400, "no tasks given"),
        ("GET", "/api/v1/history?since=yesterday", 400, "since takes"),
        ("GET", "/api/v1/history?cursor=x", 400, "cursor takes"),
        ("GET", "/api/v1/events?job=x", 400, "no job's id"),
        ("GET", "/api/v1/hosts/node99", 404, "node99"),
        ("GET", "/api/v1/usage?step_s=90", 400, "whole minutes"),
        ("GET", "/api/v1/usage?step_s=86400&steps=36", 400, "35 days"),
    ]:
        status, message = refusal(user.call(method, target))
        assert status == wanted and words in message, (target, message)


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_body_over_the_limit_is_refused_by_name(user, in_chunks):
    body = b"#" * (8 << 20) + b"\n"
    answer = user.call("POST", JOBS, iter([body]) if in_chunks else body)
    assert refusal(answer) == (413, "the body is larger than the limit of 8 MiB")


def test_a_client_that_asks_first_need_not_send_a_body_that_is_refused(user):
    assert user.call("POST", JOBS, None, {"Expect": "100-continue", "Content-Length": str(9 << 20)}).status == 413


def test_hostile_text_and_stray_bytes_stay_text(user, sh):
    with user.events() as events:
        job = submit(user, **HELD, comment=HOSTILE)
        stray = int(sh.out(r"sbatch --parsable -H -J $'a\xff\"b' --comment $'\xc3(' --wrap true"))
        assert "gap" not in [event["type"] for event in events.through(job=stray)]
    assert [(each["name"], each["comment"]) for each in user.get(JOBS)["jobs"]] == [
        ("true", HOSTILE), ('a\ufffd"b', "\ufffd(")]
    assert [each["comment"] for each in user.get(f"{SLURM}/jobs")["jobs"] if each["job_id"] in (job, stray)] == [
        HOSTILE, "\ufffd("]
    assert str(stray) in user.get(f"{JOBS}/{stray}/why")["text"]
    headers = user.call("GET", f"{JOBS}/{job}").headers
    assert headers["X-Content-Type-Options"] == "nosniff" and "Access-Control-Allow-Origin" not in headers


# ---- Listing and steering ----


def test_jobs_and_their_history_come_in_pages(web, user, login):
    other = web.caller(token_of(login("user2")))
    ids = [submit(other if n == 2 else user, **HELD, name=f"page{n}") for n in range(5)]
    assert [[job["id"] for job in page] for page in pages(user, f"{JOBS}?limit=2", "jobs")] == [
        ids[:2], ids[2:4], ids[4:]]
    for query, wanted in [("user=user2", ids[2:3]), ("name=page[01]", ids[:2]), ("state=running", []),
                          ("state=held,error&user=user1,user2", ids)]:
        assert [job["id"] for job in user.get(f"{JOBS}?{query}")["jobs"]] == wanted

    order = [ids[3], ids[0], ids[1]]
    for job in order:
        assert user.ok("DELETE", f"{JOBS}/{job}") == {"id": job, "tasks": 1}
    since = user.get(f"{JOBS}/{order[0]}")["ended"]
    for query in (f"since={since}", "job=" + ",".join(map(str, ids))):
        found = pages(user, f"/api/v1/history?limit=2&{query}", "runs")
        assert [len(page) for page in found] == [2, 1]
        assert sorted((each["job"], each["state"]) for page in found for each in page) == [
            (job, "cancelled") for job in sorted(order)]
    assert user.get(f"/api/v1/history?since={since}&user=user2")["runs"] == []


def test_jobs_are_chosen_by_state(user):
    held = submit(user, **HELD)
    waiting = submit(user, command=["true"], begin="now+1hour")
    running = start(user)
    for states, wanted in [("held", [held]), ("waiting", [waiting]), ("running", [running]), ("error,suspended", []),
                           ("running,held", [held, running])]:
        assert [job["id"] for job in user.get(f"{JOBS}?state={states}")["jobs"]] == wanted


def test_a_job_is_changed_held_and_released(user, sh):
    job = submit(user, command=["true"], begin="now+1hour", output="/dev/null")
    path = f"{JOBS}/{job}"
    user.ok("PATCH", path, {"name": "renamed", "time_limit_s": 300})
    user.ok("PATCH", path, {"dialect": "gridengine", "options": ["-l", "h_rt=400"]})
    user.ok("POST", f"{path}/hold")
    assert dict(name="renamed", time_limit_s=400, state="held", held=True).items() <= user.get(path).items()
    assert user.get(f"{path}/why")["text"].splitlines()[1:] == sh.out(f"rota why {job}").splitlines()[1:] != []
    for body, words in [({}, "names no change"), ({"script": "true"}, '"script" is not taken'),
                        ({"queue": "nowhere"}, "nowhere")]:
        status, message = refusal(user.call("PATCH", path, body))
        assert status == 400 and words in message
    with user.events(f"job={job}") as events:
        user.ok("PATCH", path, {"begin": "now"})
        user.ok("POST", f"{path}/release")
        events.through(type="ended", state="succeeded")
    assert user.call("PATCH", path, {"name": "late"}).status == 404


def test_an_admins_hold_takes_an_admin_to_release(user, root, admin):
    job = submit(user, command=["true"], begin="now+1hour")
    admin.out(f"qhold -h s {job}")
    assert user.call("POST", f"{JOBS}/{job}/release").status == 403
    root.ok("POST", f"{JOBS}/{job}/release")
    assert user.get(f"{JOBS}/{job}")["held"] is False


def test_an_array_shows_its_progress_and_is_steered_by_task(user):
    job = start(user, array="1-5%1", options=["--requeue"])
    path = f"{JOBS}/{job}"
    assert user.ok("DELETE", f"{path}?tasks=4-5")["tasks"] == 2
    shown = user.get(path)
    assert (shown["state"], shown["array"]) == ("running", dict(total=5, waiting=2, running=1, succeeded=0, failed=2))
    assert [(each["tasks"], each["state"]) for each in shown["runs"]] == [("1", "running"), ("4-5", "cancelled")]
    assert user.call("POST", f"{path}/requeue?tasks=9").status == 404
    with user.events(f"job={job}") as events:
        user.ok("POST", f"{path}/requeue?tasks=1")
        events.through(type="ended", task=1, state="requeued")
        user.ok("DELETE", path)
        events.through(type="finished")
    shown = user.get(path)
    assert (shown["state"], shown["array"]["failed"]) == ("cancelled", 5)


def test_one_users_token_is_refused_on_anothers_job(web, user, login):
    job, other = start(user), web.caller(token_of(login("user2")))
    for method, target, body in [
        ("DELETE", f"{JOBS}/{job}", None), ("PATCH", f"{JOBS}/{job}", {"name": "mine"}),
        *(("POST", f"{JOBS}/{job}/{action}", None) for action in ("hold", "release", "requeue")),
        ("DELETE", f"{SLURM}/job/{job}?signal=TERM", None), ("POST", f"{SLURM}/job/{job}", {"name": "mine"}),
    ]:
        assert other.call(method, target, body).status == 403, (method, target)
    seen = other.get(f"{JOBS}/{job}")
    assert (seen["name"], seen["state"], seen["held"], seen["runs"][0]["usage"]) == ("sleep", "running", False, None)


# ---- Events ----


def test_events_tell_a_jobs_life_and_go_on_after_the_last_that_was_seen(web, user, login):
    other = web.caller(token_of(login("user2")))
    with user.events("user=user1") as events:
        submit(other, **HELD)
        job = submit(user, command=["sh", "-c", "exit 7"], output="/dev/null")
        life = [event for event in events.through(type="finished") if event["job"]]
    assert [(event["type"], event["job"]) for event in life] == [
        (kind, job) for kind in ("submitted", "started", "ended", "finished")]
    assert dict(state="failed", cause="exited", exit_status=7, host=life[1]["host"]).items() <= life[2].items()
    with user.events(f"job={job}", after=life[1]["id"]) as events:
        assert events.through(type="finished") == life[2:]
    with user.events(after="1") as events:
        assert len(events.through(type="gap")) == 1
    assert user.call("GET", "/api/v1/events", None, {"Last-Event-ID": "x"}).status == 400


def test_the_last_32768_events_are_kept_and_a_longer_pause_is_a_gap(user, sh):
    with user.events() as events:
        sh.out("for _ in {1..256}; do sbatch -b now+1hour --wrap true; done")
        first = next(iter(events))
    flood = "for _ in {1..%d}; do qhold -u user1; qrls -u user1; done"  # 512 events a round
    for rounds, wanted in (63, "submitted"), (1, "gap"):
        sh.out(flood % rounds)
        with user.events(after=first["id"]) as events:
            assert next(iter(events))["type"] == wanted


def test_a_token_and_a_stream_outlive_the_qmaster(user, admin):
    with user.events() as events:
        admin.out("rota daemon stop qmaster && rota daemon start qmaster")
        events.through(type="gap")
        events.through(type="submitted", job=submit(user, **HELD))
    admin.until(lambda: user.get("/api/v1/cluster")["hosts"]["idle"] == 3, "the hosts")


# ---- The cluster ----


def test_hosts_are_drained_and_resumed_by_operators_only(user, root):
    path = "/api/v1/hosts/node2"
    assert user.call("POST", f"{path}/drain", {"reason": "mine"}).status == 403
    assert refusal(root.call("POST", f"{path}/drain")) == (400, "give a reason, which users see")
    assert root.call("POST", "/api/v1/hosts/node99/drain", {"reason": "gone"}).status == 404
    with user.events() as events:
        assert root.ok("POST", f"{path}/drain", {"reason": HOSTILE})["state"] == "drained"
        events.through(type="host", host="node2")
    try:
        assert user.get(path)["reason"] == HOSTILE
        assert [host["state"] for host in user.get("/api/v1/hosts")["hosts"]] == ["idle", "drained", "idle"]
        assert user.call("POST", f"{path}/resume").status == 403
    finally:
        assert root.ok("POST", f"{path}/resume")["state"] == "idle"
    assert user.get("/api/v1/hosts?max_age=60")["hosts"][1]["state"] == "drained"


def test_the_figures_show_who_uses_what(web, cluster, user, root, login):
    cluster.apply("""
        <userset name="web-lab" members="user3"/>
        <hostgroup name="web-owned" hosts="node1" owner="web-lab"/>
        <class name="web-class"/>
        <project name="web-project" shares="10"><member name="user1"/></project>
        <host name="cloud1" slots="1" memory="1G"/>
        <hostgroup name="web-cloud" dynamic="cloud1" resume-program="/bin/false" suspend-program="/bin/true"/>""")
    start(user, slots=3, account="web-project", options=["-w", "node1"], **{"class": "web-class"})
    submit(user, **HELD, **{"class": "web-class"})

    def named(rows, name, key="name"):
        return next(row for row in rows if row[key] == name)

    figures = user.get("/api/v1/cluster")
    assert (figures["jobs"], figures["running_tasks"], figures["slots"]) == (2, 1, 12)
    assert dict(slots_used=3, ready_tasks=0, blocked_tasks=1).items() <= named(figures["classes"], "web-class").items()
    assert named(figures["dynamic_groups"], "web-cloud")["off"] == 1
    host = named(user.get("/api/v1/hosts")["hosts"], "node1")
    assert (host["state"], host["slots_used"], host["owners"]) == ("mixed", 3, ["web-lab"])
    assert dict(slots=12, slots_used=3).items() <= named(user.get("/api/v1/queues")["queues"], "all.q").items()
    assert named(user.get("/api/v1/accounts")["accounts"], "web-project", "account")["running_tasks"] == 1
    owner = named(user.get("/api/v1/owners?hours=1")["owners"], "web-lab")
    assert (owner["hosts"], owner["slots"], owner["now"]) == (1, 4, dict(used=0, lent=3, borrowed=0))
    means = named(user.get("/api/v1/usage?step_s=60&steps=5")["classes"], "web-class")["slots"]
    assert len(means) == 5 and 0 < max(means) <= 3
    assert dict(user="user1", operator=False).items() <= user.get("/api/v1/me").items()

    clear = "/api/v1/host-groups/web-cloud/clear"
    assert user.call("POST", clear).status == 403
    assert named(root.ok("POST", clear)["dynamic_groups"], "web-cloud")["protected_since"] is None
    assert root.call("POST", "/api/v1/host-groups/nowhere/clear").status == 404


# ---- slurmrestd's routes ----


def number(value):
    return {"set": True, "infinite": False, "number": value}


def test_slurms_job_description_runs(web, user, sh):
    token = sh.out("scontrol token").strip().removeprefix("SLURM_JWT=")
    slurm = Caller(web, {"X-SLURM-USER-NAME": "user1", "X-SLURM-USER-TOKEN": token})
    assert slurm.get(f"{SLURM}/ping/")["pings"][0]["pinged"] == "UP"
    job = run(slurm, f"{SLURM}/job/submit", {"job": dict(
        script='#!/bin/sh\necho "$(id -un) $1 $GIVEN $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE"\nexit 2', name="rest",
        argv=["script", "one"], environment=["PATH=/usr/bin:/bin", "GIVEN=two"], cpus_per_task=2, minimum_nodes=1,
        current_working_directory=str(sh.cwd), standard_output="out", memory_per_node=number(64), open_mode=["APPEND"],
        time_limit=number(5), begin_time=number(0), shared=["oversubscribe"], mail_type=["TIME=90%"],
        mail_user="", wckey=None, deadline={"set": False}, burst_buffer="", contiguous=False)})
    assert sh.read("out") == "user1 one two 2 64\n"
    [shown] = slurm.get(f"{SLURM}/job/{job['id']}")["jobs"]
    assert dict(name="rest", job_state=["FAILED"], user_name="user1", time_limit=number(5)).items() <= shown.items()
    assert shown["exit_code"]["return_code"] == number(2)


def test_slurms_routes_change_hold_signal_and_cancel(user):
    job = user.ok("POST", f"{SLURM}/job/submit", {"script": "#!/bin/sh\nexec sleep 600\n", "job": dict(
        hold=True, array="1-2", standard_output="/dev/null")})["job_id"]
    path = f"{SLURM}/job/{job}"
    with user.events(f"job={job}") as events:
        user.ok("DELETE", f"{path}_2")
        user.ok("POST", path, {"name": "changed", "hold": False})
        events.through(type="started", task=1)
        [shown] = user.get(f"{path}_1")["jobs"]
        assert (shown["name"], shown["job_state"], shown["array_task_id"]) == ("changed", ["RUNNING"], number(1))
        user.ok("DELETE", f"{path}?signal=USR1")
        assert events.through(type="ended", task=1)[-1]["signal"] == 10


def test_slurms_routes_refuse_in_slurms_shape(user):
    script = {"script": "#!/bin/sh\n"}
    for method, target, body, status, words in [
        ("POST", "job/submit", {"job": {**script, "burst_buffer": "x"}}, 400, '"burst_buffer" is not taken'),
        ("POST", "job/submit", {"job": {**script, "shared": ["topo"]}}, 400, "shared takes"),
        ("POST", "job/submit", {"job": {**script, "tres_per_job": "cpu=2"}}, 400, "tres_per_job takes only"),
        ("POST", "job/submit", {"job": {**script, "tres_per_node": "gres/gpu:2"}}, 400, "gpu"),
        ("POST", "job/submit", {"job": {**script, "partition": "nowhere"}}, 400, "Invalid partition name"),
        ("POST", "job/submit", {"jobs": [script, script]}, 400, "no heterogeneous jobs"),
        ("GET", "job/4000000000", None, 404, "Invalid job id specified"),
        ("GET", "node/node99", None, 404, "node99"),
        ("GET", "partition/nowhere", None, 404, "nowhere"),
        ("GET", "../v0.0.40/ping", None, 404, "v0.0.44 only"),
        ("POST", "node/node1", {"state": ["DRAIN"], "reason": "mine"}, 403, "user1"),
    ]:
        answer = user.call(method, f"{SLURM}/{target}", body)
        assert answer.status == status and words in str(list(answer.json["errors"][0].values())), answer.text
    assert user.call("GET", f"{SLURM}/ping", None, {"X-SLURM-USER-NAME": "root"}).status == 401


def test_slurms_routes_show_nodes_and_partitions(user, root):
    root.ok("POST", f"{SLURM}/node/node3", {"state": ["DRAIN"], "reason": "dust"})
    try:
        [node] = user.get(f"{SLURM}/node/node3")["nodes"]
        assert dict(state=["IDLE", "DRAIN"], reason="dust", cpus=4, partitions=["all.q"]).items() <= node.items()
    finally:
        root.ok("POST", f"{SLURM}/node/node3", {"state": ["RESUME"]})
    assert [node["state"] for node in user.get(f"{SLURM}/nodes?flags=ALL")["nodes"]] == [["IDLE"]] * 3
    [partition] = user.get(f"{SLURM}/partitions")["partitions"]
    assert (partition["nodes"], partition["cpus"]) == ({"configured": "node[1-3]", "total": 3}, {"total": 12})
    assert user.get(f"{SLURM}/partition/all.q")["partitions"] == [partition]


# ---- All of them ----


def test_nothing_of_the_clusters_but_its_metrics_is_served_without_a_token(web):
    for method, path in web.description.operations:
        answer = web.anyone.call(method, re.sub(r"\{\w+\}", "1", path))
        assert answer.status == (200 if path == "/metrics" else 401), path


def test_every_described_operation_has_succeeded_above(web, request):
    chosen = {item.originalname for item in request.session.items if item.module is request.module}
    if chosen != {name for name in globals() if name.startswith("test_")}:
        pytest.skip("it takes the whole file")
    assert web.description.met == set(web.description.operations)
