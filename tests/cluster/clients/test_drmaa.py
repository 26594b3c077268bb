"""libdrmaa, driven by Debian's python3-drmaa. A case with @in_session runs in a program of its own, as user1."""

import inspect
import os
import signal
import subprocess
import textwrap
import threading
from pathlib import Path

import pytest

no_peer = pytest.mark.skipif("ROTA_QMASTER" not in os.environ, reason="it looks at Rota's own library or daemons")
HEADER = Path(__file__).parents[3] / "clients/drmaa/drmaa.h"


@pytest.fixture
def dialect():
    return "gridengine"


def program(tools, case):
    source = textwrap.dedent(inspect.getsource(case))
    lines = ["import os, signal, threading", "from session import Session", source[source.index("def "):]]
    tools.sh.write("case.py", "\n".join([*lines, "with Session() as s:", f"    {case.__name__}(s)\n"]))
    return f"{tools.preloads()} {tools.debian_python} case.py"


def in_session(case):
    def test(tools):
        done = tools.sh.run(program(tools, case))
        assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), done.stderr

    return test


# ---- Jobs and their ends ----


@in_session
def test_a_job_gives_its_exit_status_and_usage(s):
    job = s.submit("exit 7", nativeSpecification="-l h_rt=600")
    s.synchronize([job])
    assert s.jobStatus(job) == "done"
    end = s.wait(job)
    assert (end.jobId, end.hasExited, end.exitStatus, end.hasSignal, end.wasAborted) == (job, True, 7, False, False)
    usage = {name: float(value) for name, value in end.resourceUsage.items()}
    assert 1e9 < usage["submission_time"] <= usage["start_time"] <= usage["end_time"] < 1e10
    assert usage["exit_status"] == 7 and usage["ru_maxrss"] > 0 and {"cpu", "maxvmem", "ru_wallclock"} < set(usage)


@in_session
def test_a_signal_is_named(s):
    end = s.wait(s.submit("kill -TERM $$"))
    assert (end.hasExited, end.hasSignal, end.terminatedSignal, end.wasAborted) == (False, True, "SIGTERM", False)


@in_session
def test_a_job_that_cannot_start_is_aborted_and_leaves_the_queue(s):
    for job in s.submit(workingDirectory="/missing"), s.submit(remoteCommand="/missing"):
        s.synchronize([job])
        assert s.jobStatus(job) == "failed"
        end = s.wait(job)
        assert end.wasAborted and not end.hasExited
    s.until(lambda: not s.shell("qstat"))


@in_session
def test_exit_99_is_no_end_and_exit_100_is_one(s):
    assert s.wait(s.submit("[ -e once ] && exit 3; touch once; exit 99")).exitStatus == 3
    assert s.wait(s.submit("exit 100")).wasAborted


@pytest.mark.differs("A DRMAA job that exits with 100 stays in the error state until it is terminated.")
@in_session
def test_a_job_in_the_error_state_has_failed(s):
    job = s.submit("exit 100")
    s.synchronize([job])
    assert s.jobStatus(job) == "failed" and "Eqw" in s.shell("qstat")
    s.control(s.ALL, "terminate")
    assert not s.shell("qstat") and s.wait(job).wasAborted


@pytest.mark.differs("drmaa_wexitstatus() gives 0 only for a job that succeeded.")
@in_session
def test_no_failure_looks_like_a_success(s):
    job = s.hold()
    s.control(job, "terminate")
    assert [s.wait(one).exitStatus for one in (job, s.submit("kill -TERM $$"))] == [1, 143]
    end = s.wait(s.submit("sleep 60", hardWallclockTimeLimit=b"1"))
    assert (end.terminatedSignal, end.wasAborted, s.jobStatus(end.jobId)) == ("SIGKILL", False, "failed")


@in_session
def test_a_bulk_job_has_an_id_and_a_file_for_each_task(s):
    template = s.template("echo $SGE_TASK_ID", outputPath=":$drmaa_wd_ph$/part.$drmaa_incr_ph$")
    jobs = s.runBulkJobs(template, 2, 7, 2)
    assert [job.split(".")[1] for job in jobs] == ["2", "4", "6"]
    assert sorted(s.wait(s.ANY).jobId for _ in jobs) == jobs
    assert [s.read(f"part.{task}") for task in (2, 4, 6)] == ["2\n", "4\n", "6\n"]
    with s.fails("InvalidJob"):
        s.wait(s.ANY)


@in_session
def test_an_end_is_handed_out_once(s):
    kept, disposed = s.submit(), s.submit()
    s.synchronize([s.ALL], dispose=False)
    s.synchronize([disposed], dispose=True)
    assert s.wait(kept, s.TIMEOUT_NO_WAIT).hasExited
    for job in kept, disposed:
        with s.fails("InvalidJob"):
            s.wait(job)


@in_session
def test_a_wait_times_out(s):
    job = s.hold()
    with s.fails("ExitTimeout"):
        s.wait(job, s.TIMEOUT_NO_WAIT)
    with s.fails("ExitTimeout"):
        s.synchronize([job], 1)


@pytest.mark.differs("drmaa_synchronize() fails for a job that does not exist.")
@in_session
def test_only_the_sessions_jobs_are_waited_for(s):
    other = s.shell("qsub -terse -h -b y true").strip()
    assert s.jobStatus(other) == "user_on_hold"
    with s.fails("InvalidJob", "not submitted in this session"):
        s.wait(other)
    with s.fails("InvalidJob", "there is no job 99999999"):
        s.synchronize(["99999999"])


# ---- Control ----


@in_session
def test_a_job_is_held_and_released(s):
    job = s.hold()
    assert s.jobStatus(job) == "user_on_hold"
    with s.fails("SuspendInconsistentState"):
        s.control(job, "suspend")
    s.control(job, "release")
    assert s.wait(job).hasExited


@in_session
def test_a_job_is_suspended_resumed_and_terminated(s):
    job = s.start()
    with s.fails("ResumeInconsistentState"):
        s.control(job, "resume")
    s.control(job, "suspend")
    assert s.jobStatus(job) == "user_suspended"
    s.control(job, "resume")
    assert s.jobStatus(job) == "running"
    s.control(job, "terminate")
    end = s.wait(job)
    assert end.wasAborted and not end.hasExited


@in_session
def test_one_task_or_the_whole_session_is_controlled(s):
    other = s.shell("qsub -terse -h -b y true").strip()
    jobs = s.runBulkJobs(s.template(jobSubmissionState="drmaa_hold"), 1, 3, 1)
    s.control(jobs[1], "release")
    assert s.wait(s.ANY).jobId == jobs[1]
    s.control(s.ALL, "terminate")
    s.synchronize([s.ALL])
    assert [s.jobStatus(job) for job in (jobs[0], jobs[2], other)] == ["failed", "failed", "user_on_hold"]


@in_session
def test_a_wrong_id_is_refused(s):
    with s.fails("InvalidArgument", "junk"):
        s.jobStatus("junk")
    with s.fails("InvalidJob"):
        s.jobStatus("9999999")
    with s.fails("InvalidJob"):
        s.control("9999999", "terminate")


def test_another_users_job_is_not_controlled(tools, login):
    def case(s):
        with s.fails("Authorization"):
            s.control(os.environ["JOB"], "terminate")

    tools.lines(program(tools, case), env={"JOB": login("user3").out("qsub -terse -h -b y true").strip()})


# ---- Templates ----


@in_session
def test_arguments_and_variables_stay_text(s):
    assert s.output(remoteCommand="/bin/echo", args=["a  b", "$HOME", "*", "é"]) == "a  b $HOME * é\n"
    assert s.output('echo "$ONE"', jobEnvironment={"ONE": "a, b"}) == "a, b\n"


@in_session
def test_each_stream_has_its_path(s):
    s.write("in", "given\n")
    home = f":$drmaa_hd_ph$/{os.path.basename(os.getcwd())}"
    assert s.output("cat; echo bad >&2", inputPath=":in", errorPath=f"{home}/err", joinFiles=False) == "given\n"
    assert s.read("err") == "bad\n"


@in_session
def test_an_attribute_wins_over_the_native_options_and_they_over_the_defaults(s):
    s.write(".sge_request", "-N default -A default -p -5\n")
    detail = s.detail(s.hold(jobName="attribute", nativeSpecification="-N native -A native -pe smp 2"))
    assert (detail["job_name"], detail["account"], detail["priority"]) == ("attribute", "native", "-5")
    assert detail["parallel environment"] == "smp range: 2"


@in_session
def test_native_options_ask_for_a_shell_or_a_script(s):
    assert s.output(remoteCommand="echo", args=["$JOB_NAME"], nativeSpecification="-shell y -N one") == "one\n"
    s.write("job.sh", "#!/bin/sh\n#$ -N two\necho $JOB_NAME $1\n")
    assert s.output(remoteCommand=os.path.abspath("job.sh"), args=["x"], nativeSpecification="-b n") == "two x\n"


@in_session
def test_a_category_comes_from_the_qtask_file(s):
    file = os.path.expanduser("~/.qtask")
    s.write(file, "# sizes\nlarge -pe smp 3\n")
    try:
        assert s.output("echo $NSLOTS", jobCategory="large") == "3\n"
        with s.fails("DeniedByDrm", "Unknown job category"):
            s.submit(jobCategory="small")
    finally:
        os.remove(file)


@in_session
def test_mail_is_addressed_or_blocked(s):
    detail = s.detail(s.hold(email=["one@head"], nativeSpecification="-m e"))
    assert (detail["mail_list"], detail["mail_options"]) == ("one@head", "e")
    assert "e" not in s.detail(s.hold(blockEmail=True, nativeSpecification="-m e")).get("mail_options", "")


@in_session
def test_a_job_waits_for_its_start_time(s):
    job = s.submit(startTime="2030/03/04 05:06:07")
    assert s.shell(f"qstat -j {job} | grep execution_time").split()[2:] == "Mar 4 05:06:07 2030".split()


@in_session
def test_a_job_that_cannot_run_is_refused(s):
    for options, words in ("-bogus", "-bogus"), ("-l nope=1", '"nope"'), ("-pe smp 99", "no suitable queues"):
        with s.fails("DeniedByDrm", words):
            s.submit(nativeSpecification=options)
    with s.fails("DeniedByDrm", "drmaa_remote_command"):
        s.submit(remoteCommand=None)
    with s.fails("DeniedByDrm", "$drmaa_incr_ph$"):
        s.submit(outputPath=":$drmaa_incr_ph$")


@pytest.mark.differs("DRMAA's time limits and deadline are honoured.")
@in_session
def test_limits_are_honoured(s):
    job = s.hold(hardWallclockTimeLimit=b"1:40", hardRunDurationLimit=b"1:0:0", softWallclockTimeLimit=b"90")
    assert set(s.detail(job)["hard resource_list"].split(",")) == {"h_rt=100", "s_rt=90"}
    job = s.hold(hardWallclockTimeLimit=b"10:00", nativeSpecification="--time=5")
    assert "TimeLimit=00:10:00" in s.shell(f"scontrol show job {job}")
    assert "Deadline=2037-03-04T04:06:00" in s.shell(
        "TZ=UTC scontrol show job " + s.hold(deadlineTime="37/03/04 05:06 +01:00")
    )


@pytest.mark.differs("A DRMAA attribute or native option that can't be honoured is refused by name.")
@in_session
def test_nothing_is_dropped_in_silence(s):
    for name, value, kind, words in [
        ("transferFiles", "io", "InvalidArgument", "drmaa_transfer_files: refused"),
        ("softRunDurationLimit", b"9", "InvalidArgument", "drmaa_duration_slimit: refused"),
        ("startTime", "25:00", "InvalidAttributeFormat", "drmaa_start_time"),
        ("hardWallclockTimeLimit", b"1h", "InvalidAttributeFormat", "drmaa_wct_hlimit"),
        ("outputPath", ":a/$drmaa_hd_ph$", "InvalidAttributeFormat", "may only start a path"),
        ("jobSubmissionState", "soon", "InvalidAttributeValue", "drmaa_js_state"),
    ]:
        with s.fails(kind, words):
            s.template(**{name: value})
    for options in "-t 1-2", "-sync y", "-w v", "-help", "--array=1-2", "--wrap=true", "-cwdd", "-hold_jid ''":
        with s.fails("DeniedByDrm", options.replace("=", " ").split()[0]):
            s.submit(nativeSpecification=options)


@pytest.mark.differs("A DRMAA native specification may hold Slurm's options.")
@in_session
def test_native_options_may_be_slurms(s):
    script = "echo $SLURM_JOB_NUM_NODES $SLURM_NTASKS $SLURM_JOB_NAME $JOB_NAME"
    assert s.output(script, nativeSpecification="--nodes=2 -n 3 -J one --time=5") == "2 3 one one\n"
    assert s.output(script, nativeSpecification="-n 2 -N 2") == "2 2 sh sh\n"
    template = s.template("exit $((SLURM_ARRAY_TASK_ID + SGE_TASK_ID))", nativeSpecification="--mem=100")
    assert [s.wait(job).exitStatus for job in s.runBulkJobs(template, 1, 2, 1)] == [2, 4]


@in_session
def test_a_verifier_corrects_the_job(s):
    replies = "START) echo STARTED;; BEGIN) echo 'PARAM N checked'; echo RESULT STATE CORRECT;; QUIT) exit;;"
    if "ROTA_QMASTER" in os.environ:
        replies = replies.replace("BEGIN)", "BEGIN) echo LOG INFO not for the program to print;")
    s.write("jsv", f"#!/bin/sh\nwhile read -r word rest; do case $word in {replies} esac; done\n")
    os.chmod("jsv", 0o755)
    assert s.detail(s.hold(nativeSpecification=f"-jsv {os.getcwd()}/jsv"))["job_name"] == "checked"


# ---- Sessions ----


@in_session
def test_a_process_has_one_session(s):
    assert (s.version, s.drmsInfo) == ((1, 0), "SGE 8.1.9")
    with s.fails("AlreadyActiveSession"):
        s.initialize()
    template = s.template()
    s.exit()
    with s.fails("NoActiveSession"):
        s.runJob(template)
    s.initialize()


@in_session
def test_a_session_is_taken_up_again(s):
    contact, job = s.contact, s.hold("exit 5")
    s.exit()
    s.initialize(contact)
    s.control(s.ALL, "release")
    end = s.wait(s.ANY)
    assert (end.jobId, end.exitStatus) == (job, 5)


@pytest.mark.differs("A DRMAA session that is taken up again has only its own jobs, and ends that it missed.")
@in_session
def test_an_end_is_kept_while_the_session_is_away(s):
    contact, job = s.contact, s.hold("exit 5")
    s.exit()
    s.shell(f"qrls {job}")
    s.until(lambda: not s.shell("qstat"))
    s.initialize()
    s.hold()
    s.exit()
    with s.fails("InvalidContactString", "session=NAME"):
        s.initialize("head:6446")
    s.initialize(contact)
    assert s.wait(job, s.TIMEOUT_NO_WAIT).exitStatus == 5
    for one in job, s.ANY:
        with s.fails("InvalidJob"):
            s.wait(one)


@in_session
def test_threads_share_the_session_and_each_end_reaches_one(s):
    submitted, ended = [], []

    def work():
        for _ in range(6):
            submitted.append(s.submit(outputPath=":/dev/null"))
            ended.append(s.wait(s.ANY).jobId)

    threads = [threading.Thread(target=work) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(set(submitted)) == 36 and sorted(ended) == sorted(submitted)


@pytest.mark.differs("drmaa_exit() ends another thread's wait with DRMAA_ERRNO_NO_ACTIVE_SESSION.")
@in_session
def test_exit_ends_another_threads_wait(s):
    def work():
        with s.fails("NoActiveSession"):
            s.wait(job)

    job, thread = s.hold(), threading.Thread(target=work)
    thread.start()
    s.wait(s.submit())
    assert thread.is_alive()
    s.exit()
    thread.join()
    s.initialize()


@no_peer
@in_session
def test_a_forked_child_leaves_its_parents_session_alone(s):
    job = s.hold()
    if os.fork() == 0:
        with s.fails("NoActiveSession"):
            s.jobStatus(job)
        s.initialize()
        s.control(job, "release")
        os._exit(0)
    assert os.wait()[1] == 0 and s.wait(job).hasExited


@no_peer
@in_session
def test_signals_are_left_to_the_program(s):
    def masks():
        lines = s.read("/proc/self/status").splitlines()
        return [line for line in lines if line[:6] in ("SigBlk", "SigIgn", "SigCgt")]

    s.exit()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    before = masks()
    s.initialize()
    s.wait(s.submit())
    assert masks() == before
    # Were it open to the library's thread, this signal would end the process.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    os.kill(os.getpid(), signal.SIGUSR1)
    assert signal.sigwait([signal.SIGUSR1]) == signal.SIGUSR1


@no_peer
def test_a_session_outlasts_the_qmaster(tools, admin):
    def case(s):
        job = s.start()
        s.write("waiting")
        assert s.wait(job).hasExited
        assert s.output("echo again") == "again\n"

    running = tools.sh.start(program(tools, case))
    tools.sh.until((tools.sh.cwd / "waiting").exists, "the job to start")
    try:
        admin.out("kill -KILL $(rota daemon pid qmaster)")
        tools.sh.write("gate", "")
        admin.until(lambda: admin.run("pgrep -f '[u]ntil .* gate'").returncode, "the job to end")
    finally:
        admin.out("rota daemon stop qmaster; rota daemon start qmaster")
    assert running.communicate(timeout=60) == ("", "") and running.returncode == 0


# ---- From C ----


@no_peer
def test_the_header_and_the_library_agree():
    header = HEADER.read_text()
    declared = {line.split("(")[0].split()[-1].lstrip("*") for line in header.splitlines() if is_prototype(line)}
    library = os.environ["DRMAA_LIBRARY_PATH"]
    assert set(subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()) == declared
    assert len(declared) == 36
    assert "[libdrmaa.so.1.0]" in subprocess.check_output(["readelf", "-d", library], text=True)


def is_prototype(line):
    return line.startswith(("int ", "void ", "const char *"))


C_PROGRAM = r"""
#include "drmaa.h"
#include <assert.h>
#include <string.h>

int main(void)
{
    char why[8], id[DRMAA_JOBNAME_BUFFER];
    drmaa_job_template_t *jt;
    drmaa_job_ids_t *ids;
    int count, status, exited;
    assert(drmaa_exit(why, sizeof why) == DRMAA_ERRNO_NO_ACTIVE_SESSION && strlen(why) == 7);
    assert(!drmaa_init(NULL, NULL, 0) && !drmaa_allocate_job_template(&jt, NULL, 0));
    assert(drmaa_set_attribute(jt, "colour", "red", NULL, 0) == DRMAA_ERRNO_INVALID_ARGUMENT);
    assert(drmaa_set_attribute(jt, DRMAA_JOB_NAME, NULL, NULL, 0) == DRMAA_ERRNO_INVALID_ARGUMENT);
    assert(!drmaa_set_attribute(jt, DRMAA_REMOTE_COMMAND, "/bin/true", NULL, 0));
    assert(!drmaa_set_attribute(jt, DRMAA_NATIVE_SPECIFICATION, "-j y -o /dev/null", NULL, 0));
    assert(drmaa_run_bulk_jobs(&ids, jt, 0, 2, 1, NULL, 0) == DRMAA_ERRNO_INVALID_ARGUMENT);
    assert(!drmaa_run_bulk_jobs(&ids, jt, 1, 2, 1, NULL, 0));
    assert(!drmaa_get_num_job_ids(ids, &count) && count == 2);
    while (drmaa_get_next_job_id(ids, id, sizeof id) != DRMAA_ERRNO_NO_MORE_ELEMENTS) {
        assert(!drmaa_wait(id, NULL, 0, &status, DRMAA_TIMEOUT_WAIT_FOREVER, NULL, NULL, 0));
        assert(!drmaa_wifexited(&exited, status, NULL, 0) && exited && count--);
    }
    drmaa_release_job_ids(ids);
    return count || drmaa_delete_job_template(jt, NULL, 0) || drmaa_exit(NULL, 0);
}
"""


@no_peer
def test_a_c_program_links_and_leaks_nothing(tools):
    tools.sh.write("drmaa.h", HEADER.read_text())
    tools.sh.write("program.c", C_PROGRAM)
    folder = Path(os.environ["DRMAA_LIBRARY_PATH"]).parent
    tools.sh.out(f"gcc -std=c89 -Wall -Werror -fsanitize=address,undefined program.c -L{folder} -ldrmaa")
    tools.sh.out(f"LD_LIBRARY_PATH={folder} ./a.out")
