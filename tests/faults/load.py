"""One user's commands, in both dialects, and a note of what each was told.

usage: load.py FOLDER USER SEED FIRST-NAME JOBS-PER-SECOND HOST-SLOTS ARRAY-TASKS

It submits until its input ends. Then it releases or deletes what it has held, and awaits its blocking submits.
"""

import base64
import itertools
import os
import pwd
import queue
import random
import re
import subprocess
import sys
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from evidence import Daybook

SUBMITTERS, MOST_BLOCKING = 6, 3
PATIENCE_S = 600
# Shares of all jobs, and the range of their milliseconds.
LENGTHS = {(0, 10): 0.92, (100, 1000): 0.07, (2000, 20000): 0.01}
SHAPES = {"plain": 0.91, "array": 0.03, "wide": 0.03, "license": 0.025, "multi-host": 0.005}
RERUNNABLE, HELD, DEPENDENT, DELETED, BLOCKING, BULKY = 0.6, 0.04, 0.06, 0.04, 0.02, 0.02


@dataclass(frozen=True)
class Dialect:
    submit: str
    options: dict[str, str]
    task: str
    step: str  # runs "$@" on a second host
    release: str
    delete: str


GRID_ENGINE = Dialect(
    "qsub -terse -S /bin/sh -o /dev/null -j y -N j{name}",
    {"array": "-t 1-{tasks}", "wide": "-pe smp 3", "license": "-l license=1", "multi-host": "-pe mpi 2",
     "rerun": "-r y", "once": "-r n", "held": "-h", "after": "-hold_jid {after}", "blocks": "-sync y"},
    "$SGE_TASK_ID", "qrsh -inherit $(tail -n 1 $PE_HOSTFILE | cut -d ' ' -f 1)", "qrls", "qdel")
SLURM = Dialect(
    "sbatch --parsable -o /dev/null -J j{name}",
    {"array": "-a 1-{tasks}", "wide": "-c 3", "license": "-L license", "multi-host": "-N 2",
     "rerun": "--requeue", "once": "--no-requeue", "held": "-H", "after": "-d afterany:{after}",
     "after-ok": "-d afterok:{after} --kill-on-invalid-dep=yes", "blocks": "--wait"},
    "$SLURM_ARRAY_TASK_ID", "srun --mpi=none -N 1 -n 1 -r 1", "scontrol release", "scancel")


def weighted(dice: random.Random, shares: dict[str, float]) -> str:
    return dice.choices(list(shares), list(shares.values()))[0]


class User:
    def __init__(self, folder: Path, user: str, seed: str, first_name: int, rate: float, host_slots: int,
                 array_tasks: int) -> None:
        self.folder, self.user, self.seed, self.rate = folder, user, seed, rate
        self.host_slots, self.array_tasks = host_slots, array_tasks
        self.daybook = Daybook(folder)
        self.names = itertools.count(first_name)
        self.recent: deque[tuple[int, int]] = deque(maxlen=20)  # names and ids
        self.errands: queue.PriorityQueue[tuple[float, str, int, list[str]]] = queue.PriorityQueue()
        self.blocking = threading.Semaphore(MOST_BLOCKING)
        self.threads = ThreadPoolExecutor(SUBMITTERS + MOST_BLOCKING)
        self.stopping = threading.Event()

    def run(self, words: list[str], script: str = "") -> tuple[int, str, str]:
        try:
            done = subprocess.run(words, input=script, capture_output=True, text=True, timeout=PATIENCE_S)
        except subprocess.TimeoutExpired:
            return -1, "", "(it never returned)"
        return done.returncode, done.stdout, done.stderr

    def script(self, dice: random.Random, dialect: Dialect, name: int, shape: str) -> str:
        length = dice.randint(*dice.choices(list(LENGTHS), list(LENGTHS.values()))[0])
        witness = f"witness {self.folder} {name} {dialect.task if shape == 'array' else 0}"
        line = f"{witness} 0 {self.host_slots} {length}"
        if shape == "multi-host":
            line = f"{witness} 0 {self.host_slots} 0 {dialect.step} $(command -v witness) {self.folder} {name} 0 1 0 " \
                   f"{dice.randint(0, 6000)}"
        # These turn the spool's logs over, so that faults meet checkpoints and new files.
        ballast = base64.b64encode(dice.randbytes(60000)).decode() if dice.random() < BULKY else ""
        return f"#!/bin/sh\nexec {line}\n: {ballast}\n"

    def submit_next(self) -> bool:
        """Returns false if it was refused."""
        name = next(self.names)
        dice = random.Random(f"{self.seed} {name}")
        dialect = dice.choice([GRID_ENGINE, SLURM])
        shape = weighted(dice, SHAPES)
        traits = {shape, "rerun" if dice.random() < RERUNNABLE else "once"}
        after = (0, 0)
        if dice.random() < DEPENDENT and self.recent:
            traits.add("after-ok" if dialect is SLURM and dice.random() < 0.5 else "after")
            after = self.recent[dice.randrange(len(self.recent))]
        if dice.random() < HELD:
            traits.add("held")
        elif dice.random() < BLOCKING and shape != "array" and self.blocking.acquire(blocking=False):
            waiting = self.threads.submit(self.submit, dice, dialect, name, shape, traits | {"blocks"}, after)
            waiting.add_done_callback(lambda _: self.blocking.release())
            return True
        return self.submit(dice, dialect, name, shape, traits, after)

    def submit(self, dice: random.Random, dialect: Dialect, name: int, shape: str, traits: set[str],
               after: tuple[int, int]) -> bool:
        tasks = dice.randint(2, self.array_tasks) if shape == "array" else 0
        line = " ".join([dialect.submit, *(dialect.options.get(trait, "") for trait in sorted(traits))])
        began = time.monotonic()
        status, out, said = self.run(line.format(name=name, tasks=tasks, after=after[1]).split(),
                                     self.script(dice, dialect, name, shape))
        job = int(found[0]) if (found := re.match(r"\d+", out)) else 0
        self.daybook.note("submits", name=name, uid=os.getuid(), user=self.user, traits=sorted(traits), tasks=tasks,
                          after=after[0], began=began, ended=time.monotonic(), job=job, status=status, said=said)
        other = dice.choice([GRID_ENGINE, SLURM])
        if job and "blocks" not in traits:
            self.recent.append((name, job))
            due = time.monotonic() + dice.expovariate(1) * (1 if "held" in traits else 0.02)
            if dice.random() < (0.3 if "held" in traits else DELETED):
                self.errands.put((due, "delete", name, [*other.delete.split(), str(job)]))
            elif "held" in traits:
                self.errands.put((due, "release", name, [*other.release.split(), str(job)]))
        elif "held" in traits and "may have taken" in said:
            self.errands.put((0, "delete", name, ["qdel", f"j{name}"]))
        return job > 0

    def keep_submitting(self) -> None:
        """After an outage it catches up."""
        due = time.monotonic()
        while not self.stopping.wait(max(due - time.monotonic(), 0)):
            if self.submit_next():
                due += SUBMITTERS / self.rate
            else:
                time.sleep(0.2)

    def run_errands(self) -> None:
        """Repeats each until a qmaster has answered it."""
        while errand := self.errands.get():
            due, verb, name, words = errand
            if not words:
                return
            time.sleep(min(max(due - time.monotonic(), 0), 0.05))
            if due > time.monotonic():
                self.errands.put(errand)
                continue
            began = time.monotonic()
            status, out, said = self.run(words)
            self.daybook.note("orders", verb=verb, name=name, began=began, status=status, said=said + out)
            if "can't use the qmaster" in said + out:
                self.errands.put((time.monotonic() + 0.5, verb, name, words))


def main(folder: str, name: str, seed: str, first_name: str, rate: str, host_slots: str, array_tasks: str) -> None:
    entry = pwd.getpwnam(name)
    os.setgroups([])
    os.setgid(entry.pw_gid)
    os.setuid(entry.pw_uid)
    os.chdir(entry.pw_dir)
    user = User(Path(folder), name, seed, int(first_name), float(rate), int(host_slots), int(array_tasks))
    with ThreadPoolExecutor(1) as thread:
        errands = thread.submit(user.run_errands)
        submitters = [user.threads.submit(user.keep_submitting) for _ in range(SUBMITTERS)]
        sys.stdin.read()
        user.stopping.set()
        try:
            for submitter in submitters:
                submitter.result()
        finally:
            user.errands.put((float("inf"), "", 0, []))
        errands.result()
    user.threads.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
