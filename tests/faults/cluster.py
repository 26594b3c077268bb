"""The machines under test, and Rota on them."""

import os
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import disk
import network
from evidence import Daybook
from machine import MUNGE, Daemon, Machine

PORT, REPLICA_PORT = 6446, 6447
SERVICE_USER = "61010"
HEAD_MIB, HOST_MIB = 256, 32
LICENSES = 6
SPOOL, ACCOUNTING = disk.PLACE / "qmaster", disk.PLACE / "accounting"


@dataclass(frozen=True)
class Shape:
    masters: int
    hosts: int
    slots: int
    lease_s: int  # 0 for none


class Cluster:
    """Heads run a qmaster, hosts an execd, the clerk the accounting writer, and the login machine commands."""

    def __init__(self, shape: Shape, programs: Path, folder: Path, daybook: Daybook) -> None:
        self.shape, self.programs, self.folder, self.daybook = shape, programs, folder, daybook
        self.key = os.urandom(64)
        self.machines: list[Machine] = []
        self.images = Path(os.environ["ISOLATE_DIR"], "images")
        self.images.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "images", self.images], check=True)
        self.heads = [self.add(f"head{number + 1}", HEAD_MIB) for number in range(shape.masters)]
        self.hosts = [self.add(f"node{number + 1}", HOST_MIB) for number in range(shape.hosts)]
        self.clerk, self.login = self.add("clerk", 2 * HOST_MIB), self.add("login", 0)
        self.variables = {"PATH": f"{programs}:/usr/bin:/bin:/usr/sbin", "ROTA_SERVICE_USER": SERVICE_USER,
                          "ROTA_QMASTER": ",".join(f"{head.name}:{PORT}" for head in self.heads)}
        self.stopping = threading.Event()
        self.log_ends = {head: 0 for head in self.heads}
        self.last_leader = self.heads[0]

    def add(self, name: str, mebibytes: int) -> Machine:
        image = self.images / name if mebibytes else None
        if image:
            disk.make(image, mebibytes)
        self.machines.append(Machine(name, len(self.machines) + 1, image, self.key))
        return self.machines[-1]

    def install(self, machine: Machine, role: str, *command: str) -> None:
        checks = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        environment = {**self.variables, **checks, "LD_PRELOAD": str(self.programs / "shim.so"),
                       "G_SLICE": "always-malloc", "TZ": "UTC"}
        machine.daemons[role] = Daemon(machine, list(command), self.folder / f"{machine.name}.{role}.log", environment)

    def start(self) -> None:
        names = self.folder / "hosts"
        names.write_text("127.0.0.1 localhost\n" + "".join(f"{each.address} {each.name}\n" for each in self.machines))
        subprocess.run(["mount", "--bind", names, "/etc/hosts"], check=True)
        network.start_routing()
        files = [f"--{name}-file={MUNGE / name}" for name in ("key", "pid", "seed")]
        for machine in self.machines:
            self.install(machine, "munged", "munged", "--foreground", "--force", f"--origin={machine.address}",
                         "--group-update-time=-1", *files)
        replicas = ",".join(f"{head.name}:{REPLICA_PORT}" for head in self.heads)
        for number, head in enumerate(self.heads, 1):
            trio = [f"--replicas={replicas}", f"--replica={number}"] + ["--found"] * (number == 1)
            self.install(head, "qmaster", "rota-qmaster", f"--spool={SPOOL}", *(trio if len(self.heads) > 1 else []))
        for host in self.hosts:
            self.install(host, "execd", "rota-execd", f"--spool={disk.PLACE / host.name}", "--shared-cpus",
                         f"--slots={self.shape.slots}", *(f"--job-env={n}={v}" for n, v in self.variables.items()))
        self.install(self.clerk, "accounting", "rota-accounting", str(ACCOUNTING))
        for machine in self.machines:
            machine.boot()
        self.warden = threading.Thread(target=self.supervise, daemon=True)
        self.warden.start()
        self.configure()
        founder = self.heads[0].daemons["qmaster"]
        founder.command = [word for word in founder.command if word != "--found"]

    def configure(self) -> None:
        lease = f'host-lease="{self.shape.lease_s}"' if self.shape.lease_s else ""
        site = self.folder / "site.xml"
        site.write_text(f"""<cluster>
  <settings load-interval="2" {lease}/>
  <scheduler host-order="spread"/>
  <complex name="license" type="int" consumable="job"/>
  <global><resource name="license" value="{LICENSES}"/></global>
  {"".join(f'<host name="{host.name}"/>' for host in self.hosts)}
  <pe name="smp" allocation="pe_slots" slots="{self.shape.hosts * self.shape.slots}"/>
  <pe name="mpi" allocation="round_robin" control-slaves="true" slots="{self.shape.hosts * self.shape.slots}"/>
  <queue name="all.q" hosts="node[1-{self.shape.hosts}]" pes="smp mpi" tmpdir="{disk.PLACE}/tmp"/>
</cluster>
""")
        self.command("rota", "config", "apply", str(site)).check_returncode()

    def command(self, *words: str, patience_s: float = 120) -> "subprocess.CompletedProcess[str]":
        """Runs it as root on the login machine."""
        process = self.login.spawn(list(words), stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=self.variables)
        try:
            out, err = process.communicate(timeout=patience_s)
        except subprocess.TimeoutExpired:
            process.kill()
            out, err = process.communicate()
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def note_exit(self, machine: Machine, role: str, status: int) -> None:
        self.daybook.note("exits", daemon=role, machine=machine.name, status=status, at=time.monotonic())

    def supervise(self) -> None:
        while not self.stopping.wait(0.2):
            for machine in self.machines:
                for role, daemon in machine.daemons.items():
                    if (status := daemon.revive()) is not None:
                        self.note_exit(machine, role, status)

    def leader(self) -> Machine:
        """The last to have logged that it serves. Asking would take long just when faults are at work."""
        for head in self.heads:
            with head.daemons["qmaster"].log.open("rb") as log:
                log.seek(self.log_ends[head])
                if b"serving on" in log.read():
                    self.last_leader = head
                self.log_ends[head] = log.tell()
        return self.last_leader

    def stop_qmasters(self) -> None:
        self.stopping.set()
        self.warden.join()
        for head in self.heads:
            if status := head.daemons["qmaster"].end(signal.SIGTERM):
                self.note_exit(head, "qmaster", status)
