"""The checker's verdicts on made-up evidence."""

import dataclasses

import pytest

import checker
import evidence
from evidence import Evidence, Exit, Fault, Finding, Line, Order, Record, Run, Submit

DOWN = "can't use the qmaster at head1:6446: Connection refused"
DOUBT = DOWN + "; it may have taken the request, so look before you repeat it"


def submit(*traits, name=1, **changes):
    plain = Submit(name, "ann", 500, list(traits), 0, 0, 1.0, 50.0, 10 + name, 0, "")
    return [dataclasses.replace(plain, **changes)]


def record(state, status=0, name=1, task=0, job=0, user="ann", was_placed=True):
    return [Record(job or 10 + name, task, name, user, state, status, was_placed)]


def ran(began=2.0, status=0, host="node1", name=1, task=0, uid=500):
    return [Run(name, task, host, uid, began, None if status is None else began + 1, status)]


def line(failed=0, status=0, host="node1", name=1, task=0):
    return [Line(10 + name, task, name, host, failed, status)]


def result(status=0, name=1, task=0):
    return record("FAILED" if status else "COMPLETED", status, name, task) + line(0, status, name=name, task=task)


def done(began=2.0, status=0, name=1, task=0):
    return ran(began, status, name=name, task=task) + result(status, name, task)


def loss(name=1, host="node1"):
    return record("NODE_FAIL", name=name) + line(checker.LOST, host=host, name=name)


def cancelled(name=1):
    return record("CANCELLED", name=name, was_placed=False)


def fault(kind, at=2.5, machine="node1"):
    return [Fault(kind, [machine], at, at + 0.1)]


def order(verb, at=1.5, status=0, said=""):
    return [Order(verb, 1, at, status, said)]


def rules_broken(items, lease_s=0):
    facts = Evidence(2, lease_s)
    books = {Submit: facts.submits, Order: facts.orders, Fault: facts.faults, Exit: facts.exits, Run: facts.runs,
             Record: facts.records, Line: facts.lines, Finding: facts.findings}
    for item in items:
        books[type(item)].append(item)
    return {finding.rule for finding in checker.judge(facts)}


CUT_SHORT = ran(status=None) + loss()

SOUND = {
    "a job that fails": submit() + done(status=7),
    "an array": submit(tasks=2) + done(task=1) + done(task=2),
    "a refusal": submit(job=0, status=1, said=DOWN),
    "a submit in doubt that made no job": submit(job=0, status=1, said=DOUBT),
    "a submit in doubt that made one": submit(job=0, status=1, said=DOUBT) + done(),
    "a loss to a reboot": submit() + CUT_SHORT + fault("reboot-host"),
    "a result lost with its host": submit() + ran() + loss() + fault("reboot-host", at=5),
    "a rerun after a loss": submit("rerun") + CUT_SHORT + fault("kill-shepherd") + done(began=4),
    "a start that a host failed": submit() + record("NODE_FAIL") + line(checker.NEVER_STARTED) + done(),
    "a delete": submit("held") + order("delete") + cancelled(),
    "a delete that came too late": submit() + done() + order("delete", 4, 1, 'denied: job "11" does not exist'),
    "a release": submit("held") + order("release") + done(),
    "a dependency": submit() + done() + submit("after-ok", name=2, after=1) + done(began=4, name=2),
    "one that can't be met": submit() + done(status=3) + submit("after-ok", name=2, after=1) + cancelled(2),
    "a blocking submit": submit("blocks", status=5) + done(status=5),
    "a qmaster that can't open its spool": fault("full-spool", machine="head1") + [Exit("qmaster", "head1", 1, 2.7)],
}

UNSOUND = {
    "no trace of an acknowledged job": ("lost", submit()),
    "no trace of one that was deleted": ("lost", submit() + order("delete")),
    "no trace of one task": ("lost", submit(tasks=2) + done(task=1)),
    "an id given twice": ("lost", submit() + done() + submit(name=2, job=11) + ran(name=2) + line(name=2)
                          + record("COMPLETED", name=2, job=11)),
    "a cancel that nobody asked for": ("lost", submit() + cancelled()),
    "a loss with no fault": ("lost", submit() + CUT_SHORT),
    "a loss to a fault that kills no job": ("lost", submit() + CUT_SHORT + fault("kill-execd")),
    "a loss to another host's fault": ("lost", submit() + CUT_SHORT + fault("reboot-host", machine="node2")),
    "a loss to an earlier fault": ("lost", submit() + CUT_SHORT + fault("reboot-host", at=1.5)),
    "a loss to a much later fault": ("lost", submit() + CUT_SHORT + fault("reboot-host", at=500)),
    "two losses to one shepherd": ("lost", submit() + CUT_SHORT + submit(name=2) + loss(2) + fault("kill-shepherd")),
    "no rerun": ("lost", submit("rerun") + CUT_SHORT + fault("reboot-host")),
    "a rerun that is not allowed": ("doubled", submit() + CUT_SHORT + fault("reboot-host") + done(began=4)),
    "runs that overlap": ("doubled", submit("rerun") + ran() + loss() + fault("reboot-host") + done(began=2.6)),
    "two jobs of one submit": ("doubled", submit("rerun", job=0, status=1, said=DOUBT) + done()
                               + record("NODE_FAIL", job=12) + line(checker.NEVER_STARTED)),
    "a refused job that ran": ("phantom", submit(job=0, status=1, said=DOWN) + done()),
    "the wrong status": ("misrecorded", submit() + ran(status=3) + result(4)),
    "the wrong state": ("misrecorded", submit() + ran(status=3) + record("COMPLETED", 3) + line(0, 3)),
    "a result with no run": ("misrecorded", submit() + result()),
    "a result of a run that was killed": ("misrecorded", submit() + ran(status=None) + result()),
    "an earlier run's result": ("misrecorded", submit("rerun") + ran(status=3) + ran(4, 5) + result(3) + loss()
                                + fault("reboot-host")),
    "a result recorded twice": ("misrecorded", submit() + done() + result()),
    "a line written twice": ("misrecorded", submit() + done() + line()),
    "a line left out": ("misrecorded", submit() + ran() + record("COMPLETED")),
    "a run left out": ("misrecorded", submit("rerun") + ran(status=None) + done(began=4)),
    "the wrong host": ("misrecorded", submit() + ran(host="node2") + result()),
    "the wrong owner": ("misrecorded", submit() + ran() + record("COMPLETED", user="bob") + line()),
    "the wrong uid": ("misrecorded", submit() + ran(uid=0) + result()),
    "a cancel that reads as success": ("misrecorded", submit() + order("delete") + record("CANCELLED") + line()),
    "a start before the release": ("early", submit("held") + order("release", at=9) + done()),
    "a start after the delete of a held job": ("early", submit("held") + order("delete") + done()),
    "a start before the dependency": ("early", submit() + done() + submit("after", name=2, after=1)
                                      + done(2.5, name=2)),
    "a start after a failure": ("early", submit() + done(status=3) + submit("after-ok", name=2, after=1)
                                + done(began=4, name=2)),
    "a blocking submit with the wrong status": ("misinformed", submit("blocks") + done(status=5)),
    "one that takes a loss for success": ("misinformed", submit("blocks") + CUT_SHORT + fault("reboot-host")),
    "one that returns too soon": ("misinformed", submit("blocks", ended=2.5) + done()),
    "a refusal with no cause": ("unclear", submit(job=0, status=1, said="error")),
    "a command that crashes": ("unclear", submit(job=0, status=-11, said=DOWN)),
    "a delete that fails with no cause": ("unclear", submit() + done() + order("delete", status=1)),
    "a daemon that crashes": ("crash", fault("full-spool", machine="head1") + [Exit("qmaster", "head1", -6, 2.7)]),
    "one that gives up": ("crash", fault("munged-down") + [Exit("execd", "node1", 1, 2.7)]),
    "an audit's finding": ("leak", [Finding("leak", "a slot is taken")]),
}


@pytest.mark.parametrize("case", SOUND)
def test_it_accepts(case):
    assert rules_broken(SOUND[case]) == set()


@pytest.mark.parametrize("case", UNSOUND)
def test_it_catches(case):
    rule, items = UNSOUND[case]
    assert rules_broken(items) == {rule}


def test_it_catches_a_job_that_nobody_submitted():
    assert "phantom" in rules_broken(done())


def test_a_lease_excuses_the_loss_only_of_what_may_run_again():
    assert rules_broken(submit("rerun") + CUT_SHORT + done(began=9), lease_s=4) == set()
    assert rules_broken(submit() + CUT_SHORT, lease_s=4) == {"lost"}


def test_it_reads_the_witness():
    runs, alarms = evidence.parse_witness("start a 1.5 7 2 node1 500\nstart b 2.0 7 2 node2 500\n"
                                          "twice b 2.1 7 2 node2\nend b 3.0 9\n")
    assert runs == [Run(7, 2, "node1", 500, 1.5), Run(7, 2, "node2", 500, 2.0, 3.0, 9)]
    assert [alarm.rule for alarm in alarms] == ["twice"]


def test_it_reads_the_history():
    rows = "5|j1|ann|FAILED|0:9|node1\n6_[1-2,4]|j2|ann|CANCELLED by 500|0:0|None assigned\n"
    cancelled_tasks = [Record(6, task, 2, "ann", "CANCELLED", 0, False) for task in (1, 2, 4)]
    assert evidence.parse_history(rows) == [Record(5, 0, 1, "ann", "FAILED", 137, True), *cancelled_tasks]
