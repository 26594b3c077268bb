"""Runs `rota web` beside the test cluster, and calls it. Answers must be as /openapi.json describes them.

    with Web() as web:
        user1 = web.caller(token_of(sh))
        job = user1.ok("POST", "/api/v1/jobs", {"command": ["true"]})["id"]
"""

import contextlib
import http.client
import itertools
import json
import os
import re
import subprocess
import time
import urllib.parse

import jsonschema

PATIENCE = float(os.environ.get("COMPAT_PATIENCE", "40"))
PORTS = itertools.count(6821)  # the tests have a network of their own, where nothing else uses these


def token_of(shell, options=""):
    return shell.out(f"rota token {options}").strip()


class Answer:
    def __init__(self, response):
        self.status, self.headers = response.status, response.headers
        self.text = response.read().decode()
        is_json = self.text and self.headers.get_content_type() == "application/json"
        self.json = json.loads(self.text) if is_json else None


class Description:
    """The served OpenAPI document. `met` gathers the operations that have succeeded."""

    def __init__(self, document):
        self.document = document
        self.resolver = jsonschema.RefResolver.from_schema(document)
        self.operations = {
            (method.upper(), path): operation
            for path, methods in document.get("paths", {}).items()
            for method, operation in methods.items()
            if method != "parameters"
        }
        self.met = set()

    def follow(self, part):
        return self.resolver.resolve(part["$ref"])[1] if "$ref" in part else part

    def validate(self, value, schema):
        jsonschema.Draft202012Validator(schema, resolver=self.resolver).validate(value)

    def check(self, method, target, body, status, kind, reply):
        """Checks an answer, and also a request that was accepted."""
        url = urllib.parse.urlsplit(target)
        for (known, path), operation in self.operations.items():
            if known != method or not re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path) + "/?", url.path):
                continue
            responses = operation["responses"]
            described = self.follow(responses[str(status) if status < 400 else "default"])["content"][kind]
            if reply is not None:
                self.validate(reply, described["schema"])
            if status < 400:
                self.met.add((method, path))
                names = {self.follow(each)["name"] for each in operation.get("parameters", [])}
                assert set(urllib.parse.parse_qs(url.query)) <= names
                if isinstance(body, dict):
                    self.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
            return


class Events:
    """An open stream. Each event is its data, with its id added."""

    def __init__(self, response, description):
        self.response, self.description = response, description

    def __iter__(self):
        fields, deadline = {}, time.monotonic() + PATIENCE
        while line := self.response.readline().decode():
            assert time.monotonic() < deadline, f"waited {PATIENCE:.0f} s for an event"
            if line != "\n":
                name, value = line[:-1].split(": ", 1)
                assert name in ("id", "event", "data") and name not in fields
                fields[name] = value
                continue
            whole, fields = fields, {}
            if "data" in whole:
                event = json.loads(whole["data"])
                self.description.validate(event, {"$ref": "#/components/schemas/Event"})
                assert event["type"] == whole["event"]
                yield {**event, "id": whole["id"]}

    def through(self, **wanted):
        """Returns the next events, up to the first that has these values."""
        seen = []
        for event in self:
            seen.append(event)
            if wanted.items() <= event.items():
                return seen
        raise AssertionError(f"the stream ended before {wanted}: {seen}")


class Caller:
    def __init__(self, web, headers):
        self.web, self.headers = web, headers

    def call(self, method, target, body=None, headers=None):
        """A dict is sent as JSON, and a text or bytes as they are."""
        sent, own = body.encode() if isinstance(body, str) else body, self.headers
        if isinstance(body, dict):
            sent, own = json.dumps(body).encode(), {**own, "Content-Type": "application/json"}
        with self.web.connect() as connection:
            connection.request(method, target, sent, {**own, **(headers or {})})
            answer = Answer(connection.getresponse())
        kind = answer.headers.get_content_type()
        self.web.description.check(method, target, body, answer.status, kind, answer.json)
        return answer

    def ok(self, method, target, body=None, headers=None):
        """Returns the JSON of a request that must succeed."""
        answer = self.call(method, target, body, headers)
        assert answer.status in (200, 201), f"{method} {target}: {answer.status} {answer.text}"
        return answer.json

    def get(self, target):
        return self.ok("GET", target)

    @contextlib.contextmanager
    def events(self, query="", after=None):
        """Yields the stream once it is open."""
        target = f"/api/v1/events?{query}".rstrip("?")
        with self.web.connect() as connection:
            connection.request("GET", target, headers={**self.headers, **({"Last-Event-ID": after} if after else {})})
            response = connection.getresponse()
            assert response.status == 200, response.read()
            self.web.description.check("GET", target, None, 200, response.headers.get_content_type(), None)
            events = Events(response, self.web.description)
            assert len(events.through(type="open")) == 1
            yield events


class Web:
    """The process, on a free port of loopback. `tls` is the ssl context that trusts its certificate."""

    def __init__(self, *options, tls=None, port=None):
        self.tls, self.port = tls, port or next(PORTS)
        command = ["rota", "web", "--listen", f"127.0.0.1:{self.port}", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        said = self.process.stdout.readline().decode()
        assert said.startswith("serving on "), "rota web did not start"
        self.url = said.split()[-1]
        self.anyone = Caller(self, {})
        self.description = Description({})
        self.description = Description(self.anyone.get("/openapi.json"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.stdout.close()
        assert self.process.wait(PATIENCE) == 0

    def connect(self):
        if self.tls:
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE, context=self.tls)
        else:
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        return contextlib.closing(connection)

    def caller(self, token):
        return Caller(self, {"Authorization": f"Bearer {token}"})
