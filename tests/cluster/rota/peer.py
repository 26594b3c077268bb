"""One end of a connection, as any user of the test's cluster and in any version of the protocol."""

import collections
import ctypes
import io
import os
import pwd
import socket
import struct
import subprocess

from layout import TODAY

PROGRAM, HELLO, LAST_FRAGMENT = 0x20726F74, 1, 1 << 31
SODIUM = ctypes.CDLL("libsodium.so.23")
SODIUM.sodium_init()

Reply = collections.namedtuple("Reply", "code message value")  # the code is None unless it is a refusal
Call = collections.namedtuple("Call", "xid name arguments")


class Closed(Exception):
    pass


def dial(address=None):
    host, port = (address or os.environ["ROTA_QMASTER"]).rsplit(":", 1)
    return socket.create_connection((host, int(port)), timeout=40)


def is_closed(stream):
    """Waits for the other end to say something, or to close."""
    try:
        return stream.recv(1, socket.MSG_PEEK) == b""
    except ConnectionResetError:
        return True


def call_header(xid, number):
    return struct.pack(">10I", xid, 0, 2, PROGRAM, 1, number, 0, 0, 0, 0)


def reply_header(xid):
    return struct.pack(">6I", xid, 1, 0, 0, 0, 0)


def mark(record):
    return struct.pack(">I", LAST_FRAGMENT | len(record)) + record


class Peer:
    def __init__(self, user, stream, layout=TODAY, versions=None):
        """`versions` are the oldest and the newest that it claims to speak."""
        self.user, self.stream, self.layout = pwd.getpwnam(user), stream, layout
        versions = versions or (layout.values.get("WIRE_OLDEST_SPOKEN"), layout.version)
        self.claim = struct.pack(">2I", *versions) if versions[0] else b""  # version 2 says nothing
        self.public, self.secret, self.key_in, self.key_out = (ctypes.create_string_buffer(32) for _ in range(4))
        SODIUM.crypto_kx_keypair(self.public, self.secret)
        self.sent = self.received = self.xid = 0
        self.asked, self.replies, self.calls = {}, {}, collections.deque()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stream.close()

    def munge(self, program, data, *options):
        return subprocess.run([program, "-S", os.environ["ROTA_MUNGE_SOCKET"], *options], input=data, check=True,
                              stdout=subprocess.PIPE, user=self.user.pw_uid, group=self.user.pw_gid).stdout

    def sign(self, header, claim):
        self.stream.sendall(mark(header + self.layout.encode("Credential", self.munge("munge", claim).strip())))

    def verify(self, body):
        return self.munge("unmunge", self.layout.decode("Credential", io.BytesIO(body)), "-m", "/dev/null")

    def greet(self):
        self.xid += 1
        claim = b"rota greeting 1\0" + self.public.raw + self.claim.ljust(32, b"\0")
        self.sign(call_header(self.xid, HELLO), claim)
        self.welcomed_with = self.verify(self.read_record()[24:])
        assert SODIUM.crypto_kx_client_session_keys(self.key_in, self.key_out, self.public, self.secret,
                                                    self.welcomed_with[48:80]) == 0
        return self

    def welcome(self):
        greeting = self.read_record()
        key = self.verify(greeting[40:])[16:48]
        assert SODIUM.crypto_kx_server_session_keys(self.key_in, self.key_out, self.public, self.secret, key) == 0
        self.sign(reply_header(*struct.unpack(">I", greeting[:4])),
                  b"rota welcome 1\0\0" + key + self.public.raw + self.claim)
        return self

    def read(self, size):
        data = bytearray()
        while len(data) < size:
            if is_closed(self.stream):
                raise Closed
            data += self.stream.recv(size - len(data))
        return bytes(data)

    def read_record(self):
        return self.read(struct.unpack(">I", self.read(4))[0] & ~LAST_FRAGMENT)

    def seal(self, header, body):
        header += struct.pack(">I", len(body) + 16)
        sealed = ctypes.create_string_buffer(len(body) + 16)
        SODIUM.crypto_aead_chacha20poly1305_ietf_encrypt(
            sealed, None, body, ctypes.c_ulonglong(len(body)), header, ctypes.c_ulonglong(len(header)), None,
            self.sent.to_bytes(12, "little"), self.key_out)
        self.sent += 1
        return mark(header + sealed.raw)

    def receive(self):
        """Takes one call or reply, which must be exactly what its layout says."""
        record = self.read_record()
        xid, is_reply, _, _, _, number = struct.unpack(">6I", record[:24])
        start = 28 if is_reply else 44
        plain = ctypes.create_string_buffer(len(record) - start - 16)
        assert SODIUM.crypto_aead_chacha20poly1305_ietf_decrypt(
            plain, None, None, record[start:], ctypes.c_ulonglong(len(record) - start), record[:start],
            ctypes.c_ulonglong(start), self.received.to_bytes(12, "little"), self.key_in) == 0
        self.received += 1
        body = io.BytesIO(plain.raw)
        if not is_reply:
            name = next(name for name, row in self.layout.procedures.items() if row[0] == number)
            self.calls.append(Call(xid, name, self.layout.decode(self.layout.procedures[name][1], body)))
        elif problem := self.layout.decode(("optional", "Problem"), body):
            self.replies[xid] = Reply(str(problem["code"]).removeprefix("ROTA_ERROR_"), problem["message"], None)
        else:
            self.replies[xid] = Reply(None, "", self.layout.decode(self.layout.procedures[self.asked[xid]][2], body))
        assert body.read() == b""

    def prepare(self, name, arguments=None, body=None):
        """Returns a call's record. Records must be sent in the order in which they are made."""
        number, kind, _ = self.layout.procedures[name]
        self.xid += 1
        self.asked[self.xid] = name
        return self.seal(call_header(self.xid, number), self.layout.encode(kind, arguments) if body is None else body)

    def reply(self, xid):
        while xid not in self.replies:
            self.receive()
        return self.replies.pop(xid)

    def call(self, name, arguments=None, body=None):
        self.stream.sendall(self.prepare(name, arguments, body))
        return self.reply(self.xid)

    def get(self, name, arguments=None):
        reply = self.call(name, arguments)
        assert reply.code is None, reply.message
        return reply.value

    def await_call(self, name):
        while not (found := [call for call in self.calls if call.name == name]):
            self.receive()
        self.calls.remove(found[0])
        return found[0]

    def answer(self, call, result=None):
        body = bytes(4) + self.layout.encode(self.layout.procedures[call.name][2], result)
        self.stream.sendall(self.seal(reply_header(call.xid), body))


def connect(user, address=None, **options):
    return Peer(user, dial(address), **options).greet()


def submission(**spec):
    """Of a job that is held and runs `true`, unless the spec says otherwise."""
    null = {"path": "/dev/null"}
    return {"token": os.urandom(16), "submit_host": "head",
            "spec": {"name": "made", "hold": True, "start_mode": "START_COMMAND", "command": "true",
                     "submit_dir": "/", "workdir": "/", "output": null, "error": null, **spec}}


def registration(host, slots=0, runs=()):
    hardware = {"arch": "x86_64", "sockets": 1, "cores": 1, "threads": 1, "slots": slots, "memory": 1 << 30}
    return {"host": host, "incarnation": "first", "hardware": hardware, "runs": list(runs)}


class Port:
    """Listens on loopback for one of Rota's programs."""

    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.socket.settimeout(40)
        self.address = "%s:%d" % self.socket.getsockname()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def accept(self, user, **options):
        stream = self.socket.accept()[0]
        stream.settimeout(40)
        return Peer(user, stream, **options).welcome()
