"""Bearer tokens, and the process of `rota web` that carries them to the qmaster."""

import base64
import contextlib
import json
import os
import pwd
import re
import resource
import socket
import ssl
from pathlib import Path

import pytest
from peer import Peer, dial
from web import Web, token_of

ME = "/api/v1/me"
HELD = {"command": ["true"], "hold": True}


@pytest.fixture(scope="module")
def web():
    with Web() as served:
        yield served


def id_of(shell, note):
    [found] = [row.split()[0] for row in shell.out("rota token list").splitlines() if row.endswith(f" {note}")]
    return found


def secret_of(token):
    return base64.urlsafe_b64decode(token.removeprefix("rota_") + "=")


def test_only_a_token_that_the_qmaster_has_issued_is_taken(web, sh):
    assert web.caller(token_of(sh)).get(ME)["user"] == "user1"
    for caller, words in [(web.anyone, "Authorization: Bearer"), (web.caller("eyJhbGci"), "no token of Rota's"),
                          (web.caller("rota_" + "A" * 43), "unknown, revoked or expired")]:
        answer = caller.call("POST", "/api/v1/jobs", b"#!/bin/sh\n" + b"\n" * (3 << 20))
        assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, 'Bearer realm="rota"')
        assert words in answer.json["error"]["message"]


def test_each_request_on_a_connection_stands_on_its_own_token(web, sh, admin):
    seen, tokens = [], [token_of(admin), None, token_of(sh), "rota_" + "A" * 43]
    with web.connect() as connection:
        for token in tokens + tokens:
            connection.request("GET", ME, headers={"Authorization": f"Bearer {token}"} if token else {})
            seen.append(json.load(connection.getresponse()).get("user"))
    assert seen == ["root", None, "user1", None] * 2


def test_revoking_a_token_ends_its_stream_and_spares_the_others(web, sh):
    doomed, spared = web.caller(token_of(sh, "--note doomed")), web.caller(token_of(sh))
    number = id_of(sh, "doomed")
    with doomed.events() as events:
        assert sh.out(f"rota token revoke {number}") == f"revoked token {number} of user1\n"
        assert "revoked" in events.through(type="closed")[-1]["message"]
        assert list(events) == []
    assert (doomed.call("GET", ME).status, spared.call("GET", ME).status) == (401, 200)
    assert f"no token {number}" in sh.run(f"rota token revoke {number}").stderr


def test_only_its_owner_and_managers_list_and_revoke_a_token(web, login, admin):
    owner, other = login("user3"), login("user4")
    tokens = [token_of(owner, "--note kept"), token_of(owner), token_of(owner)]
    assert "user3" not in other.out("rota token list")
    for words in ("list --user user3", "list --user '*'", f"revoke {id_of(owner, 'kept')}", f"revoke {tokens[0]}",
                  "revoke --all --user user3"):
        assert "manager" in other.run(f"rota token {words}").stderr
    assert "kept" in admin.out("rota token list --user '*'")
    owner.out(f"rota token revoke {tokens[1]}")
    assert [web.caller(token).call("GET", ME).status for token in tokens] == [200, 401, 200]
    admin.out("rota token revoke --all --user user3")
    assert [web.caller(token).call("GET", ME).status for token in tokens] == [401] * 3


def test_a_token_expires(web, sh):
    caller = web.caller(token_of(sh, "--lifetime 1s --note brief"))
    sh.until(lambda: caller.call("GET", ME).status == 401, "the token's end")
    assert "brief" not in sh.out("rota token list")


def test_the_site_limits_a_tokens_lifetime(cluster, sh, admin):
    def lifetime(command):
        sh.out(command)
        return json.loads(admin.out("rota audit --json --user user1").splitlines()[-1])["detail"].split("=")[-1]

    assert (lifetime("rota token"), lifetime("scontrol token")) == ('"24:00:00"', '"00:30:00"')
    assert "max-token-lifetime" in sh.run("rota token --lifetime 91d").stderr
    cluster.apply('<settings max-token-lifetime="1:00:00"/>')
    assert lifetime("rota token") == '"01:00:00"'
    assert "max-token-lifetime" in sh.run("scontrol token lifespan=3601").stderr
    assert "your own" in sh.run("scontrol token username=root").stderr
    for words in ("--lifetime 0", "--lifetime soon", "--user user2", "revoke", "list extra"):
        assert sh.run(f"rota token {words}").returncode == 2


def test_a_user_has_at_most_a_thousand_tokens(login):
    shell = login("user4")
    with Peer("user4", dial()).greet() as peer:
        orders = [{"secret": os.urandom(32), "lifetime_s": 600, "note": ""} for _ in range(1000)]
        peer.stream.sendall(b"".join(peer.prepare("ISSUE_PASS", order) for order in orders))
        assert peer.reply(peer.xid).code is None
    assert "the limit of 1000 tokens" in shell.run("rota token").stderr
    assert len(shell.out("rota token revoke --all").splitlines()) == 1000
    token_of(shell)


def test_the_spool_keeps_tokens_and_revocations_but_no_secret(web, sh, admin):
    kept, revoked = token_of(sh, "--note stored-note"), token_of(sh)
    sh.out(f"rota token revoke {revoked}")
    admin.out("rota daemon stop qmaster")
    stored = b"".join(path.read_bytes() for path in Path(os.environ["ROTA_CLUSTER"]).glob("qmaster*/**/*.db"))
    admin.out("rota daemon start qmaster")
    assert b"stored-note" in stored and secret_of(kept) not in stored
    assert [web.caller(token).call("GET", ME).status for token in (kept, revoked)] == [200, 401]
    admin.until(lambda: admin.out("sinfo -h -t idle -o %D") == "3\n", "the hosts")


def test_even_roots_token_issues_no_token_and_changes_no_configuration(admin):
    with Peer("nobody", dial()).greet() as peer:
        assert peer.call("PRESENT_PASS", secret_of(token_of(admin))).code is None
        assert peer.call("WHO_AM_I").value["is_manager"]
        for name in ("ISSUE_PASS", "REVOKE_PASSES", "EDIT_CONFIG", "GET_PAYLOAD", "BACKUP", "SET_TIMETABLE"):
            assert peer.call(name)[:2] == ("DENIED", "a token is not enough for this; log in")


def test_the_audit_log_names_the_token_and_a_note_stays_text(web, sh, admin):
    root = web.caller(token_of(admin, r"--note $'\e[2J\nforged audited'"))
    number = id_of(admin, r"\x1b[2J\x0aforged audited")
    job = web.caller(token_of(sh)).ok("POST", "/api/v1/jobs", HELD)["id"]
    root.ok("DELETE", f"/api/v1/jobs/{job}")
    log = admin.out("rota audit --user root")
    assert re.search(rf"root@\S+/token{number} .*{job}", log.splitlines()[-1])
    assert "\x1b" not in log and "\nforged" not in log


# ---- The process ----


def test_the_process_is_not_root_nor_anyone_whom_the_qmaster_trusts(web, admin):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{web.process.pid}/status").read_text().splitlines())
    assert {pwd.getpwuid(int(uid)).pw_name for uid in status["Uid"].split()} in ({"nobody"}, {"rota-web"})
    assert "0" not in status["Gid"].split() + status["Groups"].split() and int(status["CapPrm"], 16) == 0
    for user in ("root", "$ROTA_SERVICE_USER"):
        assert "whom the qmaster trusts" in admin.run(f"rota web --user {user}").stderr


def test_it_serves_beyond_loopback_only_with_tls_or_when_told(web, admin):
    for options, status, words in [
        ("--listen 0.0.0.0:6820", 1, "in the clear"), (f"--listen 127.0.0.1:{web.port}", 1, "can't listen"),
        ("--listen 6820", 2, "HOST:PORT"), ("--tls-key key", 2, "go together"),
        ("--tls-cert /dev/null --tls-key /dev/null", 1, "must be in PEM"),
    ]:
        done = admin.run(f"rota web {options}")
        assert done.returncode == status and words in done.stderr, done


def test_it_serves_tls_with_a_key_that_only_root_reads(sh, admin):
    admin.out("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert "
              "-subj /CN=head -addext subjectAltName=IP:127.0.0.1 && chmod 600 key")
    trust = ssl.create_default_context(cafile=admin.cwd / "cert")
    with Web("--tls-cert", admin.cwd / "cert", "--tls-key", admin.cwd / "key", "--private-metrics", tls=trust) as web:
        caller = web.caller(token_of(sh))
        assert web.url.startswith("https://") and caller.get(ME)["user"] == "user1"
        assert [each.call("GET", "/metrics").status for each in (web.anyone, caller)] == [401, 200]
        with caller.events() as events:
            web.process.terminate()
            events.response.fp.read()


def test_a_thousand_streams_all_hear_of_a_job(sh):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with Web() as web, contextlib.ExitStack() as stack:
        caller = web.caller(token_of(sh))
        streams = [stack.enter_context(caller.events()) for _ in range(1000)]
        job = caller.ok("POST", "/api/v1/jobs", HELD)["id"]
        caller.ok("DELETE", f"/api/v1/jobs/{job}")
        for events in streams:
            assert [each["type"] for each in events.through(type="finished", job=job)][0] == "submitted"


@pytest.mark.long
def test_a_connection_that_idles_is_closed_but_a_stream_stays(web, sh):
    caller = web.caller(token_of(sh))
    with caller.events() as events, socket.create_connection(("127.0.0.1", web.port), timeout=120) as idler:
        idler.sendall(b"GET /api/v1/me HTTP/1.1\r\n")
        assert idler.recv(1) == b""
        job = caller.ok("POST", "/api/v1/jobs", HELD)["id"]
        caller.ok("DELETE", f"/api/v1/jobs/{job}")
        assert events.through(type="finished", job=job)
