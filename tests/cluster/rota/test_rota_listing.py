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


def test_a_listing_of_many_pages_is_sorted_as_one(cluster, sh):
    # A page holds 2 MiB, and each of these jobs has half a megabyte of arguments.
    priorities = [-3, -1, -7, -2, -9, -8, -4, -6, -5, 0]
    script = "".join(f"qsub -terse -h -b y -p {each} -N n{-each} true $w $w $w $w $w\n" for each in priorities)
    jobs = sh.out("w=$(printf %0100000d 0)\n" + script).split()
    running = sh.out("qsub -terse -b y -p -20 sleep 100").strip()
    sh.until(lambda: sh.out("squeue -h -t R -o %i"), "the last job to start")
    by_name = [job for _, job in sorted(zip(priorities, jobs), reverse=True)]

    assert sh.out("squeue -h -t PD -S j -o %i").split() == by_name
    assert sh.out("squeue -h -o '%i %j %t %Q'") == sh.out(f"squeue -h -o '%i %j %t %Q' -j {running},{','.join(jobs)}")
    # With "-g d" qstat keeps whole rows, and sorts those.
    assert sh.out("qstat -r") == sh.out("qstat -r -g d") and sh.out("qstat -xml") == sh.out("qstat -xml -g d")
    assert sh.out("qstat").splitlines()[2].split()[0] == running


def test_an_order_is_answered_though_that_takes_more_than_16_mib(cluster, sh):
    tasks = ",".join(f"{first}-{first + 1}" for first in range(1, 18000, 3))
    job = sh.out(f"sbatch --parsable --hold -J sparse --array={tasks} --wrap true").strip()
    # Each match is answered with all 6,000 ranges, and only a change is printed.
    assert sh.out("qhold" + " sparse" * 256) == ""
    assert sh.out("qrls" + " sparse" * 256 + " | wc -l") == "12000\n"
    sh.out(f"qdel {job}")


def test_a_long_list_is_deleted_before_any_of_it_can_start(cluster, sh):
    first = sh.out("qsub -terse -h -b y true").strip()
    second = sh.out(f"qsub -terse -hold_jid {first} -b y sleep 100").strip()
    lines = sh.run(f"qdel {first} $(seq 1000000 1010000) {second} 2>&1").stdout.splitlines()
    assert (lines[0], lines[-1]) == (f"user1 has deleted job {first}", f"user1 has deleted job {second}")
    assert len(lines) == 10003


def test_single_running_tasks_are_found_among_an_arrays_runs(cluster, sh):
    job = sh.out("sbatch --parsable --array=0-5%4 --mem=10 -o /dev/null --wrap 'sleep 100'").strip()
    sh.until(lambda: len(sh.out("squeue -h -t R -o %i").split()) == 4, "four tasks to run")
    alias = sh.out(f"squeue -h -j {job}_2 -o %A").strip()
    sh.out(f"scancel {job}_5 {job}_4 {job}_3 {job}_0 {alias}")
    sh.until(lambda: sh.out("squeue -h -o %i:%t") == f"{job}_1:R\n", "only one task to be left")
