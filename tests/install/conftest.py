"""A head and two hosts, brought up by the examples of the admin's guide."""

import sys
from pathlib import Path

import pytest
from machines import Machine

sys.path.append(str(Path(__file__).parents[1] / "cluster/rota"))
from guide import examples  # noqa: E402


def let_root_in(head, hosts):
    head.out("ssh-keygen -q -N '' -f .ssh/id_rsa -t ed25519; echo StrictHostKeyChecking accept-new >.ssh/config")
    for host in hosts:
        host.write("/root/.ssh/authorized_keys", head.out("cat .ssh/id_rsa.pub"))


@pytest.fixture(scope="session")
def machines(request):
    head, *hosts = everyone = [Machine(name) for name in ("head", "node1", "node2")]
    for machine in everyone:
        machine.await_boot()
        request.addfinalizer(machine.stop)
        machine.out("mkdir -p .ssh")
    let_root_in(head, hosts)
    for example in examples("admin-guide.md"):
        for machine in {"head": [head], "hosts": hosts, "all": everyone, "source": []}[example.on]:
            example.check(machine.run(example.code))
    return everyone


@pytest.fixture
def head(machines):
    return machines[0]


@pytest.fixture
def node1(machines):
    return machines[1]
