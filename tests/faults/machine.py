"""One machine: network, mount, host-name and PID namespaces, a disk, a munged and a daemon."""

import contextlib
import os
import struct
import subprocess
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import disk
import libc
import network

CLONE_NEWNS, CLONE_NEWUTS, CLONE_NEWPID, CLONE_NEWNET = 0x20000, 0x4000000, 0x20000000, 0x40000000
CONTROLS = ("clock_shift_s", "lookups_hang", "flushes_to_fail", "flushes_hang")  # see shim/controls.h
CONTROLS_FILE = Path("/run/controls")
MUNGE = Path("/run/munge")

Result = TypeVar("Result")


class Daemon:
    """A process that is started again if it ends by itself, as its unit would be."""

    def __init__(self, machine: "Machine", command: list[str], log: Path, environment: dict[str, str]) -> None:
        self.machine, self.command, self.log, self.environment = machine, command, log, environment
        self.process: subprocess.Popen[str] | None = None
        self.lock = threading.RLock()

    def start(self) -> None:
        with self.lock, self.log.open("a") as log:
            print(f"-- started at {time.monotonic():.3f}", file=log, flush=True)
            self.process = self.machine.spawn(self.command, stdout=log, stderr=log, env=self.environment)

    def signal(self, number: int) -> None:
        with self.lock:
            if self.process:
                self.process.send_signal(number)

    def end(self, number: int) -> int:
        """It stays down until start(). Returns its status."""
        with self.lock:
            self.signal(number)
            process, self.process = self.process, None
            return process.wait() if process else 0

    def revive(self) -> int | None:
        """Returns the status with which it had ended, if it had."""
        with self.lock:
            status = self.process.poll() if self.process else None
            if status is not None:
                self.start()
            return status


class Machine:
    """A thread of the harness stays in its namespaces, and does there what call() is given."""

    def __init__(self, name: str, number: int, image: Path | None, key: bytes) -> None:
        self.name, self.number, self.image, self.key = name, number, image, key
        self.address = network.address(number)
        self.daemons: dict[str, Daemon] = {}

    def call(self, work: Callable[[], Result]) -> Result:
        return self.thread.submit(work).result()

    def spawn(self, command: list[str], **options: Any) -> "subprocess.Popen[str]":
        options = {"stdin": subprocess.DEVNULL, "start_new_session": True, **options}
        return self.call(lambda: subprocess.Popen(command, text=True, **options))

    def boot(self) -> None:
        self.thread = ThreadPoolExecutor(1)
        self.call(lambda: libc.call("unshare", CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWPID | CLONE_NEWNET))
        self.init = self.spawn(["env", "--ignore-signal=CHLD", "sleep", "infinity"])
        network.plug(self.number, self.init.pid)
        self.call(self.set_up)
        self.start_munged(self.key)
        for name, daemon in self.daemons.items():
            if name != "munged":
                daemon.start()

    def set_up(self) -> None:
        network.configure(self.number)
        subprocess.run(["sh", "-ec", f"""
            hostname {self.name}
            mount -t proc proc /proc
            mount -t tmpfs -o mode=755 run /run
            mkdir {MUNGE}
            echo {uuid.uuid4()} >/run/boot_id
            mount --bind /run/boot_id /proc/sys/kernel/random/boot_id"""], check=True)
        CONTROLS_FILE.write_bytes(bytes(4 * len(CONTROLS)))
        if self.image:
            disk.mount(self.image)
            disk.free()  # a power loss brings back a filler whose removal was not flushed
            (disk.PLACE / "tmp").mkdir(exist_ok=True)

    def start_munged(self, key: bytes) -> None:
        def prepare() -> None:
            (MUNGE / "key").touch(0o600)
            (MUNGE / "key").write_bytes(key)
            (MUNGE / "pid").unlink(missing_ok=True)

        self.call(prepare)
        self.daemons["munged"].start()
        while not self.call((MUNGE / "pid").exists):
            if self.daemons["munged"].revive() is not None:
                raise RuntimeError(f"munged does not start on {self.name}")
            time.sleep(0.01)

    def power_off(self) -> None:
        """No peer gets a last packet, and no process sees another die."""
        network.unplug(self.number)
        with contextlib.ExitStack() as locks:
            for daemon in self.daemons.values():
                locks.enter_context(daemon.lock)
            self.init.kill()
            for daemon in self.daemons.values():
                daemon.end(0)
        self.init.wait()
        if self.image:
            self.call(disk.cut_power)
        self.thread.shutdown()

    @contextlib.contextmanager
    def control(self, name: str, value: int) -> Iterator[None]:
        def write(number: int) -> None:
            with CONTROLS_FILE.open("r+b") as page:
                os.pwrite(page.fileno(), struct.pack("i", number), 4 * CONTROLS.index(name))

        self.call(lambda: write(value))
        yield
        self.call(lambda: write(0))

    def processes(self) -> dict[int, tuple[str, int]]:
        """Maps each of its processes, by the harness's numbers, to its name and its parent."""
        own = os.readlink(f"/proc/{self.init.pid}/ns/pid")
        found = {}
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, ValueError):
                if os.readlink(f"/proc/{pid}/ns/pid") == own:
                    name, rest = Path(f"/proc/{pid}/stat").read_text().split("(", 1)[1].rsplit(")", 1)
                    found[int(pid)] = name, int(rest.split()[1])
        return found
