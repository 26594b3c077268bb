"""Each machine has a link to the harness's own network namespace, which routes and drops packets."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path


def address(number: int) -> str:
    return f"10.77.{number}.2"


def ip(*lines: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(lines) + "\n", text=True, check=True)


def start_routing() -> None:
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    ip("route add blackhole 10.77.0.0/16")  # a machine that is off is silent


def plug(number: int, pid: int) -> None:
    ip(f"link add port{number} type veth peer name eth0 netns {pid}",
       f"address add 10.77.{number}.1/24 dev port{number}", f"link set port{number} up")


def configure(number: int) -> None:
    """On the machine itself."""
    ip("link set lo up", f"address add {address(number)}/24 dev eth0", "link set eth0 up",
       f"route add default via 10.77.{number}.1")


def unplug(number: int) -> None:
    ip(f"link delete port{number}")


@contextlib.contextmanager
def dropping(selectors: list[str], owner: int) -> Iterator[None]:
    """Drops in silence what the selectors of ip-rule(8) match. `owner` keeps equal rules apart."""
    ip(*(f"rule add pref {100 + owner} {selector} blackhole" for selector in selectors))
    try:
        yield
    finally:
        ip(*(f"rule delete pref {100 + owner} {selector} blackhole" for selector in selectors))
