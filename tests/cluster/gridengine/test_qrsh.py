"""qrsh and qlogin: commands with pipes, and logins with a terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios

import pytest

WAITING = "echo $JOB_ID $$ >ids; exec sleep 600"


class Terminal:
    """A command line on a terminal of its own, which the test types into."""

    def __init__(self, sh, command):
        self.sh, self.seen = sh, ""
        self.master, self.slave = pty.openpty()
        self.resize(31, 97)
        streams = dict(stdin=self.slave, stdout=self.slave, stderr=self.slave)
        self.process = sh.start(f"exec setsid -c {command}", {"TERM": "vt100"}, **streams)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        """Waits for new output that matches, and returns the match."""

        def read():
            while select.select([self.master], [], [], 0)[0]:
                self.seen += os.read(self.master, 65536).decode()
            return re.search(pattern, self.seen)

        found = self.sh.until(read, pattern)
        self.seen = self.seen[found.end():]
        return found

    def ask(self, command):
        """Returns what a command prints in the shell that runs there."""
        self.type(f'echo "<""<$({command})>"">"\n')
        return self.expect("<<(.*)>>")[1]

    def start_program(self):
        self.type("sh -c 'echo up''-and-running; exec sleep 600'\n")
        self.expect("up-and-running")

    def is_raw(self):
        return not termios.tcgetattr(self.slave)[3] & termios.ICANON

    def status(self):
        self.sh.until(lambda: self.process.poll() is not None, "the command's end")
        return self.process.returncode


@pytest.fixture
def terminal(grid, sh):
    opened = []

    def open_terminal(command, prompt=r"user1@node\d"):
        opened.append(Terminal(sh, command))
        opened[-1].expect(prompt)
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.master)
        os.close(each.slave)


def finish(process):
    return process.communicate("", timeout=30)[0]


def start_waiting(sh, options=""):
    """Returns a qrsh whose command runs, with the ids of its job and its process."""
    process = sh.start(f"exec qrsh -cwd {options} '{WAITING}'")
    ids = sh.cwd / "ids"
    return process, *sh.until(lambda: ids.exists() and ids.read_text().split(), "the command")


# ---- Commands ----


@pytest.mark.parametrize(
    ("command", "status"),
    [("true", 0), ("exit 99", 99), ("exit 100", 100), ("kill -TERM $$", 143), ("no-such-command", 127)],
)
def test_the_status_is_the_commands(grid, sh, command, status):
    assert sh.run(f"qrsh '{command}'").returncode == status


def test_output_and_errors_stay_apart(grid, sh):
    done = sh.run("qrsh 'echo out; echo err >&2'")
    assert (done.stdout, done.stderr) == ("out\n", "err\n")


def test_input_reaches_the_command_and_ends(grid, sh):
    assert sh.out("qrsh 'tr a-z A-Z; echo over'", stdin="one\ntwo") == "ONE\nTWOover\n"


def test_output_carries_any_bytes(grid, sh):
    sh.write("data", bytes(range(256)) * 8000)
    sh.out("qrsh -nostdin -cwd cat data | cmp - data")


@pytest.mark.differs("qrsh carries binary input of any length, while the command writes too.")
def test_a_pipe_runs_through_a_command(grid, sh):
    sh.out("head -c 20000000 /dev/urandom >data; qrsh cat <data | cmp - data")


def test_words_are_joined_for_a_shell(grid, sh):
    assert sh.out("qrsh echo '$USER' 'a  b'") == "user1 a b\n"


def test_noshell_keeps_the_words(grid, sh):
    assert sh.out("qrsh -noshell echo '$USER' 'a  b'") == "$USER a  b\n"


def test_a_missing_program_is_named(grid, sh):
    done = sh.run("qrsh -noshell no-such-command")
    assert done.returncode == 1 and "no-such-command" in done.stderr


def test_a_wrapper_takes_the_shells_place(grid, sh):
    assert sh.out("QRSH_WRAPPER=/bin/echo qrsh a 'b  c'") == "a b  c\n"


def test_a_script_may_be_run(grid, sh):
    sh.write("script", "#!/bin/sh\necho got $1\n")
    assert sh.out("qrsh -b n script word") == "got word\n"


@pytest.mark.parametrize("option", ["", "-cwd"])
def test_a_command_starts_at_home_unless_told(grid, sh, option):
    assert sh.out(f"qrsh {option} pwd").strip() == str(sh.cwd if option else sh.home)


def test_a_missing_folder_is_named_and_leaves_no_job(grid, sh):
    done = sh.run("qrsh -wd /no/such/folder true")
    assert done.returncode == 1 and "/no/such/folder" in done.stderr
    sh.until(lambda: not grid.rows(), "an empty queue")


def test_a_command_has_its_jobs_variables(grid, sh):
    line = "ONE=1 TWO=2 qrsh -N mine -pe smp 2 -v ONE 'echo $JOB_NAME $NSLOTS $ONE ${TWO-none} $TERM'"
    assert sh.out(line, env={"TERM": "vt52"}) == "mine 2 1 none vt52\n"


def test_a_command_can_tell_that_it_is_interactive(grid, sh):
    assert re.fullmatch(r"QRSH\n.+:\d+\n", sh.out("qrsh printenv JOB_SCRIPT QRSH_PORT"))


def test_a_command_writes_no_output_files(grid, sh):
    sh.out("qrsh -cwd echo hello")
    assert not list(sh.cwd.iterdir())


def test_a_command_has_no_terminal(grid, sh):
    assert sh.run("qrsh tty").stdout == "not a tty\n"


@pytest.mark.differs("qrsh ends with its command, even if that left a process behind which holds its output open.")
def test_what_a_command_leaves_running_does_not_hold_it_up(grid, sh):
    assert sh.out("qrsh '(sleep 600 &); echo done'") == "done\n"


def test_verbose_tells_of_each_stage(grid, sh):
    done = sh.run("qrsh -verbose -q all.q@node2 true")
    job = re.fullmatch(r'Your job (\d+) \("true"\) has been submitted\n', done.stdout)[1]
    assert done.stderr.splitlines() == [
        "waiting for interactive job to be scheduled ...",
        f"Your interactive job {job} has been successfully scheduled.",
        "Establishing builtin session to host node2 ...",
    ]


@pytest.mark.differs("A command's own streams can be opened again, as /dev/stdout and /dev/stderr.")
def test_a_command_may_open_its_streams_by_name(grid, sh):
    done = sh.run("qrsh 'cat /dev/stdin >/dev/stderr'", stdin="text\n")
    assert (done.returncode, done.stderr) == (0, "text\n")


@pytest.mark.differs("With -nostdin the command's input ends at once, where Grid Engine leaves it open for ever.")
def test_nostdin_leaves_the_input_to_others(grid, sh):
    assert sh.out("qrsh -nostdin cat; echo and; cat", stdin="kept\n") == "and\nkept\n"


@pytest.mark.differs("qrsh ends when its command does, even if its input goes on.")
def test_unread_input_is_no_obstacle(grid, sh):
    assert sh.out("yes | qrsh 'head -n 1'") == "y\n"


@pytest.mark.differs("qrsh ends its job when nothing reads its output any more.")
def test_a_closed_output_ends_the_job(grid, sh):
    assert sh.out("qrsh yes | head -n 1; echo ${PIPESTATUS[0]}") == "y\n141\n"
    sh.until(lambda: not grid.rows(), "an empty queue")


# ---- Waiting and ending ----


@pytest.mark.parametrize("command", ["qrsh", "qlogin"])
def test_a_session_that_cannot_start_at_once_is_refused(grid, sh, command):
    grid.start("-pe mpi 12")
    done = sh.run(command)
    assert done.returncode == 1
    assert f'Your "{command}" request could not be scheduled, try again later.\n' in done.stderr


def test_now_n_waits_for_its_turn(grid, sh):
    grid.start("-pe mpi 12")
    process = sh.start("qrsh -now n echo my turn")
    sh.until(lambda: len(grid.rows()) == 2, "the waiting job")
    grid.open()
    assert finish(process) == "my turn\n"


@pytest.mark.differs("A qrsh that is terminated while it waits deletes its job.")
def test_a_signal_deletes_a_waiting_job(grid, sh):
    grid.start("-pe mpi 12")
    process = sh.start("exec qrsh -verbose -now n true 2>told")
    sh.until(lambda: "waiting" in sh.run("cat told").stdout, "qrsh to wait")
    (job,) = [row[0] for row in grid.rows() if row[4] == "qw"]
    process.terminate()
    grid.await_end(job)
    finish(process)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_the_job_ends_with_qrsh(grid, sh, ending):
    process, job, pid = start_waiting(sh)
    process.send_signal(ending)
    grid.await_end(job)
    finish(process)
    assert not os.path.exists(f"/proc/{pid}")


def test_qrsh_ends_with_its_job(grid, sh):
    process, job, _ = start_waiting(sh)
    sh.out(f"qdel {job}")
    finish(process)
    assert process.returncode == 137


def test_a_session_is_listed_and_accounted(grid, sh):
    job, state = sh.run("qrsh -v PATH -N mine 'echo $JOB_ID; qstat | grep -c mine; exit 3'").stdout.split()
    assert (state, grid.records(job)[0]["exit_status"]) == ("1", "3")


@pytest.mark.differs("When qrsh returns, its slots are free for the next one.")
def test_sessions_may_follow_each_other_on_a_full_cluster(grid, sh):
    assert sh.out("for turn in 1 2 3 4 5; do qrsh -pe mpi 12 echo $turn; done | xargs") == "1 2 3 4 5\n"


def test_qlogin_takes_no_command(sh):
    assert sh.run("qlogin hostname").returncode == 1


@pytest.mark.parametrize("command", ["qrsh", "qlogin"])
def test_help_lists_the_options(sh, command):
    assert {"-now", "-pe", "-l"} <= set(re.findall(r"-\w+", sh.out(f"{command} -help")))


# ---- Terminals ----


@pytest.mark.parametrize("command", ["qrsh", "qlogin"])
def test_a_login_is_a_login_shell_on_a_terminal(terminal, sh, command):
    session = terminal(command)
    assert re.fullmatch(rf"-bash vt100 {sh.home} /dev/pts/\d+", session.ask("echo $0 $TERM $PWD `tty`"))
    session.type("exit 4\n")
    assert session.status() == 4


def test_the_window_has_its_size_from_the_start(terminal):
    assert terminal("qrsh").ask("stty size") == "31 97"


def test_a_new_window_size_is_passed_on(terminal, sh):
    session = terminal("qrsh")
    session.resize(50, 132)
    sh.until(lambda: session.ask("stty size") == "50 132", "the new size")


def test_ctrl_c_ends_only_the_foreground_program(terminal):
    session = terminal("qrsh")
    session.start_program()
    session.type("\x03")
    session.expect("user1@node")
    assert session.ask("echo $?") == "130"


def test_ctrl_z_stops_the_foreground_program(terminal):
    session = terminal("qrsh")
    session.start_program()
    session.type("\x1a")
    session.expect("Stopped")
    assert session.ask("jobs -s | wc -l") == "1"


def test_the_terminal_is_put_back_afterwards(terminal):
    session = terminal("qrsh")
    assert session.is_raw()
    session.type("exit\n")
    assert (session.status(), session.is_raw()) == (0, False)


def test_the_terminal_is_put_back_after_a_signal(terminal):
    session = terminal("qrsh")
    session.process.terminate()
    session.status()
    assert not session.is_raw()


def test_pty_gives_a_command_a_terminal(terminal):
    session = terminal("qrsh -pty y 'tty; read line; exit $line'", prompt=r"/dev/pts/\d")
    session.type("7\n")
    assert session.status() == 7


def test_a_login_without_a_terminal_reads_its_input(grid, sh):
    done = sh.run("qrsh -pty n", stdin="echo $0; exit 4\n")
    assert (done.returncode, done.stdout) == (4, "-bash\n")


@pytest.mark.differs("A login has its job's variables, and has a terminal by default only if qrsh or qlogin has.")
def test_a_login_knows_its_job(grid, sh):
    assert sh.out("qlogin -pe smp 2", stdin="echo $JOB_NAME $NSLOTS\n").splitlines()[1:] == ["QLOGIN 2"]


@pytest.mark.differs("With -pty y the end of qrsh's input ends the command's, and no output is lost.")
def test_a_terminal_takes_input_from_a_pipe(grid, sh):
    assert sh.out("qrsh -pty y 'wc -c; seq 20000'", stdin="abc").split() == ["abc3", *map(str, range(1, 20001))]
