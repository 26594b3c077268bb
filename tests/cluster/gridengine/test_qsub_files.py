"""The files that qsub reads its defaults from, and those that a job's streams go to."""

import os
from pathlib import Path

import pytest


@pytest.fixture
def defaults(sh):
    """defaults("site" or "home", NAME, TEXT) writes a file of defaults, which goes with the test."""
    written = []

    def write(place, name, text):
        site = Path(os.environ["SGE_ROOT"], os.environ["SGE_CELL"], "common")
        written.append(site / name if place == "site" else sh.home / f".{name}")
        written[-1].parent.mkdir(parents=True, exist_ok=True)
        written[-1].write_text(text)

    yield write
    for path in written:
        path.unlink()


def finish(sh, options, script):
    return sh.out(f"qsub -terse -sync y {options}", stdin=script + "\n").split()[0].split(".")[0]


def test_each_source_of_options_beats_those_before(grid, sh, defaults):
    defaults("site", "sge_request", "-v A=site,B=site,C=site,D=site,E=site\n")
    defaults("home", "sge_request", "-v B=home,C=home,D=home,E=home\n")
    sh.write(".sge_request", "# for this folder\n-v C=here\n-v D=here,E=here\n")
    script = "#$ -v D=script,E=script\necho $A $B $C $D $E"
    assert grid.run("-v E=line", script) == ["site home here script line"]


def test_requests_from_several_sources_add_up(grid, defaults):
    defaults("site", "sge_request", "-l h_rt=60,hostname=node1\n")
    requests = grid.detail(grid.submit("-h -l h_rt=90"))["hard resource_list"]
    assert sorted(requests.split(",")) == ["h_rt=90", "hostname=node1"]


def test_clear_forgets_the_request_files(grid, sh, defaults):
    defaults("site", "sge_request", "-N filed\n")
    assert '("STDIN")' in sh.out("qsub -clear -h", stdin="true\n")


def test_a_request_file_can_clear_those_before_it(grid, sh, defaults):
    defaults("site", "sge_request", "-N filed\n")
    sh.write(".sge_request", "-clear -A lab\n")
    detail = grid.detail(grid.submit("-h"))
    assert (detail["job_name"], detail["account"]) == ("STDIN", "lab")


def test_a_request_file_can_make_jobs_binary(grid, sh):
    sh.write(".sge_request", "-b y\n")
    assert grid.run("echo binary", "") == ["binary"]


@pytest.mark.differs("A fault in a request file or directive stops the submission and is given as `FILE:LINE: cause`.")
def test_a_fault_in_a_request_file_is_placed(grid, sh):
    sh.write(".sge_request", "-N fine\r\n-nonesuch")
    done = sh.run("qsub", stdin="true\n")
    assert done.returncode == 2 and '.sge_request:2: invalid option argument "-nonesuch"' in done.stderr


def test_options_can_come_from_a_file(grid, sh):
    sh.write("options", "# mine\n-N filed\n-A lab\n")
    detail = grid.detail(grid.submit("-h -@ options"))
    assert (detail["job_name"], detail["account"]) == ("filed", "lab")


@pytest.mark.differs("An option that is given twice draws no warning, so `qsub -terse` prints only the id.")
def test_a_repeated_option_is_overridden_in_silence(grid):
    assert grid.detail(grid.submit("-h -A first -A second"))["account"] == "second"


def test_an_alias_replaces_the_start_of_the_folder(grid, sh, defaults):
    sh.out("mkdir real")
    defaults("site", "sge_aliases", f"{sh.cwd} * * {sh.cwd}/real\n")
    finish(sh, "-cwd -j y -o log", "pwd")
    assert sh.read("real/log") == f"{sh.cwd}/real\n"


@pytest.mark.differs("A line of `sge_aliases` for a single execution host draws a warning and has no effect.")
def test_an_alias_for_one_host_draws_a_warning(grid, sh, defaults):
    defaults("site", "sge_aliases", f"{sh.cwd} * node1 /usr\n")
    assert "make a symbolic link on node1" in sh.run("qsub -h -cwd", stdin="true\n").stderr


def test_a_job_starts_and_writes_in_the_home_folder(grid, sh):
    job = finish(sh, "-N home", "pwd; echo oops >&2")
    assert (sh.home / f"home.o{job}").read_text() == f"{sh.home}\n"
    assert (sh.home / f"home.e{job}").read_text() == "oops\n"


def test_a_path_is_filled_when_the_task_starts(grid, sh):
    path = "$USER-$JOB_NAME-$HOSTNAME-$JOB_ID-$TASK_ID-{job}"
    job = finish(sh, f"-cwd -N fit -t 2 -q all.q@node2 -j y -o '{path}'", "echo hi")
    assert sh.read(f"user1-fit-node2-{job}-2-{{job}}") == "hi\n"


def test_the_home_folder_has_several_names(grid, sh):
    sh.write("in", "read\n")
    here = sh.cwd.name
    finish(sh, f"-o '~/{here}/out' -e '$HOME/{here}/err' -i '~user1/{here}/in'", "cat; echo oops >&2")
    assert (sh.read("out"), sh.read("err")) == ("read\n", "oops\n")


def test_a_folder_takes_files_of_the_default_names(grid, sh):
    sh.out("mkdir logs")
    job = finish(sh, "-cwd -N fit -t 3 -o logs -e logs/", "true")
    assert sorted(os.listdir(sh.cwd / "logs")) == [f"fit.e{job}.3", f"fit.o{job}.3"]


def test_a_relative_path_starts_in_the_working_folder(grid, sh):
    sh.out("mkdir work")
    finish(sh, f"-wd {sh.cwd}/work -j y -o log", "pwd")
    assert sh.read("work/log") == f"{sh.cwd}/work\n"


def test_output_is_appended(grid, sh):
    sh.write("log", "old\n")
    finish(sh, "-cwd -j y -o log", "echo new")
    assert sh.read("log") == "old\nnew\n"


def test_joined_streams_leave_no_error_file(grid, sh):
    finish(sh, "-cwd -j y -o log -e errors", "echo oops >&2")
    assert (os.listdir(sh.cwd), sh.read("log")) == (["log"], "oops\n")


def test_a_host_can_have_a_path_of_its_own(grid, sh):
    for host in ("node1", "node2"):
        finish(sh, f"-cwd -j y -o node2:special,usual -l hostname={host}", "hostname")
    assert (sh.read("usual"), sh.read("special")) == ("node1\n", "node2\n")
