"""rota import accounting. History can't be undone, so these cases share a sandbox of their own."""

import gzip
import os
import time
from pathlib import Path

import pytest
from old_cluster import line


@pytest.fixture(scope="module", autouse=True)
def own_sandbox(sandbox):
    with sandbox("--hosts 1"):
        yield


def import_lines(admin, *lines, options=""):
    admin.write("accounting", "".join(lines))
    return admin.run(f"rota import accounting {options} accounting")


def test_qacct_shows_an_imported_job_as_it_does_from_the_file(admin):
    import_lines(admin, line(1001), line(1002, task=3, failed=37, status=137), line(1003, failed=100, status=143),
                 line(1004, status=7), line(1004, step="1.old2"))
    for job in range(1001, 1005):
        shown, filed = (sorted(row for row in admin.out(f"qacct {source} -j {job}").splitlines()
                               if not row.startswith(("mem ", "pe_taskid")))
                        for source in ("", "-f accounting"))
        assert shown == filed


def test_slurms_reports_show_imported_jobs(admin):
    import_lines(admin, line(1101, end=1500000000, owner="grace", status=3))
    shown = admin.out("sacct -nXP -a -S 2017-07-13 -E 2017-07-16 -o jobid,user,state,elapsed,alloccpus,exitcode")
    assert shown == "1101|grace|FAILED|01:00:00|8|3:0\n"
    report = admin.out("sreport -nP -t hours user top start=2017-07-13 end=2017-07-16 format=login,used")
    assert report == "grace|8\n"


def test_a_repeat_after_a_break_adds_only_what_is_missing(admin):
    lines = [line(2000 + number // 4, task=number % 4 + 1, owner="edsger") for number in range(2400)]
    packed = gzip.compress("".join(lines).encode())
    admin.write("cut.gz", packed[:len(packed) * 3 // 4])
    admin.write("whole.gz", packed)
    cut = admin.run("rota import accounting cut.gz")
    first = int(cut.stdout.split()[0])
    assert cut.returncode == 1 and "cut.gz:" in cut.stderr and 0 < first < 2400
    admin.out("rota daemon stop qmaster && rota daemon start qmaster")
    said = admin.out("rota import accounting whole.gz")
    assert said == f"{2400 - first} imported, {first} already there, 0 left out\n"
    assert admin.out("qacct -o edsger -j | grep -c ^jobnumber") == "2400\n"


def test_imports_at_the_same_time_add_each_record_once(admin):
    admin.write("accounting", "".join(line(3000 + number) for number in range(1500)))
    said = admin.out("for _ in 1 2 3; do rota import accounting accounting & done; wait")
    assert sum(int(row.split()[0]) for row in said.splitlines()) == 1500


def test_crlf_a_bom_and_no_final_newline_read_the_same(admin):
    lines = line(1201) + line(1202)
    import_lines(admin, lines)
    done = import_lines(admin, "\ufeff" + lines.replace("\n", "\r\n").rstrip())
    assert done.stdout == "0 imported, 2 already there, 0 left out\n"


def test_bad_lines_are_named_and_the_others_imported(admin):
    done = import_lines(admin, "# Version\n", "junk\n", line(1301), line(0), line(1302, end=4000000000),
                        line(2000000000), line(1303, owner="x" * 300), "y" * 70000 + "\n", line(1304))
    assert (done.returncode, done.stdout) == (1, "2 imported, 0 already there, 6 left out\n")
    places = sorted(row.split(": ")[0] for row in done.stderr.splitlines())
    assert places == [f"accounting:{n}" for n in (2, 4, 5, 6, 7, 8)]


def test_fair_share_counts_an_imported_job_once_and_decayed(admin):
    half_life_ago = int(time.time()) - 7 * 24 * 3600 + 1800
    lines = [line(1351, end=half_life_ago, owner="user3"), line(1351, end=half_life_ago, owner="user3", step="1.old2")]
    for between in ("true", "rota daemon stop qmaster && rota daemon start qmaster"):
        import_lines(admin, *lines)
        admin.out(between)
        usage = dict(row.split("|") for row in admin.out("sshare -anP -o user,rawusage").splitlines())
        assert float(usage["user3"]) == pytest.approx(8 * 3600 / 2, rel=0.01)


def test_only_a_manager_may_import(sh):
    done = import_lines(sh, line(1401))
    assert done.returncode == 1 and "manager" in done.stderr
    assert sh.run("qacct -j 1401").returncode == 1


def test_an_imported_id_is_not_given_out_again(admin, sh, cluster):
    import_lines(admin, line(50000))
    admin.out("rota daemon stop qmaster && rota daemon start qmaster")
    assert int(cluster.qsub(sh, "-h", "true")) > 50000


def test_an_id_that_is_taken_needs_an_offset(admin, sh, cluster):
    live, ended = cluster.qsub(sh, "-h", "true"), cluster.qsub(sh, "-sync y", "true")
    lines = [line(live), line(ended), line(1501)]
    done = import_lines(admin, *lines)
    assert done.stdout == "1 imported, 0 already there, 2 left out\n" and "--id-offset" in done.stderr
    assert import_lines(admin, *lines, options="--id-offset 9000").stdout == "2 imported, 1 already there, 0 left out\n"
    assert "align" in admin.out(f"qacct -j {int(live) + 9000}") and "align" not in admin.out(f"qacct -j {ended}")


def test_the_accounting_file_gets_only_the_clusters_own_jobs(admin, sh, cluster):
    import_lines(admin, line(1601, end=int(time.time()) + 5, name="imported"))
    job = cluster.qsub(sh, "-sync y -N native", "true")
    path = Path(os.environ["SGE_ROOT"], "default/common/accounting")
    admin.until(lambda: f":native:{job}:" in path.read_text(), "the job's record")
    assert "imported" not in path.read_text()
