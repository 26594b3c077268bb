"""What someone on the path between a command and the qmaster can do: nothing."""

import os
import socket
import struct
import subprocess
import threading

import pytest

LAST_FRAGMENT = 1 << 31


def dial():
    host, port = os.environ["ROTA_QMASTER"].rsplit(":", 1)
    return socket.create_connection((host, int(port)), timeout=30)


def read_record(stream):
    """Returns one record with its mark, or nothing once the other end has closed."""
    try:
        mark = stream.recv(4, socket.MSG_WAITALL)
        return mark and mark + stream.recv(struct.unpack(">I", mark)[0] & ~LAST_FRAGMENT, socket.MSG_WAITALL)
    except ConnectionResetError:
        return b""


class Relay:
    """Carries one command's first connection, and passes its sealed call through `tamper`."""

    def __init__(self, tamper=lambda record: [record]):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.env = {"ROTA_QMASTER": f"127.0.0.1:{self.listener.getsockname()[1]},{os.environ['ROTA_QMASTER']}"}
        self.calls, self.answers = [], []
        self.thread = threading.Thread(target=self.carry, args=(tamper,), daemon=True)
        self.thread.start()

    def carry(self, tamper):
        with self.listener:
            command = self.listener.accept()[0]
        with command, dial() as qmaster:
            self.calls.append(read_record(command))
            qmaster.sendall(self.calls[0])
            command.sendall(read_record(qmaster))
            self.calls.append(read_record(command))
            for record in tamper(self.calls[1]):
                qmaster.sendall(record)
                self.answers.append(read_record(qmaster))

    def submit(self, sh):
        """The relay keeps the answer to itself, so the command has to try again without it."""
        job = sh.out("qsub -terse -h -N quiet-name -v TOKEN=hunter2", stdin="echo swordfish\n", env=self.env)
        self.thread.join()
        return job.strip()


def test_a_lost_answer_makes_no_second_job(cluster, sh):
    relay = Relay()
    job = relay.submit(sh)
    assert relay.answers[0]
    assert list(cluster.states()) == [job]


def test_a_call_can_not_be_read(cluster, sh):
    relay = Relay()
    relay.submit(sh)
    assert len(relay.calls[1]) > 200
    assert not [word for word in (b"quiet-name", b"hunter2", b"swordfish") if word in b"".join(relay.calls)]


@pytest.mark.parametrize("offset", [4, 27, 60, -1], ids=["xid", "procedure", "body", "tag"])
def test_a_changed_call_is_not_answered(cluster, sh, offset):
    def flip(record):
        changed = bytearray(record)
        changed[offset] ^= 1
        return [changed]

    relay = Relay(flip)
    relay.submit(sh)
    assert relay.answers == [b""]


def test_a_repeated_call_is_not_answered(cluster, sh):
    relay = Relay(lambda record: [record, record])
    relay.submit(sh)
    assert [bool(answer) for answer in relay.answers] == [True, False]


def test_a_recorded_connection_can_not_be_played_again(cluster, sh):
    relay = Relay(lambda record: [])
    job = relay.submit(sh)
    with dial() as qmaster:
        qmaster.sendall(relay.calls[0])
        assert b"MUNGE:" not in read_record(qmaster)
        assert read_record(qmaster) == b""
    assert list(cluster.states()) == [job]


def test_a_greeting_that_another_user_signed_again_gets_no_job(cluster, sh, login):
    def munge(program, data, *options):
        return subprocess.run([program, "-S", os.environ["ROTA_MUNGE_SOCKET"], *options], input=data, check=True,
                              stdout=subprocess.PIPE, user=login("user3").entry.pw_uid).stdout

    with socket.create_server(("127.0.0.1", 0)) as listener, dial() as qmaster:
        listener.settimeout(30)
        qsub = sh.start("qsub -h -b y -v TOKEN=hunter2 true", env={"ROTA_QMASTER": "%s:%d" % listener.getsockname()})
        with listener.accept()[0] as command:
            greeting = read_record(command)
            credential = munge("munge", munge("unmunge", greeting[48:].rstrip(b"\0"), "-m", "/dev/null"))
            record = greeting[4:44] + struct.pack(">I", len(credential)) + credential + bytes(-len(credential) % 4)
            qmaster.sendall(struct.pack(">I", LAST_FRAGMENT | len(record)) + record)
            welcome = read_record(qmaster)
            command.sendall(welcome)
            assert b"MUNGE:" in welcome and read_record(command) == b""
    assert "Unauthorized credential" in qsub.communicate(timeout=30)[1] and not cluster.states()


def test_a_call_without_a_greeting_is_denied(cluster):
    program, version, get_cluster, denied = 0x20726F74, 1, 9, 1
    with dial() as qmaster:
        qmaster.sendall(struct.pack(">11I", LAST_FRAGMENT | 40, 7, 0, 2, program, version, get_cluster, 0, 0, 0, 0))
        assert struct.unpack(">3I", read_record(qmaster)[4:16]) == (7, 1, denied)
