"""rota init and rota join without systemd, and completion. tests/install has them with systemd."""

import shutil
from pathlib import Path

import pytest

COMPLETION = Path(__file__).parents[3] / "system/completion.bash"
PROGRAMS = sorted(path.name for path in Path(shutil.which("rota")).parent.glob("[qs]*"))

# What these commands write stays in a mount namespace.
MACHINE = """
cp -L /etc/passwd /etc/group /etc/hosts /etc/nsswitch.conf .
mount -t tmpfs -o mode=755 tmpfs /etc && mount -t tmpfs -o mode=755 tmpfs /var/lib || exit 9
cp passwd group hosts nsswitch.conf /etc
sed -i /^rota:/d /etc/passwd
echo rota:x:64646:64646::/:/bin/false >>/etc/passwd
"""


def on_a_machine(admin, script):
    admin.write("script", MACHINE + script)
    return admin.run("unshare --mount bash script")


def test_init_writes_the_address_and_gives_the_service_user_only_its_own_folders(admin):
    done = on_a_machine(admin, "umask 077; rota init --no-start >&2 && rota init --no-start >&2 && cat /etc/rota/* && "
                        "stat -c %a /etc/rota/qmaster && find /var/lib/rota -user rota -printf '%P %m\\n' | sort")
    assert done.stdout == "head\n644\naccounting 755\nqmaster 700\n", done.stderr


def test_a_host_does_not_change_its_cluster_in_silence(admin):
    done = on_a_machine(admin, "rota join --no-start head && rota join --no-start head:6446 && "
                               "! rota join --no-start other && cat /etc/rota/qmaster")
    assert done.stdout.endswith("head:6446\n") and "belongs to the cluster at head:6446" in done.stderr


def test_without_systemd_nothing_is_written(admin):
    done = on_a_machine(admin, "rota join head || find /etc/rota /var/lib/rota")
    assert "--no-start" in done.stderr and done.stdout == ""


@pytest.mark.parametrize("command", ["init", "join head"])
def test_it_takes_root(sh, command):
    done = sh.run(f"rota {command}")
    assert done.returncode == 1 and "takes root" in done.stderr


@pytest.mark.parametrize("operands", ["", "one two", "'a b'", "$'head\\n'", "''"])
def test_join_refuses_what_is_no_address(sh, operands):
    assert sh.run(f"rota join {operands}").returncode == 2


def complete(shell, line):
    words = line.split(" ")
    return shell.out(f". {COMPLETION}; COMP_WORDS=({line}); COMP_CWORD={len(words) - 1}; "
                     f"_rota_complete {words[0]} '{words[-1]}'; echo ${{COMPREPLY[*]}}").split()


@pytest.mark.parametrize("line, offers", [
    ("qsub -hold_j", "-hold_jid -hold_jid_ad"),
    ("sbatch --mail", "--mail-type= --mail-user="),
    ("squeue --noh", "--noheader"),
    ("qconf -sq", "-sq -sql"),
    ("rota do", "doctor down"),
    ("rota doctor --p", "--patience="),
    ("scontrol requeue", "requeue requeuehold"),
    ("sacctmgr mod", "modify"),
    ("scontrol reboo", ""),
    ("scontrol --sibl", ""),
    ("qsub job", ""),
])
def test_completion(admin, line, offers):
    assert sorted(complete(admin, line)) == offers.split()


def test_every_command_completes_its_options(admin):
    assert len(PROGRAMS) > 30
    assert [name for name in PROGRAMS if not complete(admin, f"{name} -")] == ["seff"]  # which has none
