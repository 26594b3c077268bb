"""The kinds of fault. Each returns once its cause is gone again, and leaves recovery to Rota."""

import contextlib
import os
import random
import select
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import disk
import network
from cluster import REPLICA_PORT, Cluster
from machine import Daemon, Machine

BRIEF_S = 0.1, 2.5
# The qmaster requeues only a while after the lease has run out.
PAST_LEASE_S = 4, 6
LEAST_LEASE_S = 3


class NoTarget(Exception):
    """A fault has found nothing to strike, and does not count."""


@dataclass
class Strike:
    """One fault, with its own dice so that the seed decides it whatever else is under way."""

    cluster: Cluster
    machines: list[Machine]
    dice: random.Random
    seconds: float

    @property
    def machine(self) -> Machine:
        return self.machines[0]

    @property
    def daemon(self) -> Daemon:
        return next(daemon for role, daemon in self.machine.daemons.items() if role != "munged")

    def last(self) -> None:
        time.sleep(self.seconds)


def kill(strike: Strike) -> None:
    strike.daemon.end(signal.SIGKILL)
    strike.last()
    strike.daemon.start()


def stop(strike: Strike) -> None:
    strike.daemon.signal(signal.SIGSTOP)
    strike.last()
    strike.daemon.signal(signal.SIGCONT)


@contextlib.contextmanager
def signal_shepherd(strike: Strike, number: int) -> Iterator[int]:
    """Any of them: one with a job, one between jobs, or the one that forks the others. Gives its pidfd."""
    while True:
        processes = strike.machine.processes()

        def lineage(pid: int) -> list[str]:
            return [processes[pid][0], *lineage(processes[pid][1])] if pid in processes else []

        # A shepherd's own child has its name too, until it becomes the job.
        shepherds = [pid for pid in sorted(processes) if lineage(pid) in (
            ["rota-shepherd", "rota-execd"], ["rota-shepherd", "rota-shepherd", "rota-execd"],
            ["rota-shepherd", "sleep"])]
        if not shepherds:
            raise NoTarget
        with contextlib.suppress(ProcessLookupError):
            shepherd = os.pidfd_open(strike.dice.choice(shepherds))
            signal.pidfd_send_signal(shepherd, number)
            break
    yield shepherd
    os.close(shepherd)


def kill_shepherd(strike: Strike) -> None:
    with signal_shepherd(strike, signal.SIGKILL) as shepherd:
        select.select([shepherd], [], [])


def stop_shepherd(strike: Strike) -> None:
    with signal_shepherd(strike, signal.SIGSTOP) as shepherd, contextlib.suppress(ProcessLookupError):
        strike.last()
        signal.pidfd_send_signal(shepherd, signal.SIGCONT)


def drop(strike: Strike, selectors: Iterable[str]) -> None:
    with network.dropping(list(selectors), strike.machine.number):
        strike.last()


def isolate(strike: Strike) -> None:
    drop(strike, [f"from {strike.machine.address}", f"to {strike.machine.address}"])


def cut_one_way(strike: Strike) -> None:
    drop(strike, [f"{strike.dice.choice(['from', 'to'])} {strike.machine.address}"])


def cut_from(strike: Strike, others: list[Machine]) -> None:
    pairs = [(strike.machine.address, other.address) for other in others]
    drop(strike, [f"from {one} to {other}" for pair in pairs for one, other in (pair, pair[::-1])])


def cut_from_heads(strike: Strike) -> None:
    others = [head for head in strike.cluster.heads if head is not strike.machine]
    cut_from(strike, strike.dice.sample(others, strike.dice.randint(1, len(others))))


def cut_from_hosts(strike: Strike) -> None:
    cut_from(strike, strike.cluster.hosts)


def deafen(strike: Strike) -> None:
    """Its own connections to the other qmasters work, but none of theirs to it, or the other way round."""
    drop(strike, [f"{strike.dice.choice(['from', 'to'])} {strike.machine.address} ipproto tcp dport {REPLICA_PORT}"])


def cut_power(strike: Strike) -> None:
    with network.dropping([f"from {machine.address}" for machine in strike.machines], strike.machine.number):
        for machine in strike.machines:
            machine.power_off()
    strike.last()
    for machine in strike.machines:
        machine.boot()


def fill_disk(strike: Strike) -> None:
    """To the brim, as by a program that keeps writing, or else but for a few blocks."""
    end = time.monotonic() + strike.seconds
    if strike.dice.random() < 0.3:
        strike.machine.call(lambda: disk.fill(4096 * strike.dice.randint(1, 8)))
        strike.last()
    while time.monotonic() < end:
        strike.machine.call(disk.fill)
        time.sleep(0.1)
    strike.machine.call(disk.free)


def control(name: str, *values: int) -> Callable[[Strike], None]:
    def inject(strike: Strike) -> None:
        with strike.machine.control(name, strike.dice.choice(values)):
            strike.last()

    return inject


def kill_munged(strike: Strike) -> None:
    strike.machine.daemons["munged"].end(signal.SIGKILL)
    strike.last()
    strike.machine.start_munged(strike.machine.key)


def change_key(strike: Strike) -> None:
    strike.machine.daemons["munged"].end(signal.SIGKILL)
    strike.machine.start_munged(strike.dice.randbytes(64))
    kill_munged(strike)


@dataclass(frozen=True)
class Kind:
    name: str
    target: str  # head, host, clerk or any: one such machine; heads: all of them
    inject: Callable[[Strike], None]
    long_share: float = 0.25  # of those that outlast a lease
    needs_three: bool = False

    def duration(self, dice: random.Random, lease_s: int) -> float:
        if dice.random() < self.long_share:
            return max(lease_s, LEAST_LEASE_S) + dice.uniform(*PAST_LEASE_S)
        return dice.uniform(*BRIEF_S)


# MUNGE puts up with five minutes.
CLOCK_STEPS_S = (-86400, -3600, -200, -20, -2, 2, 20, 200, 3600, 86400)

KINDS = [
    Kind("kill-qmaster", "head", kill, 0.1),
    Kind("kill-execd", "host", kill),
    Kind("kill-accounting", "clerk", kill, 0),
    Kind("kill-shepherd", "host", kill_shepherd),
    Kind("stop-qmaster", "head", stop, 0.5),
    Kind("stop-execd", "host", stop, 0.7),
    Kind("stop-accounting", "clerk", stop),
    Kind("stop-shepherd", "host", stop_shepherd, 0.7),
    Kind("isolate-head", "head", isolate),
    Kind("one-way-head", "head", cut_one_way),
    Kind("cut-head-from-heads", "head", cut_from_heads, needs_three=True),
    Kind("one-way-between-heads", "head", deafen, needs_three=True),
    Kind("cut-head-from-hosts", "head", cut_from_hosts),
    Kind("isolate-host", "host", isolate, 0),
    Kind("one-way-host", "host", cut_one_way, 0.5),
    Kind("host-returns-late", "host", isolate, 1),
    Kind("reboot-host", "host", cut_power),
    Kind("full-spool", "head", fill_disk),
    Kind("failed-flush", "head", control("flushes_to_fail", 1), 0),
    Kind("failing-flushes", "head", control("flushes_to_fail", 1 << 30), 0.1),
    Kind("hung-flushes", "head", control("flushes_hang", 1), 0.1),
    Kind("power-loss", "head", cut_power, 0.1),
    Kind("power-loss-on-all-heads", "heads", cut_power, 0),
    Kind("power-loss-on-clerk", "clerk", cut_power, 0),
    Kind("full-host-disk", "host", fill_disk),
    Kind("full-accounting-disk", "clerk", fill_disk, 0),
    Kind("munged-down", "any", kill_munged),
    Kind("munged-with-another-key", "any", change_key),
    Kind("clock-step-on-head", "head", control("clock_shift_s", *CLOCK_STEPS_S)),
    Kind("clock-step-on-host", "host", control("clock_shift_s", *CLOCK_STEPS_S)),
    Kind("hung-lookups-on-head", "head", control("lookups_hang", 1)),
    Kind("hung-lookups-on-host", "host", control("lookups_hang", 1)),
]
