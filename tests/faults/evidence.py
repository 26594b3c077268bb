"""What a run leaves in its folder for the checker. Times are those of the kernel's monotonic clock."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BOOKS = ("submits", "orders", "faults", "exits", "audits")


class Daybook:
    """Any user's process adds lines of JSON to the same books."""

    def __init__(self, folder: Path) -> None:
        self.books = {book: os.open(folder / book, os.O_WRONLY | os.O_APPEND) for book in BOOKS}

    def note(self, book: str, **facts: object) -> None:
        os.write(self.books[book], json.dumps(facts).encode() + b"\n")


@dataclass
class Submit:
    name: int
    user: str
    uid: int
    traits: list[str]
    tasks: int  # 0 if it is no array
    after: int  # the name of the job that it depends on
    began: float
    ended: float
    job: int  # 0 unless it was acknowledged
    status: int
    said: str


@dataclass
class Order:
    verb: str
    name: int
    began: float
    status: int
    said: str


@dataclass
class Fault:
    kind: str
    machines: list[str]
    began: float
    ended: float


@dataclass
class Exit:
    """Of a daemon, by itself."""

    daemon: str
    machine: str
    status: int
    at: float


@dataclass(frozen=True)
class Finding:
    rule: str
    text: str


@dataclass
class Run:
    """As the job itself saw it."""

    name: int
    task: int
    host: str
    uid: int
    began: float
    ended: float | None = None
    status: int | None = None


@dataclass
class Record:
    """A row of sacct, for one task."""

    job: int
    task: int
    name: int
    user: str
    state: str
    status: int  # 128 more than a signal
    was_placed: bool


@dataclass
class Line:
    """Of the accounting file."""

    job: int
    task: int
    name: int
    host: str
    failed: int
    status: int


@dataclass
class Evidence:
    host_slots: int
    lease_s: int
    submits: list[Submit] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    exits: list[Exit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # of the audits, and of the jobs themselves
    runs: list[Run] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)


def parse_witness(text: str) -> tuple[list[Run], list[Finding]]:
    runs: dict[str, Run] = {}
    alarms = []
    for word, run, at, *rest in map(str.split, text.splitlines()):
        if word == "start":
            runs[run] = Run(int(rest[0]), int(rest[1]), rest[2], int(rest[3]), float(at))
        elif word == "end":
            runs[run].ended, runs[run].status = float(at), int(rest[0])
        else:
            company = "another run of it" if word == "twice" else "a job for each slot"
            alarms.append(Finding(word, f"j{rest[0]}.{rest[1]} found {company} on starting on {rest[2]}, at {at}"))
    return list(runs.values()), alarms


def parse_history(text: str) -> list[Record]:
    records = []
    for job_id, name, user, state, code, hosts in (row.split("|") for row in text.splitlines() if "|audit|" not in row):
        job, _, tasks = job_id.partition("_")
        status, signal = map(int, code.split(":"))
        status = 128 + signal if signal else status
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", tasks or "0"):
            records += [Record(int(job), task, int(name[1:]), user, state.split()[0], status,
                               hosts != "None assigned") for task in range(int(first), int(last or first) + 1)]
    return records


def parse_accounting(text: str) -> list[Line]:
    """Leaves out the lines of steps."""
    rows = [line.split(":") for line in text.splitlines() if not line.startswith("#")]
    if any(len(row) != 45 for row in rows):
        raise ValueError("the accounting file has a line that is no record")
    return [Line(int(row[5]), int(row[35]), int(row[4][1:]), row[1], int(row[11]), int(row[12]))
            for row in rows if row[4] != "audit" and row[41] == "NONE"]


def read(folder: Path) -> Evidence:
    def book(name: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (folder / name).read_text().splitlines()]

    shape = json.loads((folder / "shape").read_text())
    runs, alarms = parse_witness((folder / "witness").read_text())
    return Evidence(shape["slots"], shape["lease_s"], [Submit(**facts) for facts in book("submits")],
                    [Order(**facts) for facts in book("orders")], [Fault(**facts) for facts in book("faults")],
                    [Exit(**facts) for facts in book("exits")], [Finding(**facts) for facts in book("audits")] + alarms,
                    runs, parse_history((folder / "history").read_text()),
                    parse_accounting((folder / "accounting").read_text()))
