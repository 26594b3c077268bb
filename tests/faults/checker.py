"""Compares what commands were told, what jobs did, and what the history says. It knows Rota only by its manual.

usage: checker.py FOLDER     judges again the evidence that a run has left
"""

import bisect
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import evidence
from evidence import Evidence, Fault, Finding, Line, Order, Record, Run, Submit

RESULTS = ("COMPLETED", "FAILED")
NEVER_STARTED, LOST = 1, 19  # the accounting file's `failed`
IN_DOUBT = "it may have taken the request"
CLEAR_REFUSAL = re.compile(r"can't use the qmaster at \S+: \w|the qmaster's disk is full")
JOB_IS_GONE = re.compile(r"does not exist|do not exist|Invalid job id|already (complet|finish|in deletion)")
# A qmaster that can't open its spool when it starts exits, and its unit starts it again.
SPOOL_FAULTS = ("full-spool", "failed-flush", "failing-flushes")
# How long after a run's last sign of life a fault may still cost its result: its own length, or an outage.
UNREPORTED_S = 90


@dataclass
class Task:
    submit: Submit
    number: int
    orders: list[Order]
    runs: list[Run] = field(default_factory=list)  # in the order of their starts
    records: list[Record] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    awaited: list["Task"] = field(default_factory=list)

    def __str__(self) -> str:
        runs = [f"{run.host} {run.began:.3f} -> {run.status}" for run in self.runs]
        return (f"j{self.submit.name}.{self.number} (job {self.submit.job}, {' '.join(self.submit.traits)}; "
                f"ran {runs}; history {[(record.state, record.status) for record in self.records]}; "
                f"accounting {[(line.host, line.failed, line.status) for line in self.lines]})")

    def is_(self, trait: str) -> bool:
        return trait in self.submit.traits

    def ordered(self, verb: str) -> list[Order]:
        return [order for order in self.orders if order.verb == verb]

    def in_states(self, *states: str) -> list[Record]:
        return [record for record in self.records if record.state in states]

    def losses(self) -> list[Line]:
        return [line for line in self.lines if line.failed == LOST]

    def runs_without_result(self) -> list[Run]:
        return self.runs[:-1] if self.in_states(*RESULTS) else self.runs


def gather(facts: Evidence) -> list[Task]:
    """The tasks of each submit that was acknowledged, or that has left a trace."""
    orders = defaultdict(list)
    for order in facts.orders:
        orders[order.name].append(order)
    traced = {run.name for run in facts.runs} | {record.name for record in facts.records}
    jobs = {submit.name: {number: Task(submit, number, orders[submit.name])
                          for number in range(submit.tasks > 0, submit.tasks + 1)}
            for submit in facts.submits if submit.job or submit.name in traced}

    def find(item: Run | Record | Line) -> Task:
        stranger = Submit(item.name, "", -1, ["unknown"], 0, 0, 0, 0, 0, 0, "")
        return jobs.setdefault(item.name, {}).setdefault(item.task, Task(stranger, item.task, []))

    for run in sorted(facts.runs, key=lambda run: run.began):
        find(run).runs.append(run)
    for record in facts.records:
        find(record).records.append(record)
    for line in facts.lines:
        find(line).lines.append(line)
    tasks = [task for job in jobs.values() for task in job.values()]
    for task in tasks:
        task.awaited = list(jobs.get(task.submit.after, {}).values())
    return tasks


# ---- Rules for one task. Each gives the ways in which it is broken. ----

def lost(task: Task) -> Iterator[str]:
    ends_with_loss = task.losses() and (not task.is_("rerun") or task.ordered("delete"))
    if not task.in_states(*RESULTS, "CANCELLED") and not ends_with_loss and not task.ordered("delete"):
        yield "it has no end in the history"
    elif not task.records:
        yield "it is not in the history"
    can_never_start = task.is_("after-ok") and not all(other.in_states("COMPLETED") for other in task.awaited)
    if task.in_states("CANCELLED") and not task.ordered("delete") and not can_never_start:
        yield "it was cancelled, and nobody had asked for that"


def doubled(task: Task) -> Iterator[str]:
    if len({record.job for record in task.records}) > 1:
        yield "one submit became several jobs"
    if not task.is_("rerun") and len(task.runs) > 1:
        yield "it is not rerunnable, and ran again"
    if any(run.ended and run.ended > later.began for run, later in zip(task.runs, task.runs[1:])):
        yield "a run began before the last had ended"


def phantom(task: Task) -> Iterator[str]:
    if task.is_("unknown"):
        yield "nobody submitted it"
    elif not task.submit.job and IN_DOUBT not in task.submit.said:
        yield "its submit was refused"


def misrecorded(task: Task) -> Iterator[str]:
    submit, results = task.submit, task.in_states(*RESULTS)
    if any(record.user != submit.user or submit.job not in (0, record.job) for record in task.records):
        yield "the history has it under another user or id"
    if any(run.uid != submit.uid for run in task.runs):
        yield "it ran as another user"
    if len(task.in_states(*RESULTS, "CANCELLED")) > 1:
        yield "it has several ends in the history"
    if len(task.in_states(*RESULTS, "CANCELLED", "NODE_FAIL")) < len(task.records):
        yield "nothing in the load leads to such a state"
    if results and (not task.runs or task.runs[-1].status != results[0].status
                    or (results[0].state == "COMPLETED") != (results[0].status == 0)):
        yield "its result is not that of its last run"
    if results and task.runs and not any((line.host, line.failed, line.status) == (
            task.runs[-1].host, 0, task.runs[-1].status) for line in task.lines):
        yield "the accounting file lacks its result"
    starts = Counter(line.host for line in task.lines if line.failed != NEVER_STARTED)
    if Counter(run.host for run in task.runs) - starts:
        yield "a run has no line in the accounting file"
    if (len(task.lines) != sum(record.was_placed for record in task.records)
            or sum(line.failed in (NEVER_STARTED, LOST) for line in task.lines) != len(task.in_states("NODE_FAIL"))):
        yield "the accounting file and the history differ"
    if any((line.failed, line.status) == (0, 0) for line in task.lines) and all(run.status != 0 for run in task.runs):
        yield "the accounting file has a success that never was"


def early(task: Task) -> Iterator[str]:
    if not task.runs:
        return
    began = task.runs[0].began
    if task.is_("held") and began < min((order.began for order in task.ordered("release")), default=math.inf):
        yield "it ran while it was held"
    if any(began < (other.runs[-1].ended or other.runs[-1].began) for other in task.awaited if other.runs):
        yield "it ran before the job that it depends on had ended"
    if task.is_("after-ok") and not all(other.in_states("COMPLETED") for other in task.awaited):
        yield "it ran although the job that it depends on had not succeeded"


def misinformed(task: Task) -> Iterator[str]:
    submit, results = task.submit, task.in_states(*RESULTS)
    if submit.job and task.is_("blocks") and not CLEAR_REFUSAL.search(submit.said):
        if submit.status != results[0].status if results else submit.status <= 0:
            yield f"its blocking submit exited with {submit.status}, saying {submit.said!r}"
        if task.runs and submit.ended < (task.runs[-1].ended or task.runs[-1].began):
            yield "its blocking submit returned before it had ended"


TASK_RULES: list[Callable[[Task], Iterable[str]]] = [lost, doubled, phantom, misrecorded, early, misinformed]


# ---- Rules for the whole ----

def check_answers(facts: Evidence) -> Iterator[Finding]:
    for job, count in Counter(submit.job for submit in facts.submits if submit.job).items():
        if count > 1:
            yield Finding("lost", f"{count} submits were given the id {job}")
    for submit in facts.submits:
        failed = not submit.job or (submit.status != 0 and "blocks" not in submit.traits)
        if failed and not (submit.status > 0 and CLEAR_REFUSAL.search(submit.said)):
            yield Finding("unclear", f"the submit of j{submit.name} exited with {submit.status}: {submit.said!r}")
    for order in facts.orders:
        if order.status < 0 or (order.status > 0 and not any(
                words.search(order.said) for words in (CLEAR_REFUSAL, JOB_IS_GONE))):
            yield Finding("unclear", f"the {order.verb} of j{order.name} exited with {order.status}: {order.said!r}")


def check_exits(facts: Evidence) -> Iterator[Finding]:
    for end in facts.exits:
        if end.status != 1 or not any(fault.kind in SPOOL_FAULTS and end.machine in fault.machines
                                      and fault.began < end.at < fault.ended + 1 for fault in facts.faults):
            yield Finding("crash", f"{end.daemon} on {end.machine} ended with {end.status}, at {end.at:.3f}")


def check_losses(facts: Evidence, tasks: list[Task]) -> Iterator[Finding]:
    """A run may be lost only to its shepherd's death, its host's, or a lease; and each death has only so many."""
    deaths: dict[str, list[Fault]] = defaultdict(list)
    for fault in sorted(facts.faults, key=lambda fault: fault.began):
        deaths[fault.machines[0]] += [fault] * {"kill-shepherd": 1, "reboot-host": facts.host_slots}.get(fault.kind, 0)
    spans = []
    for task in tasks:
        runs = list(task.runs_without_result())
        for loss in task.losses() if not (facts.lease_s and task.is_("rerun")) else []:
            if run := next((run for run in runs if run.host == loss.host), None):
                runs.remove(run)
                spans.append(((run.ended or run.began) + UNREPORTED_S, run.began, loss.host, task))
            else:
                # It may have been sent to a host that the qmaster did not yet know to be gone.
                spans.append((math.inf, task.submit.began - UNREPORTED_S, loss.host, task))
    for latest, earliest, host, task in sorted(spans, key=lambda span: span[:2]):
        first = bisect.bisect_left(deaths[host], earliest, key=lambda fault: fault.ended)
        if first < len(deaths[host]) and deaths[host][first].began <= latest:
            del deaths[host][first]
        else:
            yield Finding("lost", f"{task}: no fault on {host} accounts for its loss")


def judge(facts: Evidence) -> list[Finding]:
    tasks = gather(facts)
    broken = [Finding(rule.__name__, f"{task}: {way}") for task in tasks for rule in TASK_RULES for way in rule(task)]
    return [*facts.findings, *broken, *check_answers(facts), *check_exits(facts), *check_losses(facts, tasks)]


def count(facts: Evidence) -> dict[str, int]:
    acknowledged = [submit for submit in facts.submits if submit.job]
    return {"faults": len(facts.faults), "kinds of fault": len({fault.kind for fault in facts.faults}),
            "jobs": len(acknowledged), "tasks": sum(submit.tasks or 1 for submit in acknowledged),
            "runs": len(facts.runs), "submits refused": len(facts.submits) - len(acknowledged),
            "runs cut short by a fault": sum(line.failed == LOST for line in facts.lines),
            "starts that a host failed": sum(line.failed == NEVER_STARTED for line in facts.lines)}


def report(folder: Path) -> list[Finding]:
    facts = evidence.read(folder)
    findings = judge(facts)
    print(", ".join(f"{number} {what}" for what, number in count(facts).items()))
    for rule, number in Counter(finding.rule for finding in findings).items():
        print(f"{rule}: {number}", *[finding.text for finding in findings if finding.rule == rule][:5], sep="\n  ")
    return findings


if __name__ == "__main__":
    sys.exit(bool(report(Path(sys.argv[1]))))
