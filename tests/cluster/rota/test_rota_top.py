"""rota top and rota watch, on a terminal of tmux and without one."""

import re
import shlex

import pytest


class Terminal:
    def __init__(self, shell):
        self.shell = shell

    def tmux(self, arguments):
        return self.shell.out(f"tmux -u -S socket -f /dev/null {arguments}", env={"LC_ALL": "C.UTF-8"})

    def open(self, command):
        self.tmux("new-session -d -x 100 -y 24 " + shlex.quote(f'{command}; echo "exit $?"; read'))

    def shows(self, pattern):
        def screen():
            self.last = self.tmux("capture-pane -p")
            return re.search(pattern, self.last, re.M)
        self.shell.until(screen, f"{pattern} on the screen")
        return self.last


@pytest.fixture
def terminal(sh):
    yield Terminal(sh)
    sh.run("tmux -S socket kill-server")


def test_top_with_no_terminal_prints_queues_hosts_and_ones_own_jobs(sh, login, cluster):
    job = cluster.sbatch(sh, "-J mine -w node2 -c 3", cluster.gated())
    held = cluster.sbatch(sh, "-J later -H -a 1-20", "true")
    cluster.sbatch(login("user2"), "-J theirs -H", "true")
    cluster.await_lines(sh, job)
    shown = sh.out("rota top")
    for row in (r"all\.q .* 3/12 +3/3", r"node2 .* 3/4 .* up", rf"{job} +mine +running +3 .* node2",
                rf"{held} x20 +later +held"):
        assert re.search(f"^{row}", shown, re.M), shown
    assert "theirs" not in shown and "theirs" in sh.out("rota top -u '*'")


def test_top_follows_changes_and_quits(sh, cluster, terminal):
    terminal.open("rota top -i 0.2")
    terminal.shows("^node3 ")
    cluster.sbatch(sh, "-J fresh -H", "true")
    terminal.shows("fresh +held")
    terminal.tmux("send-keys q")
    assert "node3" not in terminal.shows("^exit 0")


def test_top_shows_escapes_as_text(sh, admin, cluster, terminal):
    cluster.sbatch(sh, "-H -J '\u009b2J%s%n日本語'", "true")
    admin.out(r"scontrol update NodeName=node2 State=DRAIN Reason=$'\e[2Jfan'")
    try:
        terminal.open("rota top")
        assert r"drained: \x1b[2Jfan" in terminal.shows(r"\\x9b2J%s%n日本語 +held")
    finally:
        admin.out("scontrol update NodeName=node2 State=RESUME")


def test_top_scrolls_and_follows_the_size_of_the_window(sh, cluster, terminal):
    cluster.apply('<host name="far[1-2000]"/>')
    terminal.open("rota top")
    terminal.shows("^far1 ")
    terminal.tmux("send-keys Tab Tab End")
    terminal.shows(r"^node3 (?s:.*)-2003 of 2003")
    terminal.tmux("resize-window -x 3 -y 2")
    terminal.tmux("resize-window -x 60 -y 50")
    terminal.shows("^far1970 ")


def test_top_outlasts_the_qmaster(sh, admin, cluster, terminal):
    terminal.open("rota top -i 0.2")
    terminal.shows("^node3 ")
    admin.out("rota daemon stop qmaster")
    assert "node3" in terminal.shows("^trying again")
    admin.out("rota daemon start qmaster")
    cluster.sbatch(sh, "-J after -H", "true")
    assert "trying again" not in terminal.shows("after +held")


def test_watch_follows_output_through_a_restart_and_exits_as_the_job_did(sh, admin, cluster):
    job = sh.out("qsub -terse -cwd -S /bin/bash", stdin=cluster.gated() + "; echo last; echo oops >&2; exit 7").strip()
    watch = sh.start(f"timeout 60 rota watch {job}")
    assert watch.stdout.readline().startswith("none node")
    admin.out("rota daemon stop qmaster && rota daemon start qmaster")
    sh.write("gate", "")
    out, err = watch.communicate()
    assert (watch.returncode, out, err) == (7, "last\n", f"oops\njob {job} exited with status 7\n")


def test_watch_draws_an_arrays_progress(sh, cluster, terminal):
    job = cluster.sbatch(sh, "-a 1-4%1", f"((SLURM_ARRAY_TASK_ID < 3)) && exit; {cluster.gated()}; exit 2")
    terminal.open(f"rota watch {job}")
    terminal.shows(r"^\[#{20}>{10}\.{10}\] 2/4 ended, 1 running, 1 waiting")
    sh.write("gate", "")
    assert terminal.shows("^exit 2").splitlines()[:2] == [
        f"[{'#' * 40}] 4/4 ended, 0 running, 0 waiting", f"job {job}: 2 of 4 tasks failed; one exited with status 2"]


def test_watch_says_why_a_job_waits_and_fails_if_it_is_cancelled(sh, cluster):
    job = cluster.sbatch(sh, "-H", "true")
    watch = sh.start(f"timeout 60 rota watch {job}")
    assert "on hold" in watch.stderr.readline()
    sh.out(f"scancel {job}")
    assert (watch.communicate()[1], watch.returncode) == (f"job {job} was cancelled\n", 1)


def test_watch_gives_up_on_a_job_in_the_error_state(sh, cluster):
    job = cluster.qsub(sh, "-o /no/such/file", "true")
    done = sh.run(f"rota watch {job}")
    assert done.returncode == 1 and "error state" in done.stderr


def test_watch_refuses_an_unknown_job(sh):
    done = sh.run("rota watch 99999999")
    assert (done.returncode, done.stderr) == (1, "rota watch: there is no job 99999999\n")
