"""Reads the RPC language, and encodes by it, apart from Rota's own code.

Run as a program it prints today's definitions, for ../wire/format-N.x. A released file is never made again.
"""

import re
import struct
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
NUMBERS = {"bool": ">I", "uint32_t": ">I", "int32_t": ">i", "uint64_t": ">Q", "int64_t": ">q", "double": ">d"}


def definitions(text):
    """Each on one line, without comments."""
    text = re.sub(r"^[#%].*", "", re.sub(r"/\*.*?\*/", "", text, flags=re.S), flags=re.M)
    found = re.findall(r"^(?:const|typedef) .*?;|^(?:struct|enum|union) .*?\};|^program .*", text, re.M | re.S)
    return [" ".join(definition.split()) for definition in found]


def todays_text():
    """What crosses the wire, and what an execd and a shepherd share."""
    lines = definitions((ROOT / "common/protocol.x").read_text()) + definitions((ROOT / "execd/run.x").read_text())
    lines += [line for line in definitions((ROOT / "spool/records.x").read_text())
              if re.match(r"struct (Note|LogEntry) ", line)]
    return "\n".join(lines) + "\n"


class Layout:
    """The types and procedures of such a text, as they are in one format."""

    def __init__(self, text, version=None):
        self.values = {name: int(value, 0) for name, value in re.findall(r"(\w+) = (-?\w+)", text)}
        self.version = version or self.values["WIRE_FORMAT"]
        self.procedures = {name: (int(number), arguments, result) for result, name, arguments, number
                           in re.findall(r"(\w+) PROC_(\w+)\((\w+)\) = (\d+)", text)}
        self.types = dict(self.declare(typedef) for typedef in re.findall(r"^typedef (.*);", text, re.M))
        for kind, name, body in re.findall(r"^(struct|enum|union) (\w+) .*?\{(.*)\};", text, re.M):
            self.types[name] = getattr(self, f"read_{kind}")(body)

    def declare(self, declaration):
        base, star, name, bracket, size = re.fullmatch(r"(\w+) (\*?)(\w+)([<[]?)(\w*)[]>]?", declaration).groups()
        size = self.values.get(size) or int(size or 2 ** 32 - 1)
        return name, ("optional", base) if star else ("list" if bracket == "<" else "array", base, size) if bracket \
            else base

    def read_struct(self, body):
        fields = {}
        for field in map(str.strip, body.split(";")[:-1]):
            if not field.startswith("Added "):
                fields.update([self.declare(field)])
            elif int(field.rsplit("_", 1)[1]) > self.version:
                break
        return "struct", fields

    def read_enum(self, body):
        return "enum", {name: self.values[name] for name in re.findall(r"(\w+) =", body)}

    def read_union(self, body):
        arms = re.findall(r"((?:case \w+: )+)(.*?);", body)
        return "union", {self.values[case]: self.declare(arm)[1]
                         for cases, arm in arms for case in re.findall(r"case (\w+)", cases)}

    def encode(self, kind, value=None):
        """A field that is left out is zero. A union is a pair."""
        if kind == "void":
            return b""
        if isinstance(kind, str):
            return struct.pack(NUMBERS[kind], value or 0) if kind in NUMBERS else self.encode(self.types[kind], value)
        form, inner, *size = kind
        if form == "struct":
            assert set(value or {}) <= set(inner)
            return b"".join(self.encode(field, (value or {}).get(name)) for name, field in inner.items())
        if form == "enum":
            return struct.pack(">i", inner.get(value, value or 0))
        if form == "union":
            return struct.pack(">i", self.values[value[0]]) + self.encode(inner[self.values[value[0]]], value[1])
        if form == "optional":
            return bytes(4) if value is None else struct.pack(">I", 1) + self.encode(inner, value)
        value = value.encode() if isinstance(value, str) else value
        count = struct.pack(">I", len(value or ())) if form == "list" else b""
        if inner in ("string", "opaque"):
            value = value or bytes(0 if count else size[0])
            return count + value + bytes(-len(value) % 4)
        return count + b"".join(self.encode(inner, item) for item in value or [None] * (0 if count else size[0]))

    def decode(self, kind, stream):
        if kind == "void":
            return None
        if isinstance(kind, str):
            if kind not in NUMBERS:
                return self.decode(self.types[kind], stream)
            return struct.unpack(NUMBERS[kind], stream.read(struct.calcsize(NUMBERS[kind])))[0]
        form, inner, *size = kind
        if form == "struct":
            return {name: self.decode(field, stream) for name, field in inner.items()}
        number = size[0] if form == "array" else self.decode("int32_t", stream)
        if form == "enum":
            return {value: name for name, value in inner.items()}.get(number, number)
        if form == "optional":
            return self.decode(inner, stream) if number else None
        if inner in ("string", "opaque"):
            data = stream.read(number + -number % 4)[:number]
            return data.decode() if inner == "string" else data
        return [self.decode(inner, stream) for _ in range(number)]


TODAY = Layout(todays_text())

if __name__ == "__main__":
    print(todays_text(), end="")
