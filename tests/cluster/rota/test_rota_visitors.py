"""What one user, or someone unknown, can take of the qmaster is bounded, and leaves the others served."""

import contextlib
import os
import re
import signal
import socket
import struct
from pathlib import Path

import pytest

from peer import Closed, connect, dial, is_closed, submission


@pytest.fixture
def keep():
    """Closes what it is given when the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


def log():
    return (Path(os.environ["ROTA_CLUSTER"]) / "qmaster.log").read_text()


def test_connections_are_limited_for_each_user(cluster, sh, login, keep):
    cluster.apply('<settings max-connections-per-user="3"/>')
    held = [keep(connect("user4")) for _ in range(4)]
    assert [peer.call("PULSE").code for peer in held] == [None, None, None, "NOT_SERVING"]
    assert "limit of 3 connections for each user (max-connections-per-user)" in held[3].call("LIST").message
    assert [keep(connect("root")).call("PULSE").code for _ in range(4)] == [None] * 4
    sh.out("qstat")
    qstat = login("user4").start("qstat")
    held[0].stream.close()
    assert qstat.communicate(timeout=40) == ("", "") and qstat.returncode == 0


def test_requests_are_limited_for_each_user(cluster, sh, keep):
    cluster.apply('<settings max-requests-per-user="5"/>')
    eager, other = keep(connect("user3")), keep(connect("user2"))
    eager.stream.sendall(b"".join(eager.prepare("LIST") for _ in range(200)))
    replies = [eager.reply(xid) for xid in eager.asked]
    assert replies[0].code is None
    assert [reply for reply in replies if "limit of 5 requests a second for each user" in reply.message]
    assert other.call("LIST").code is None
    jobs = sh.out("for _ in 1 2 3 4 5 6 7; do qsub -terse -h -b y true; done").split()
    assert sorted(cluster.states()) == sorted(jobs) and len(jobs) == 7


def stall(keep, job, count):
    """Asks for a script so many times, and reads no answer."""
    reader = keep(connect("user1"))
    reader.stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    reader.stream.sendall(b"".join(reader.prepare("GET_PAYLOAD", job) for _ in range(count)))
    return reader


def test_a_stalled_reader_holds_bounded_memory(cluster, sh, login, keep):
    # One answer is more than the kernel takes of a stalled connection.
    payload = {"script": b"#" * (4 << 20), "environment": b"".join(b"V%d=%100000d\0" % (n, n) for n in range(15))}
    with connect("user1") as owner:
        job = owner.get("SUBMIT", {**submission(start_mode="START_SCRIPT"), "payload": payload})["job"]
    cluster.apply('<settings max-buffered-per-user="8M"/>')
    asker = keep(connect("user1"))
    readers = []
    while (refusal := asker.call("LIST")).code is None:
        readers.append(stall(keep, job, 100))
        assert len(readers) < 50
    assert "limit of 8M for each user (max-buffered-per-user)" in refusal.message
    assert login("user2").out("qsub -sync y -o /dev/null -j y -b y true")
    for reader in readers:
        reader.stream.close()
    sh.until(lambda: asker.call("LIST").code is None, "the memory to be given back")


def test_records_that_never_end_hold_bounded_memory(cluster, keep):
    cluster.apply('<settings max-buffered-per-user="4M"/>')
    sender = keep(connect("user3"))
    sender.stream.sendall(struct.pack(">I", 15 << 20))
    with contextlib.suppress(ConnectionError):
        sender.stream.sendall(bytes(1 << 20))
    assert is_closed(sender.stream)
    cluster.admin.until(lambda: re.search("user3: .* twice the limit of 4194304 bytes", log()), "the log's line")
    assert keep(connect("user3")).call("LIST").code is None


@pytest.mark.parametrize(("is_known", "size"), [(False, 4097), (True, 17 << 20)])
def test_a_record_over_the_limit_ends_its_connection(keep, is_known, size):
    stream = keep(connect("user3")).stream if is_known else keep(dial())
    stream.sendall(struct.pack(">I", size))
    assert is_closed(stream)


def test_the_oldest_silent_connections_make_room(cluster, sh, keep):
    cluster.apply('<settings max-unknown-connections="20"/>')
    known = keep(connect("user1"))
    known.get("PULSE")
    silent = [keep(dial()) for _ in range(50)]
    sh.out("qstat")
    assert all(map(is_closed, silent[:30]))
    silent[-1].setblocking(False)
    with pytest.raises(BlockingIOError):
        silent[-1].recv(1)
    assert known.call("LIST").code is None and "more than 20 connections" in log()


def test_connections_beyond_a_users_limit_are_not_kept_either(cluster, keep):
    cluster.apply('<settings max-connections-per-user="1" max-unknown-connections="16"/>')
    first, *surplus = [keep(connect("user2")) for _ in range(20)]
    assert first.call("PULSE").code is None
    with pytest.raises((Closed, ConnectionError)):
        surplus[0].call("PULSE")


def test_users_take_turns(cluster, admin, keep):
    """Job ids tell the order in which requests were served."""
    eager = [keep(connect("user1")) for _ in range(10)]
    other = keep(connect("user2"))
    for peer in (*eager, other):
        peer.get("PULSE")
    qmaster = int(admin.out("rota daemon pid qmaster"))
    os.kill(qmaster, signal.SIGSTOP)
    try:
        for peer in eager:
            costly = [peer.prepare("EDIT_CONFIG", {"dry_run": True}) for _ in range(100)]
            peer.stream.sendall(b"".join([*costly, peer.prepare("SUBMIT", submission())]))
        other.stream.sendall(other.prepare("SUBMIT", submission()))
    finally:
        os.kill(qmaster, signal.SIGCONT)
    late, *early = [peer.reply(peer.xid).value["job"] for peer in (other, *eager)]
    assert late < sorted(early)[len(early) // 2]


def test_users_take_turns_at_the_history(cluster, admin, keep):
    """A submit that follows an ended job reads the spool too, and does not wait for all of a user's queries."""
    ended = int(admin.out("qsub -terse -sync y -o /dev/null -j y -b y true").split()[0])
    eager = keep(connect("user1"))
    follower = {**submission(dependencies=[{"kind": "AFTER_SUCCESS", "job": ended}]), "dry_run": True}
    eager.stream.sendall(b"".join([*(eager.prepare("HISTORY", {"jobs": [ended]}) for _ in range(250)),
                                   eager.prepare("SUBMIT", follower)]))
    assert eager.reply(eager.xid).code is None and len(eager.replies) < 250
