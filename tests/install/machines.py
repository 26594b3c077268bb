"""Debian machines on a bridge, within the namespaces and cgroups that tests/install/run has made."""

import os
import shlex
import subprocess
import time
from pathlib import Path

PACKAGES = Path(os.environ["PACKAGE_DIR"])
CGROUPS = [Path(path) for path in os.environ["INSTALL_CGROUPS"].split()]
ADDRESSES = {name: f"192.0.2.{number}" for number, name in enumerate(["head", "node1", "node2", "node3"], 1)}
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"}


def outside(command):
    return subprocess.run(["bash", "-ec", command], check=True, text=True, stdout=subprocess.PIPE).stdout


def until(probe, what):
    deadline = time.monotonic() + 60
    while not (value := probe()):
        assert time.monotonic() < deadline, f"waited a minute for {what}"
        time.sleep(0.1)
    return value


class Machine:
    def __init__(self, name):
        self.name = name
        if "bridge0" not in outside("ip link"):
            outside("ip link add bridge0 up type bridge")
        outside(f"""ip netns add {name}
                    ip link add {name} up master bridge0 type veth peer name eth0 netns {name}
                    ip -n {name} address add {ADDRESSES[name]}/24 dev eth0
                    ip -n {name} link set eth0 up
                    mkdir /run/{name}""")
        entering = "".join(f"mkdir {cgroup / name}; echo $$ >{cgroup / name}/cgroup.procs; " for cgroup in CGROUPS)
        boot = shlex.join(map(str, [Path(__file__).with_name("boot"), PACKAGES / "root", f"/run/{name}", name]))
        self.process = subprocess.Popen(
            ["sh", "-ec", f"{entering} exec nsenter --net=/run/netns/{name} "
                          f"unshare --mount --uts --ipc --pid --cgroup --kill-child {boot}"], stdin=subprocess.DEVNULL)

    def await_boot(self):
        def find_systemd():
            assert self.process.poll() is None, f"{self.name} did not boot"
            return subprocess.run(["pgrep", "-xP", str(self.process.pid), "systemd"], capture_output=True).stdout

        self.pid = int(until(find_systemd, f"{self.name}'s systemd"))
        until(lambda: self.run("systemctl is-active multi-user.target").returncode == 0, f"{self.name} to boot")
        self.write("/etc/hosts", "127.0.0.1 localhost\n" + "".join(f"{ip} {name}\n" for name, ip in ADDRESSES.items()))

    def run(self, command, user="root"):
        shell = ["bash", "-e", "-o", "pipefail", "-c", "cd\n" + command]
        if user != "root":
            shell = ["su", "-", user, "-c", shlex.join(shell)]
        return subprocess.run(["nsenter", "-t", str(self.pid), "-m", "-u", "-i", "-n", "-p", *shell], text=True,
                              env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)

    def out(self, command, user="root"):
        done = self.run(command, user)
        assert done.returncode == 0, f"{self.name}: {command}\n{done.stdout}{done.stderr}"
        return done.stdout

    def path(self, path):
        return Path(f"/proc/{self.pid}/root{path}")

    def write(self, path, content, mode=0o644):
        self.path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
        self.path(path).chmod(mode)

    def stop(self):
        print(self.run("journalctl --lines 30 --unit 'rota-*'").stdout)
        self.process.kill()
        self.process.wait()
