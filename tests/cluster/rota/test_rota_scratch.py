"""TMPDIR's removal, private folders, and environment modules."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

GATE = "until [ -e gate ]; do sleep 0.05; done"


def test_tmpdir_goes_whatever_its_links_permissions_and_depth(sh, admin, cluster):
    sh.write("precious", "mine")
    admin.write("precious", "root's")
    job = cluster.qsub(sh, "", f"""set -e; echo $TMPDIR; here=$PWD; cd $TMPDIR
        ln -s $here folder; ln -s {admin.cwd} other; ln $here/precious hard; mkfifo pipe
        mkdir -p shut/in "$(printf 'odd\\nname')"; touch shut/in/file; chmod 0 shut/in shut
        /usr/bin/python3 -S -c 'import os
for _ in range(1100): os.mkdir("deep"); os.chdir("deep")'
        chmod 0 $TMPDIR; echo done""")
    cluster.await_end(job)
    scratch, done = cluster.lines(sh, job)
    assert done == "done" and not os.path.lexists(scratch)
    assert (sh.read("precious"), admin.read("precious")) == ("mine", "root's")


def test_a_link_in_place_of_tmpdir_is_not_followed(sh, cluster):
    sh.write("precious", "mine")
    job = cluster.qsub(sh, "", "rmdir $TMPDIR && ln -s $PWD $TMPDIR && echo $TMPDIR")
    cluster.await_end(job)
    assert not os.path.lexists(cluster.lines(sh, job)[0]) and sh.read("precious") == "mine"


def test_what_is_mounted_in_tmpdir_is_detached_and_not_emptied(sh, admin, cluster):
    sh.write("precious", "mine")
    job = cluster.qsub(sh, "", f"mkdir $TMPDIR/'a b' $TMPDIR/ram; echo $TMPDIR; {GATE}")
    scratch = cluster.await_lines(sh, job)[0]
    admin.out(f"mount --bind {sh.cwd} {scratch}/'a b'")
    admin.out(f"mount -t tmpfs one {scratch}/ram && mount -t tmpfs two {scratch}/ram")
    sh.write("gate", "")
    cluster.await_end(job)
    assert not os.path.lexists(scratch) and sh.read("precious") == "mine"


@pytest.fixture
def private(sh, cluster):
    """The homes are in /tmp, so the user works elsewhere."""
    sh.cwd = Path(tempfile.mkdtemp(dir="/run"))
    os.chown(sh.cwd, sh.entry.pw_uid, sh.entry.pw_gid)
    cluster.apply('<settings private-folders="/tmp /dev/shm"/>')
    yield
    shutil.rmtree(sh.cwd)


def test_private_folders_are_shared_by_a_job_and_its_steps_alone(sh, cluster, private):
    name = sh.cwd.name
    job = cluster.sbatch(sh, "-w node1", f"""echo a >/tmp/{name}; echo b >/dev/shm/{name}; echo c >$TMPDIR/own
        srun cat /tmp/{name} /dev/shm/{name} $TMPDIR/own; echo $TMPDIR; {GATE}""")
    *seen, scratch = cluster.await_lines(sh, job, 4)
    assert seen == ["a", "b", "c"] and Path(scratch, "own").exists()
    assert not Path("/tmp", name).exists() and not Path("/dev/shm", name).exists()
    assert name not in sh.out("srun -w node1 ls /tmp /dev/shm")

    def backing():
        return [path for top in ("/tmp", "/dev/shm") for path in Path(top).glob(Path(scratch).name + "*")]

    assert len(backing()) == 3
    sh.write("gate", "")
    cluster.await_end(job)
    assert backing() == []


def test_a_step_gets_no_private_folder_through_a_link(sh, cluster, private):
    job = cluster.sbatch(sh, "", f"echo $TMPDIR; {GATE}; srun echo ran || echo refused")
    backing = f"/dev/shm/{Path(cluster.await_lines(sh, job)[0]).name}.private"
    sh.out(f"rmdir {backing} && ln -s {sh.cwd} {backing} && touch gate")
    cluster.await_end(job)
    assert cluster.lines(sh, job)[-1] == "refused" and "no longer a folder" in sh.read(f"{job}.out")
    assert sh.out("sinfo -hR") == ""


LINES = "one\n two=2\n\n'three' \\ $HOME\n"
USE_MODULES = """#!/bin/bash
module is-loaded first && module load second && shout "$FIRST $SECOND" && printf %s "$LINES_OF_TEXT"
"""


@pytest.mark.parametrize("hooked", [False, True], ids=["plain", "with a prolog"])
@pytest.mark.parametrize("submit", [
    "qsub -sync y -V -cwd -j y -o out job", "qrsh -V -cwd ./job >out", "sbatch -W -o out job", "srun ./job >out"])
def test_lmod_works_with_what_the_submitter_had_loaded(sh, cluster, submit, hooked):
    if hooked:
        cluster.apply('<settings prolog="/bin/true"/>')
    sh.out("mkdir modules")
    sh.write("modules/first.lua", 'setenv("FIRST", "1")')
    sh.write("modules/second.lua", 'setenv("SECOND", "2")')
    sh.write("job", USE_MODULES)
    # Without BASH_ENV, the job can have `module` only as an exported function.
    sh.out(f""". /etc/profile.d/lmod.sh; module use $PWD/modules; module load first; unset BASH_ENV
        shout() {{
            echo "$1!"
        }}
        export -f shout; {submit}""", env={"LINES_OF_TEXT": LINES})
    assert sh.read("out") == "1 2!\n" + LINES


@pytest.mark.parametrize("submit", ["qsub -sync y -cwd -o out job", "sbatch -W --export=NONE -o out job"])
def test_a_login_shell_finds_lmod_by_itself(sh, submit):
    sh.out("mkdir modules")
    sh.write("modules/first.lua", 'setenv("FIRST", "1")')
    sh.write("job", "#!/bin/bash -l\nmodule use $PWD/modules; module load first; echo $FIRST\n")
    sh.out(submit)
    assert sh.read("out") == "1\n"
