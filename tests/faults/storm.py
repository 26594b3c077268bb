"""Deals faults out to machines, several at once but one to a machine."""

import contextlib
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from cluster import Cluster
from evidence import Daybook
from faults import Kind, NoTarget, Strike
from machine import Machine

AT_LEADER = 0.6
BESIDE_ANOTHER_HEAD = 0.3  # the others wait until no head has a fault


def deck(kinds: list[Kind], dice: random.Random) -> Iterator[Kind]:
    """Every kind comes once before any comes again."""
    while True:
        yield from dice.sample(kinds, len(kinds))


class Storm:
    def __init__(self, cluster: Cluster, daybook: Daybook) -> None:
        self.cluster, self.daybook = cluster, daybook
        self.busy: set[Machine] = set()
        self.changed = threading.Condition()

    def choose(self, kind: Kind, dice: random.Random) -> list[Machine]:
        """Returns none if the fault must wait."""
        cluster = self.cluster
        wants_leader, overlaps = dice.random() < AT_LEADER, dice.random() < BESIDE_ANOTHER_HEAD
        calm_heads = not self.busy & set(cluster.heads)
        if kind.target == "heads":
            return cluster.heads if calm_heads else []
        if kind.target == "head" and not (calm_heads or overlaps):
            return []
        fitting = {"head": cluster.heads, "host": cluster.hosts, "clerk": [cluster.clerk], "any": cluster.machines}
        free = [machine for machine in fitting[kind.target] if machine not in self.busy]
        leader = cluster.leader()
        if kind.target == "head" and wants_leader and leader in free:
            return [leader]
        return [dice.choice(free)] if free else []

    def strike(self, kind: Kind, seed: int) -> None:
        with self.changed:
            while not (machines := self.choose(kind, dice := random.Random(seed))):
                self.changed.wait()
            self.busy |= set(machines)
        try:
            began = time.monotonic()
            seconds = kind.duration(random.Random(~seed), self.cluster.shape.lease_s)
            with contextlib.suppress(NoTarget):
                kind.inject(Strike(self.cluster, machines, dice, seconds))
                self.daybook.note("faults", kind=kind.name, machines=[machine.name for machine in machines],
                                  began=began, ended=time.monotonic())
        finally:
            with self.changed:
                self.busy -= set(machines)
                self.changed.notify_all()

    def blow(self, kinds: list[Kind], dice: random.Random, per_second: float) -> None:
        """Returns once all of them are over."""
        with ThreadPoolExecutor(len(kinds)) as threads:
            strikes = []
            for kind in kinds:
                time.sleep(dice.uniform(0, 2 / per_second))
                strikes.append(threads.submit(self.strike, kind, dice.getrandbits(64)))
            for strike in strikes:
                strike.result()
