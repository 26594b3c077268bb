"""/metrics and sdiag, which show the same counters."""

import os
import re
from pathlib import Path

import pytest
from web import Web

PROMTOOL = Path(os.environ.get("ROTA_CLIENTS", "/var/cache/rota-clients")) / "debian/usr/bin/promtool"


@pytest.fixture(scope="module")
def web():
    with Web() as served:
        yield served


def scrape(web):
    text = web.anyone.call("GET", "/metrics").text
    return text, {name: float(value) for name, value in re.findall(r"^rota_(\S+) (\S+)$", text, re.M)}


def test_the_metrics_count_what_happened_and_sdiag_agrees(web, cluster, sh, admin):
    cluster.apply('<class name="metered" default="true"/>')
    admin.out("sdiag --reset")
    cluster.await_end(cluster.sbatch(sh, "-a 1-3", "exit $((SLURM_ARRAY_TASK_ID == 3))"))
    sh.out(f"scancel {cluster.sbatch(sh, '-H', 'true')}")
    cluster.await_lines(sh, cluster.sbatch(sh, "-w node1 -c 4", cluster.gated()))
    cluster.sbatch(sh, "-w node1 -a 1-2 -J $'\"}\\xff'", "true")
    cluster.sbatch(sh, "-H", "true")
    assert sh.run("sbatch -p nowhere --wrap true").returncode == 1

    text, metrics = scrape(web)
    assert admin.out(f"{PROMTOOL} check metrics 2>&1", stdin=text) == ""
    wanted = {
        "jobs": 3, "running_tasks": 1, "jobs_submitted_total": 5, "tasks_started_total": 4, "slots": 12,
        'tasks_ended_total{result="succeeded"}': 2, 'tasks_ended_total{result="failed"}': 1,
        'tasks_ended_total{result="cancelled"}': 1, 'class_slots_used{class="metered"}': 4,
        'waiting_tasks{class="metered",state="ready"}': 2, 'waiting_tasks{class="metered",state="blocked"}': 1,
        'wait_seconds_count{class="metered"}': 4, 'wait_seconds_bucket{le="+Inf",class="metered"}': 4,
        'queue_slots{queue="all.q"}': 12, 'queue_slots_used{queue="all.q"}': 4,
        'queue_waiting_tasks{queue="all.q"}': 2, 'hosts{state="idle"}': 2, 'hosts{state="full"}': 1,
        'rpc_calls_total{procedure="submit"}': 6, 'rpc_refusals_total{procedure="submit"}': 1,
    }
    assert {name: metrics[name] for name in wanted} == wanted
    assert metrics["scheduler_pass_seconds_count"] > 0 and metrics["commit_seconds_count"] >= 5

    report = sh.out("sdiag")
    shown = {label: int(count) for label, count in re.findall(r"^\t?([A-Z][a-z ]+): +(\d+)$", report, re.M)}
    jobs = dict(submitted=5, started=4, completed=2, canceled=1, failed=1, pending=3, running=1)
    assert {word: shown[f"Jobs {word}"] for word in jobs} == jobs
    later = scrape(web)[1]
    for label, name in [("Total cycles", "scheduler_pass_seconds_count"), ("Total commits", "commit_seconds_count")]:
        assert metrics[name] <= shown[label] <= later[name]
    assert re.search(r"\tSUBMIT +\( *\d+\) count:6 ", report) and re.search(r"\tuser1 +\(", report)
    assert f"({later['counters_start_time_seconds']:.0f})" in report.splitlines()[2]


def test_only_an_operator_resets_the_counters(web, sh, admin):
    sh.out("scancel $(sbatch --parsable -H --wrap true)")
    assert sh.run("sdiag -r").returncode == 1 and scrape(web)[1]["jobs_submitted_total"] > 0
    assert admin.out("sdiag -r") == "Reset scheduling statistics\n" and scrape(web)[1]["jobs_submitted_total"] == 0


@pytest.mark.parametrize("kind", ["class", "queue", "hostgroup"])
def test_no_name_that_would_break_a_label_gets_into_the_configuration(admin, kind):
    for name in ("a&quot;b", "a\\b", "a&#10;b"):
        done = admin.run("rota config check -", stdin=f'<cluster><{kind} name="{name}" /></cluster>')
        assert done.returncode == 1 and "name" in done.stderr
