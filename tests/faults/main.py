"""Runs Rota under load through rounds of faults, and judges it. scripts/faults starts this; see docs/faults.md."""

import argparse
import dataclasses
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import checker
from audit import Audit
from cluster import Cluster, Shape
from evidence import BOOKS, Daybook
from faults import KINDS, Kind
from storm import Storm, deck

USERS = ("user1", "user2", "user3", "user4")
NAMES_PER_LOAD = 100000
ROUND_FAULTS = 2 * len(KINDS)

# The qmasters in broken/, the faults that bring each one's flaw out, and the rules of which one must then be broken.
BROKEN = {
    "unflushed": ("power-loss-on-all-heads", {"lost", "doubled"}),
    "tokenless": ("kill-qmaster", {"doubled"}),
    "hasty": ("kill-execd", {"lost", "twice"}),
    "leaky": ("reboot-host", {"leak", "stuck"}),
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/faults", formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, default=1, help="decides the faults and the jobs")
    parser.add_argument("--faults", type=int, default=len(KINDS), help="how many")
    parser.add_argument("--kinds", nargs="+", choices=[kind.name for kind in KINDS], metavar="KIND",
                        help="only these, of: %(choices)s")
    parser.add_argument("--fault-rate", type=float, default=1.5, help="faults a second, at most")
    parser.add_argument("--job-rate", type=float, default=40, help="submits a second")
    parser.add_argument("--array-tasks", type=int, choices=range(2, 1001), default=12, metavar="2..1000",
                        help="the most that an array has")
    parser.add_argument("--masters", type=int, choices=(1, 3), default=3, help="qmasters")
    parser.add_argument("--hosts", type=int, choices=range(2, 17), default=4, metavar="2..16", help="hosts")
    parser.add_argument("--slots", type=int, default=16, help="on each host")
    parser.add_argument("--lease", type=int, default=4, help="host-lease in seconds, or 0 for none")
    parser.add_argument("--patience", type=float, default=120, help="seconds for the cluster to come nearer to whole")
    parser.add_argument("--broken", choices=BROKEN, help="use this broken qmaster, and pass only if it is caught")
    options = parser.parse_args()
    if options.broken:
        options.kinds = options.kinds or [BROKEN[options.broken][0]]
    options.kinds = [kind for kind in KINDS if kind.name in (options.kinds or [kind.name])
                     and (options.masters == 3 or not kind.needs_three)]
    if not options.kinds or min(options.faults, options.fault_rate, options.job_rate, options.slots - 2) <= 0:
        parser.error("it takes a fault that fits the number of qmasters, rates above 0, and 3 slots or more")
    return options


def install(build: Path, broken: str | None) -> Path:
    """Other users may not be able to enter the build's folder."""
    programs = Path(os.environ["ISOLATE_DIR"], "bin")
    shutil.copytree(build / "bin", programs)
    for name in "witness", "shim.so":
        shutil.copy(build / "tests/faults" / name, programs)
    if broken:
        shutil.copy(build / "tests/faults" / broken, programs / "rota-qmaster")
    for path in programs, *programs.iterdir():
        path.chmod(0o755)
    return programs


def prepare(folder: Path, shape: Shape) -> None:
    (folder / "shape").write_text(json.dumps(dataclasses.asdict(shape)))
    for name in *BOOKS, "witness", "tasks", "accounting", *(f"node{number + 1}" for number in range(shape.hosts)):
        (folder / name).touch()
        (folder / name).chmod(0o666)


def deal_rounds(kinds: list[Kind], total: int, dice: random.Random) -> list[list[Kind]]:
    """A new leader counts its slots anew. So every other round, a short one, leaves the qmasters be."""
    on_hosts = [kind for kind in kinds if kind.target == "host"]
    turns = [(deck(kinds, dice), ROUND_FAULTS)] + [(deck(on_hosts, dice), len(on_hosts))] * bool(on_hosts)
    rounds = []
    for cards, size in itertools.cycle(turns):
        rounds.append(list(itertools.islice(cards, min(size, total))))
        if (total := total - size) <= 0:
            break
    return rounds


def start_users(cluster: Cluster, options: argparse.Namespace, number: int) -> "list[subprocess.Popen[str]]":
    def start(place: int) -> "subprocess.Popen[str]":
        first_name = 1 + NAMES_PER_LOAD * (number * len(USERS) + place)
        words = [sys.executable, "-B", Path(__file__).with_name("load.py"), cluster.folder, USERS[place],
                 options.seed, first_name, options.job_rate / len(USERS), options.slots, options.array_tasks]
        return cluster.login.spawn(list(map(str, words)), stdin=subprocess.PIPE, env=cluster.variables)

    return [start(place) for place in range(len(USERS))]


def run_round(cluster: Cluster, options: argparse.Namespace, number: int, kinds: list[Kind]) -> bool:
    calm = cluster.folder / "calm"
    calm.unlink(missing_ok=True)
    users = start_users(cluster, options, number)
    began = time.monotonic()
    Storm(cluster, cluster.daybook).blow(kinds, random.Random(f"{options.seed} {number}"), options.fault_rate)
    ended = time.monotonic()
    calm.touch()
    for user in users:
        assert user.stdin
        user.stdin.close()
    is_whole = Audit(cluster, options.patience).check_recovery(users)
    assert not any(user.poll() for user in users), "the load has failed"
    print(f"round {number + 1}: {len(kinds)} faults in {ended - began:.0f} s; "
          f"{'whole' if is_whole else 'not whole'} after {time.monotonic() - ended:.0f} s", flush=True)
    return is_whole


def main() -> bool:
    options = parse_options()
    os.umask(0o022)
    shape = Shape(options.masters, options.hosts, options.slots, options.lease)
    prepare(options.folder, shape)
    cluster = Cluster(shape, install(options.build, options.broken), options.folder, Daybook(options.folder))
    cluster.start()
    audit = Audit(cluster, options.patience)
    rounds = deal_rounds(options.kinds, options.faults, random.Random(options.seed))
    if audit.check_recovery([]):
        all(run_round(cluster, options, number, kinds) for number, kinds in enumerate(rounds))
    audit.close_books()
    rules = {finding.rule for finding in checker.report(options.folder)}
    if options.broken:
        is_caught = bool(BROKEN[options.broken][1] & rules)
        print(f"the qmaster '{options.broken}' was {'' if is_caught else 'not '}caught")
        return is_caught
    return not rules


if __name__ == "__main__":
    sys.exit(not main())
