"""Job submission verifiers, in the submitting command and in the qmaster."""

import re

import pytest

# The rule finds what it was sent in the arrays `param` and `env`.
JSV = """#!/bin/bash
while read -r command name rest; do
    case $command in
        START) declare -A param=() env=(); echo SEND ENV; echo STARTED ;;
        PARAM) param[$name]=$rest ;;
        ENV) env[${rest%% *}]=${rest#* } ;;
        BEGIN) RULE ;;
        QUIT) exit ;;
    esac
done
"""


def jsv(shell, rule, name="jsv"):
    return shell.write(name, JSV.replace("RULE", rule))


def correcting(*lines):
    return "".join(f"echo '{line}'; " for line in lines) + "echo RESULT STATE CORRECT"


@pytest.fixture
def install(grid, admin):
    """install(RULE) makes that the qmaster's JSV."""

    def load(rule):
        before = admin.out("qconf -sconf")
        admin.out("mkdir before")
        admin.write("before/global", before)
        admin.write("global", re.sub(r"(?m)^jsv_url .*\n", "", before) + f"jsv_url {jsv(admin, rule)}\n")
        grid.change("qconf -Mconf global", "qconf -Mconf before/global")

    return load


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {"VERSION": "1.0", "CONTEXT": "client", "CLIENT": "qsub", "USER": "user1", "N": "STDIN", "b": None}),
        ("-b y echo a 'b c'", {"b": "y", "CMDNAME": "echo", "CMDARGS": "2", "CMDARG1": "b c"}),
        ("-l h_rt=60 -soft -q all.q -l h=node1", {"l_hard": "h_rt=60", "l_soft": "h=node1", "q_soft": "all.q"}),
        ("-pe smp 2- -t 2-8:3", {"pe_name": "smp", "pe_min": "2", "pe_max": "9999999", "t_max": "8", "t_step": "3"}),
        ("-o '$JOB_ID.log' -j yes -wd /usr -S /bin/sh", {"o": "$JOB_ID.log", "j": "y", "cwd": "/usr", "S": "/bin/sh"}),
        ("-p -3 -A lab -hold_jid x", {"p": "-3", "A": "lab", "hold_jid": "x"}),
        ("-m eb -notify -R y -r y -ac k=v", {"m": "be", "notify": "y", "R": "y", "r": "y", "ac": "k=v", "h": "u"}),
    ],
)
def test_a_jsv_is_told_the_options(grid, sh, options, expected):
    jsv(sh, 'for key in "${!param[@]}"; do echo "$key ${param[$key]}"; done >told; echo RESULT STATE ACCEPT')
    sh.out(f"qsub -h -jsv ./jsv {options}", stdin="true\n")
    told = grid.listing(sh.read("told"))
    assert {key: told.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("lines", "key", "value"),
    [
        (["PARAM N renamed"], "job_name", "renamed"),
        (["PARAM l_hard h_rt=90"], "hard resource_list", "h_rt=90"),
        (["PARAM l_hard"], "hard resource_list", None),
        (["PARAM q_hard all.q@node2"], "hard_queue_list", "all.q@node2"),
        (["PARAM pe_name smp", "PARAM pe_min 3", "PARAM pe_max 3"], "parallel environment", "smp range: 3"),
        (["PARAM cwd"], "cwd", None),
        (["PARAM CMDARG0 word"], "job_args", "word"),
    ],
)
def test_a_jsv_corrects_a_job(grid, sh, lines, key, value):
    jsv(sh, correcting(*lines))
    assert grid.detail(grid.submit("-h -jsv ./jsv -l h_rt=60 -- old")).get(key) == value


@pytest.mark.differs("A JSV is told the true month of a date, where Grid Engine 8.1.9 tells the one before.")
def test_a_jsv_is_told_a_date(grid, sh):
    jsv(sh, 'echo "RESULT STATE REJECT ${param[a]}"')
    assert "job: 203001021530.00\n" in sh.run("qsub -a 3001021530 -jsv ./jsv -b y true").stderr


@pytest.mark.differs("A JSV may change an array's tasks, which in Grid Engine 8.1.9 leaves a job that `qdel` misses.")
def test_a_jsv_changes_the_tasks(grid, sh):
    jsv(sh, correcting("PARAM t_min 2", "PARAM t_max 6", "PARAM t_step 2"))
    assert grid.detail(grid.submit("-h -jsv ./jsv -t 1-9"))["job-array tasks"] == "2-6:2"


def test_a_jsv_changes_the_environment(grid, sh):
    jsv(sh, 'echo "ENV ADD C ${env[A]}${env[A]}"; ' + correcting("ENV MOD A new", "ENV DEL B"))
    assert grid.run("-jsv ./jsv -v A=1,B=2", "echo $A ${B-gone} $C") == ["new gone 11"]


@pytest.mark.parametrize("state", ["REJECT", "REJECT_WAIT"])
def test_a_jsv_rejects_in_its_own_words(grid, sh, state):
    jsv(sh, f"echo RESULT STATE {state} ask for a run time")
    done = sh.run("qsub -jsv script:./jsv", stdin="true\n")
    assert (done.returncode, done.stderr) == (1, "Unable to run job: ask for a run time\nExiting.\n")
    assert not grid.rows()


def test_what_a_jsv_logs_reaches_the_user(grid, sh):
    jsv(sh, "echo LOG INFO mind the quota; echo RESULT STATE ACCEPT")
    assert sh.out("qsub -h -jsv ./jsv", stdin="true\n").splitlines()[0] == "mind the quota"


def test_the_command_lines_jsv_runs_before_that_of_a_request_file(grid, sh):
    for name in ("line", "file"):
        jsv(sh, f'echo "PARAM N ${{param[N]}}-{name}"; echo RESULT STATE CORRECT', name)
    sh.write(".sge_request", f"-jsv {sh.cwd}/file\n")
    assert grid.detail(grid.submit("-h -jsv ./line"))["job_name"] == "STDIN-line-file"


@pytest.mark.parametrize(
    "rule", ["exit", "echo ERROR broken", "echo NONSENSE", correcting("PARAM USER root"), correcting("PARAM p high")]
)
def test_a_jsv_that_fails_lets_no_job_through(grid, sh, rule):
    jsv(sh, rule)
    assert sh.run("SGE_JSV_TIMEOUT=2 qsub -h -jsv ./jsv", stdin="true\n").returncode != 0
    assert not grid.rows()


def test_a_jsv_that_hangs_is_given_up(grid, sh):
    jsv(sh, ":")
    done = sh.run("SGE_JSV_TIMEOUT=1 qsub -h -jsv ./jsv", stdin="true\n")
    assert done.returncode == 1 and "got no response from JSV script" in done.stderr


def test_a_missing_jsv_lets_no_job_through(grid, sh):
    done = sh.run("qsub -jsv ./nonesuch", stdin="true\n")
    assert done.returncode != 0 and "nonesuch" in done.stderr and not grid.rows()


@pytest.mark.differs("A line end in a value reaches a JSV as `\\n`, so that it can't pose as a line of the protocol.")
def test_a_value_cannot_pose_as_a_line(grid, sh):
    jsv(sh, 'echo "RESULT STATE REJECT ${param[USER]} ${param[CMDARG0]}"')
    assert "job: user1 a\\nPARAM USER root\n" in sh.run("qsub -jsv ./jsv -b y echo $'a\\nPARAM USER root'").stderr


def test_the_qmasters_jsv_corrects_every_job(grid, install):
    install('echo "PARAM N ${param[CONTEXT]}-${param[USER]}"; echo RESULT STATE CORRECT')
    assert [grid.detail(grid.submit("-h"))["job_name"] for _ in range(2)] == ["server-user1"] * 2


def test_the_qmasters_jsv_rejects_in_its_own_words(grid, sh, install):
    install('[[ ${param[l_hard]} ]] && echo RESULT STATE ACCEPT || echo RESULT STATE REJECT ask for a run time')
    done = sh.run("qsub -h", stdin="true\n")
    assert (done.returncode, done.stderr) == (1, "Unable to run job: ask for a run time\nExiting.\n")
    assert grid.states(grid.submit("-h -l h_rt=60")) == ["hqw"]


def test_the_qmasters_jsv_is_started_again_after_it_dies(grid, sh, install):
    install("[[ ${param[N]} = fatal ]] && exit; echo RESULT STATE ACCEPT")
    assert sh.run("qsub -h -N fatal", stdin="true\n").returncode == 1
    assert grid.states(grid.submit("-h")) == ["hqw"]


@pytest.mark.differs("The qmaster's JSV also judges `sbatch` jobs and each `qalter`, so there is no `jsv_allowed_mod`.")
def test_there_is_no_way_around_the_qmasters_jsv(grid, sh, install):
    install('[[ ${param[N]} = bad ]] && echo RESULT STATE REJECT bad name || echo RESULT STATE ACCEPT')
    job = grid.submit("-h")
    sh.out(f"qalter -N good {job}")
    for line in (f"qalter -N bad {job}", "sbatch -J bad --wrap true"):
        done = sh.run(line)
        assert done.returncode == 1 and "bad name" in done.stdout + done.stderr
