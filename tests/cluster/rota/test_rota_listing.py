"""Long lists and huge arrays, which travel and are printed in short cuts."""


def test_jobs_that_are_nearly_alike_keep_their_own_lines(cluster, sh, login):
    kinds = ["-h", "-h", "-h -N other", "-h -pe smp 2", "-h -l h_rt=60", "-a 203001010000", "-h -t 1-3", "-h -t 4-5"]
    script = "".join(f"qsub -terse -b y {kind} true\n" for kind in kinds * 2)
    jobs = [word.split(".")[0] for user in (sh, login("user2")) for word in user.out(script).split()]
    sh.out(f"qhold {jobs[5]}; qalter -N renamed {jobs[1]}")

    # Jobs that are named come as whole rows.
    squeue = "squeue -h -o '%i %j %u %t %C %l %q %P %D %r %R %M %V'"
    lines = sh.out(squeue).splitlines()
    assert len(lines) == len(jobs) and lines == sh.out(f"{squeue} -j {','.join(jobs)}").splitlines()
    rows = [line.split() for line in sh.out("qstat -u '*'").splitlines()[2:]]
    assert sorted((row[0], row[2], row[3], row[7]) for row in rows) == sorted(
        (line[0].split("_")[0], line[1], line[2], line[4]) for line in map(str.split, lines))
    assert {row[0] for row in rows if row[4] == "qw"} == {jobs[13], jobs[21], jobs[29]}


def test_an_array_of_ten_million_tasks_stays_one_line(cluster, sh):
    job = sh.out("sbatch --parsable --hold --array=1-10000000 --wrap true").strip()
    assert sh.out("qstat").split()[-1] == "1-10000000:1"
    assert sh.out(f"squeue -h -o %i -j '{job}_[5-9000000]'") == f"{job}_[5-9000000]\n"
    sh.out(f"scancel -t PD {job}_2-9999999")
    assert sh.out("squeue -h -o %i") == f"{job}_[1,10000000]\n"
    assert "10000000" in sh.run("sbatch --array=0-10000000 --wrap true").stderr
