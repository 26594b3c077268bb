"""A command does not wait for the hosts that called before it."""

import contextlib
import os
import socket
import socketserver
import struct
import subprocess
import threading

PROGRAM, VERSION, HELLO, LAST_FRAGMENT = 0x20726F74, 1, 1, 1 << 31


def receive_message(stream):
    """One of munged's, whose header ends with the size of its body."""
    header = stream.recv(11, socket.MSG_WAITALL)
    return header + stream.recv(struct.unpack(">I", header[7:])[0], socket.MSG_WAITALL)


class SlowMunged(socketserver.ThreadingUnixStreamServer):
    """Passes requests on to the cluster's munged, but holds back those of a test's hosts."""

    def __init__(self, path):
        super().__init__(str(path), socketserver.BaseRequestHandler)
        path.chmod(0o777)
        self.held, self.released = set(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request, _):
        message = receive_message(request)
        if b"MUNGE:host" in message:
            self.held.add(message[11:])
            self.released.wait()
        with socket.socket(socket.AF_UNIX) as munged, contextlib.suppress(BrokenPipeError):
            munged.connect(os.environ["ROTA_MUNGE_SOCKET"])
            munged.sendall(message)
            request.sendall(receive_message(munged))


def greet_as_host(address, number):
    stream = socket.create_connection(address, timeout=30)
    record = struct.pack(">11I", 0, 0, 2, PROGRAM, VERSION, HELLO, 0, 0, 0, 0, 16) + b"MUNGE:host%06d" % number
    stream.sendall(struct.pack(">I", LAST_FRAGMENT | len(record)) + record)
    return stream


def test_a_command_is_served_while_hosts_wait_for_munged(sh):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    with contextlib.ExitStack() as stack:
        munged = stack.enter_context(SlowMunged(sh.cwd / "munge"))
        stack.callback(munged.shutdown)
        qmaster = sh.start("exec rota-qmaster --listen %s:%d --spool spool --ready-fd 1" % address,
                           env={"ROTA_MUNGE_SOCKET": munged.server_address}, stderr=subprocess.DEVNULL)
        stack.callback(qmaster.communicate, timeout=40)
        stack.callback(qmaster.terminate)
        stack.callback(munged.released.set)
        assert qmaster.stdout.read(1)

        hosts = [stack.enter_context(greet_as_host(address, number)) for number in range(50)]
        sh.until(lambda: munged.held, "the first host to be checked")
        assert sh.out("ROTA_QMASTER=%s:%d qsub -terse -h -b y true" % address) == "1\n"
        assert len(munged.held) < len(hosts) / 2
        munged.released.set()
        assert all(host.recv(4) for host in hosts) and len(munged.held) == len(hosts)
