"""The packages, on machines that share no file system."""

import re
import subprocess

import pytest
from machines import PACKAGES, outside, until

UNITS = ["rota-qmaster", "rota-accounting", "rota-execd", "rota-jobs"]
MPI = r"""
#include <mpi.h>
#include <stdio.h>
int main(void)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "", all[2][MPI_MAX_PROCESSOR_NAME];
    int rank, length;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Get_processor_name(own, &length);
    MPI_Gather(own, sizeof own, MPI_CHAR, all, sizeof own, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%s and %s\n", all[0], all[1]);
    }
    return MPI_Finalize();
}
"""


def test_lintian_reports_no_error():
    done = subprocess.run(["lintian", "--allow-root", "--fail-on", "error", *PACKAGES.glob("rota-*[!m]_*.deb")],
                          capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stderr


def test_each_package_names_the_libraries_that_it_carries():
    for name in "client", "qmaster", "execd", "drmaa":
        fields = subprocess.check_output(["dpkg-deb", "--field", *PACKAGES.glob(f"rota-{name}_*.deb")], text=True)
        carried = next(line for line in fields.splitlines() if line.startswith("Static-Built-Using:"))
        assert "libtirpc (= " in carried and ("libsodium (= " in carried) == (name != "drmaa")


def test_the_units_are_sound_and_the_heads_are_confined(head, node1):
    for machine, units in (head, UNITS[:2]), (node1, UNITS[2:]):
        assert machine.out(f"systemd-analyze verify {' '.join(unit + '.service' for unit in units)} 2>&1") == ""
        assert machine.out(f"systemctl is-enabled {' '.join(units)}") == "enabled\n" * 2
        assert machine.out(f"systemctl is-active {' '.join(units)}") == "active\n" * 2
    for unit in *UNITS[:2], "rota-web":
        print(head.out(f"systemd-analyze security --threshold=20 {unit} | tail -n 1"))
    status = head.out("cat /proc/$(systemctl show --value -p MainPID rota-qmaster)/status")
    assert "Uid:\t64646\t" in status and "Seccomp:\t2" in status and "CapBnd:\t0000000000000000" in status


def test_the_web_server_waits_to_be_enabled_and_then_serves_as_its_own_user(head):
    assert head.out("systemctl show --value -p UnitFileState rota-web") == "disabled\n"
    head.out("systemctl start rota-web")
    request = r"printf 'GET /api/v1/me HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n' $(rota token) >&3; cat <&3"
    until(lambda: '"user":"root"' in head.run(f"exec 3<>/dev/tcp/127.0.0.1/6820; {request}").stdout, "rota web")
    assert "Uid:\t64647\t" in head.out("cat /proc/$(systemctl show --value -p MainPID rota-web)/status")
    head.out("systemctl stop rota-web")


def test_the_manual_the_schema_the_completion_and_the_library_are_there(head):
    for program in head.out("dpkg -L rota-client rota-qmaster | sed -n 's|^/usr/bin/||p'").split():
        assert "NAME" in head.out(f"man {program}")
    assert "-F _rota_complete qsub" in head.out(". /usr/share/bash-completion/completions/qsub; complete -p qsub")
    head.out('test -s /usr/share/rota/rota-config.rng && test -s "$DRMAA_LIBRARY_PATH"', "ada")


@pytest.fixture(scope="module")
def mpi(machines, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mpi")
    (folder / "names.c").write_text(MPI)
    outside(f"cd {folder} && mpicc -o names names.c")
    for machine in machines:
        machine.write("/usr/local/bin/names", (folder / "names").read_bytes(), 0o755)
    machines[0].out("""rota config apply - <<<'<cluster><pe name="each" allocation="1" control-slaves="true"/>
                       <queue name="all.q" hosts="@allhosts" pes="smp mpi each" default="true"/></cluster>'""")


@pytest.mark.parametrize("submit, launch", [
    ("qsub -sync y -pe each 2 -j y -o {}", "mpirun"),
    ("sbatch --wait -N 2 -o {}", "srun"),
    ("sbatch --wait -N 2 -o {}", "mpirun"),
])
def test_an_mpi_job_spans_both_hosts(machines, mpi, submit, launch):
    """ada has no key for ssh."""
    log = f"{submit.split()[0]}-{launch}.log"
    done = machines[0].run(f"printf '#!/bin/sh\\n{launch} names\\n' | {submit.format(log)}", "ada")
    said = "".join(machine.run(f"cat {log}", "ada").stdout for machine in machines[1:])
    assert done.returncode == 0 and said in ("node1 and node2\n", "node2 and node1\n"), done.stderr + said


def test_a_job_sees_the_cell_and_is_accounted_there(head):
    said = head.out("qrsh -N seen 'echo $SGE_ROOT $(ulimit -l) $(grep NoNewPrivs /proc/self/status)'", "ada")
    assert re.fullmatch(r"/var/lib/rota \w+ NoNewPrivs: 0\n", said)
    until(lambda: ":ada:seen:" in head.out("cat $SGE_ROOT/default/common/accounting", "ada"), "its record")


def test_an_upgrade_restarts_the_daemons_and_leaves_a_job_and_its_limit(head, node1):
    def pids():
        return [machine.out(f"systemctl show --value -p MainPID {unit}")
                for machine, unit in [(head, "rota-qmaster"), (node1, "rota-execd"), (node1, "rota-jobs")]]

    def state():
        return head.out(f"sacct -nPX -j {job} -o State").strip()

    script = "touch started; until [ -e gate ]; do sleep 0.1; done; head -c 200M /dev/zero | tail"
    job = head.out(f"sbatch --parsable -w node1 --mem=64M --wrap '{script}'", "ada").strip()
    until(node1.path("/home/ada/started").exists, "the job")
    before = pids()
    head.out("dpkg -i rota-client_*.deb rota-qmaster_*.deb")
    node1.out("dpkg -i rota-client_*.deb rota-execd_*.deb")
    assert node1.run("systemctl restart rota-jobs").returncode != 0
    assert [old == new for old, new in zip(before, pids())] == [False, False, True]
    assert head.out("srun -w node1 echo ran", "ada") == "ran\n" and state() == "RUNNING"
    node1.out("touch gate", "ada")
    until(lambda: state() != "RUNNING", "its end")
    assert state() == "OUT_OF_MEMORY"


def test_the_doctor_finds_a_name_that_leads_to_loopback_or_to_another_host(head, node1):
    hosts = head.out("cat /etc/hosts")
    node1.write("/etc/hosts", "127.0.1.1 node1\n" + hosts.replace(" node1", " other"))
    head.write("/etc/hosts", hosts.replace("192.0.2.3 ", "192.0.2.9 "))
    said = head.run("rota doctor").stdout
    for machine in head, node1:
        machine.write("/etc/hosts", hosts)
    assert "node1: its own name leads to 127.0.1.1" in said and "node2: on the head its name leads to 192.0.2.9" in said


def test_a_purged_host_joins_again_only_with_the_right_key(head, machines):
    node2 = machines[2]
    node2.out("dpkg --purge rota-execd rota-client")
    assert node2.run("pgrep rota-execd").stdout == "" and node2.out("find /etc -name '*rota' -o -name 'rota-*'") == ""
    node2.out("dpkg -i rota-client_*.deb rota-execd_*.deb")
    node2.out("su munge -s /bin/sh -c 'mungekey --force'; systemctl restart munge")
    done = node2.run("rota join head")
    assert done.returncode == 1 and "munge.key" in done.stderr and not node2.path("/etc/rota").exists()
    assert "192.0.2.3: the qmaster refuses it: MUNGE: Invalid credential" in head.run("rota doctor").stdout
    head.out("scp /etc/munge/munge.key node2:/etc/munge/; ssh node2 systemctl restart munge")
    assert node2.out("rota join head").startswith("node2 has joined")
    head.out("rota doctor")
