"""A spool of every released format opens whole. ../spools/make says what each holds."""

import re
from pathlib import Path

import pytest

SPOOLS = Path(__file__).resolve().parents[1] / "spools"
CURRENT = int(re.search(r"WIRE_FORMAT = (\d+)", (SPOOLS.parents[2] / "common/protocol.x").read_text())[1])

SCRIPT = """
set -e
for daemon in node1 node2 node3 qmaster; do rota daemon stop $daemon; done
owner=$(stat -c %u $ROTA_CLUSTER/qmaster)
rm -r $ROTA_CLUSTER/qmaster/*
tar -C $ROTA_CLUSTER/qmaster -xf spool.tar.xz
chown -R $owner $ROTA_CLUSTER/qmaster
rota daemon start qmaster
rota config diff $site
squeue -h -n kept,follower,running -o '%i %j %u %C %r' -S i >jobs
qrstat >reservations
for daemon in node1 node2 node3; do rota daemon start $daemon; done
until qacct -j 4 >/dev/null 2>&1; do sleep 0.02; done
sacct -nXP -S 2001-01-01 -a -j 1,2_2,4 -o JobName,State,ExitCode >history
qselect -qs d >disabled
sinfo -h -n node3 -o %E >drained
rota token list --user user1 >tokens
scrontab -u user1 -l >crontab || true
squeue -h -n yearly -o %r >recurring
rota demand >groups
qalter -o $PWD/out 2
qrls 2
qsub -terse -sync y -hold_jid 2 -o /dev/null -j y -b y true >next
"""

# What a spool has from format 4 on, by the file that shows it.
LATER = {"tokens": "kept", "crontab": "0 0 29 2 * true", "recurring": "JobHeldUser", "groups": "protected"}


@pytest.mark.parametrize("version", range(1, CURRENT + 1))
def test_a_spool_opens_whole(admin, version):
    admin.cwd.chmod(0o777)
    admin.write("spool.tar.xz", (SPOOLS / f"format-{version}.tar.xz").read_bytes())
    site = ["site.xml", "demand.xml"] if version >= 4 else ["site.xml"]
    for name in site:
        admin.write(name, (SPOOLS / name).read_bytes())
    admin.write("script", SCRIPT)
    admin.out("rota sandbox -- sh script", env={"site": " ".join(site)})
    assert admin.read("jobs").splitlines() == [
        "2_[1,3-5] kept user1 1 JobHeldUser",
        "3 follower user1 1 DependencyNeverSatisfied",
        "4 running user1 6 None",
    ]
    assert admin.read("history").splitlines()[::2] == ["failed|FAILED|3:0", "running|NODE_FAIL|0:0"]
    assert "later" in admin.read("reservations")
    assert ("all.q@node2" in admin.read("disabled"), admin.read("drained")) == (True, "bad disk\n")
    assert admin.read("out").split() == ["remembered"] * 4
    assert admin.read("next").split()[0] == ("6" if version >= 4 else "5")
    later = [word in admin.read(name) for name, word in LATER.items()]
    assert later == [version >= 4] * len(LATER)
