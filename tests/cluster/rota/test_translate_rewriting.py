"""What rota translate writes for the other dialect."""

import pytest


def translate(sh, target, script, options=""):
    done = sh.run(f"rota translate {options} --to {target} -", stdin=script)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(
    ("gridengine", "slurm"),
    [
        ("-pe smp 4", "--cpus-per-task=4"),
        ("-pe mpi 4", "--ntasks=4"),
        ("-l h_rt=36:00:00", "--time=36:00:00"),
        ("-l h_data=1536M", "--mem-per-cpu=1536M"),
        ("-l highp", "--qos=highp"),
        ("-l gpu=2", "--gpus-per-node=2"),
        ("-t 2-8:2", "--array=2-8:2"),
        ("-hold_jid 7", "--dependency=afterany:7"),
        ("-o $JOB_NAME.$JOB_ID.{5%}", "--output=%x.%j.{5%%}"),
        ("-a 203101201234.56", "--begin=2031-01-20T12:34:56"),
        ('-N "a #1"', '--job-name="a #1"'),
        ("-p -5", "--nice=5"),
    ],
)
def test_a_directive_goes_both_ways(sh, gridengine, slurm):
    assert translate(sh, "slurm", f"#$ {gridengine}\nrun").stdout == f"#!/bin/bash\n#SBATCH {slurm}\nrun\n"
    back = translate(sh, "gridengine", f"#!/bin/sh\n#SBATCH {slurm}\nrun\n")
    assert (back.stdout, back.stderr) == (f"#!/bin/sh\n#$ -cwd\n#$ -V\n#$ -j y\n#$ {gridengine}\nrun\n", "")


@pytest.mark.parametrize(
    ("target", "directive"),
    [
        ("slurm", "#$ -l arch=intel*"),
        ("slurm", "#$ -hold_jid align"),
        ("slurm", "#$ -ckpt blcr"),
        ("gridengine", "#SBATCH --array=0-3"),
        ("gridengine", "#SBATCH --dependency=afterok:7"),
        ("gridengine", "#SBATCH --mail-type=END,TIME_LIMIT"),
        ("gridengine", "#SBATCH --signal=USR1@60"),
    ],
)
def test_what_the_target_cannot_say_is_kept_and_reported(sh, target, directive):
    done = translate(sh, target, f"#!/bin/sh\n{directive}\nrun\n")
    option = directive.split(" ", 1)[1]
    assert f"\n# Not translated: {option} (" in done.stdout and f"-:2: {option} is kept" in done.stderr


def test_late_directives_move_up_and_old_ones_are_disabled(sh):
    done = translate(sh, "slurm", "#!/bin/sh\n#SBATCH -n 9\nrun $NSLOTS\n#$ -N late # why\n")
    assert done.stdout == "#!/bin/sh\n##SBATCH -n 9\n# why\n#SBATCH --job-name=late\nrun $NSLOTS\n"
    assert "-:3: the script uses NSLOTS" in done.stderr


def test_a_sites_configuration_gives_names_their_meaning(sh):
    sh.write("site.xml", """<cluster>
        <pe name="dc_pairs" allocation="2"/> <class name="long"/>
        <complex name="matlab" shortcut="ml" type="int" consumable="job"/>
    </cluster>""")
    done = translate(sh, "slurm", "#$ -pe dc* 6 -l long,ml=1\n", "--config site.xml")
    options = ["--ntasks=6", "--ntasks-per-node=2", "--qos=long", "--licenses=matlab:1"]
    assert done.stdout.splitlines()[1:] == [f"#SBATCH {option}" for option in options]


def test_a_script_of_both_dialects_needs_from(sh):
    done = sh.run("rota translate --to json -", stdin="#$ -N one\n#SBATCH -J other\n")
    assert done.returncode == 1 and "--from" in done.stderr
