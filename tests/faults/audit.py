"""With every fault over, the cluster must become whole again by itself, and have all of its slots."""

import os
import re
import subprocess
import time
from collections.abc import Callable

import disk
from cluster import ACCOUNTING, LICENSES, PORT, SPOOL, Cluster

SUBMIT = "qsub -terse -sync y -N audit -o /dev/null -j y -b y".split()
HISTORY = ("sacct --allusers --duplicates --allocations --noheader --parsable2 -S 2000-01-01 -E 2100-01-01 "
           "-o JobID,JobName,User,State,ExitCode,NodeList").split()


class Audit:
    """Each question returns what is still wrong, or nothing."""

    def __init__(self, cluster: Cluster, patience_s: float) -> None:
        self.cluster, self.patience_s = cluster, patience_s

    def insist(self, rule: str, question: Callable[[], str]) -> bool:
        """Its patience starts anew whenever the number of wrong lines falls."""
        fewest, end = float("inf"), 0.0
        while wrong := question():
            if wrong.count("\n") < fewest:
                fewest, end = wrong.count("\n"), time.monotonic() + self.patience_s
            if time.monotonic() > end:
                self.cluster.daybook.note("audits", rule=rule, text=wrong[:2000])
                return False
            time.sleep(0.2)
        return True

    def output(self, *words: str) -> str:
        done = self.cluster.command(*words)
        return done.stdout if done.returncode == 0 else f"{words[0]} fails: {done.stderr}"

    def queued_jobs(self) -> str:
        return self.output("squeue", "-h", "-o", "job %i (%j) is still %T on %N: %r")

    def troubled_hosts(self) -> str:
        lines = self.output("sinfo", "-h", "-N", "-o", "%N is %T: %E").splitlines(keepends=True)
        return "".join(line for line in lines if not re.search(" is (idle|mixed|allocated):", line))

    def troubled_qmasters(self) -> str:
        pings = [self.cluster.command("qping", "-info", head.name, str(PORT), "qmaster", "1")
                 for head in self.cluster.heads]
        leaders = sum(ping.returncode == 0 for ping in pings)
        followers = sum("it follows" in ping.stderr for ping in pings)
        return "" if (leaders, followers) == (1, len(pings) - 1) else "".join(ping.stderr for ping in pings)

    def leftovers(self) -> str:
        found = ""
        for host in self.cluster.hosts:
            runs = host.call(lambda: os.listdir(disk.PLACE / host.name / "active_jobs"))
            found += "".join(f"{host.name} keeps the run {run}\n" for run in runs if not run.startswith("."))
            found += "".join(f"{host.name} has a {name}\n" for name, _ in host.processes().values()
                             if name not in ("sleep", "munged", "rota-execd", "rota-shepherd"))
        return found

    def missing_room(self) -> str:
        """Only a job that takes everything shows that everything is free."""
        slots = str(self.cluster.shape.hosts * self.cluster.shape.slots)
        done = self.cluster.command(*SUBMIT, "-now", "y", "-pe", "mpi", slots, "-l", f"license={LICENSES}", "true")
        return done.stderr + self.output("sinfo", "-h", "-N", "-o", "%N %C") if done.returncode else ""

    def history_missing(self) -> str:
        done = self.cluster.command(*HISTORY)
        (self.cluster.folder / "history").write_text(done.stdout)
        return f"sacct fails: {done.stderr}" if done.returncode else ""

    def accounting_behind(self) -> str:
        """It is in the history's order, so all else comes before the last job."""
        done = self.cluster.command(*SUBMIT, "true", patience_s=self.patience_s)
        for _ in range(25):
            text = self.cluster.clerk.call(ACCOUNTING.read_text)
            if is_whole := done.returncode == 0 and f":audit:{done.stdout.split()[0]}:" in text:
                break
            time.sleep(0.2)
        (self.cluster.folder / "accounting").write_text(text)
        return "" if is_whole else f"the accounting file lacks the last job: {done.stdout}{done.stderr}"

    def check_recovery(self, users: "list[subprocess.Popen[str]]") -> bool:
        def waiting_users() -> str:
            return "".join(f"a command of load {user.pid} still waits\n" for user in users if user.poll() is None)

        return (self.insist("stuck", lambda: self.queued_jobs() + waiting_users())
                and self.insist("stuck", self.queued_jobs)
                and self.insist("stuck", self.troubled_qmasters)
                and self.insist("stuck", self.troubled_hosts)
                and self.insist("leak", self.missing_room)
                and self.insist("leak", self.leftovers))

    def close_books(self) -> None:
        cluster = self.cluster
        self.insist("stuck", self.accounting_behind)
        self.insist("stuck", self.history_missing)
        cluster.stop_qmasters()
        for head in cluster.heads:
            verify = head.spawn(["rota", "spool", "verify", str(SPOOL)], env=cluster.variables,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            said = verify.communicate()[0]
            if verify.returncode != 0:
                cluster.daybook.note("audits", rule="damage", text=f"{head.name}: {said[:2000]}")
