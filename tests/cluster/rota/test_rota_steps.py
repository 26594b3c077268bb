"""Steps and Slurm's jobs live in the one core: they outlast its daemons, and count as any job does."""

GATED = "bash -c 'touch step.$SLURM_STEP_ID.$SLURM_PROCID; until [ -e gate ]; do sleep 0.05; done; echo done'"


def steps(sh):
    return sorted(path.name for path in sh.cwd.glob("step.*"))


def restart(admin, daemon):
    admin.out(f"kill -9 $(rota daemon pid {daemon})")
    admin.until(lambda: admin.run(f"rota daemon pid {daemon}").returncode != 0, f"{daemon} to be gone")
    admin.out(f"rota daemon start {daemon}")


def test_a_step_outlasts_the_daemons(cluster, admin, sh):
    job = cluster.sbatch(sh, "-N 2 -w 'node[1-2]'", f"srun {GATED}; srun -n 2 echo next")
    sh.until(lambda: len(steps(sh)) == 2, "both tasks")
    for daemon in ("qmaster", "node2"):
        restart(admin, daemon)
    assert f"{job}.0" in sh.out("squeue -s -h -o %i").split()
    sh.write("gate", "")
    cluster.await_end(job)
    assert [line for line in cluster.lines(sh, job) if "srun:" not in line] == ["done", "done", "next", "next"]
    rows = sh.out(f"sacct -nP -j {job} -o JobID,State").split()
    assert rows == [f"{job}{step}|COMPLETED" for step in ("", ".batch", ".0", ".1")]


def test_a_waiting_step_starts_after_a_restart_of_the_qmaster(cluster, admin, sh):
    job = cluster.sbatch(sh, "-n 1", f"srun {GATED} & until [ -e step.0.0 ]; do sleep 0.02; done; srun {GATED}; wait")
    assert "temporarily disabled" in cluster.await_lines(sh, job)[0]
    restart(admin, "qmaster")
    assert steps(sh) == ["step.0.0"]
    sh.write("gate", "")
    cluster.await_end(job)
    assert (steps(sh), cluster.lines(sh, job).count("done")) == (["step.0.0", "step.1.0"], 2)


def test_jobs_of_both_dialects_share_a_quota_and_a_consumable(cluster, sh):
    cluster.apply(
        '<complex name="lic" type="int" consumable="job"/><global><resource name="lic" value="1"/></global>'
        '<quota name="fair"><limit users="{*}" to="slots=7"/></quota>'
    )
    wide = cluster.sbatch(sh, "-N 3 -n 6 -L lic", cluster.gated())
    cluster.await_lines(sh, wide)
    assert "slots=6/7" in sh.out("qquota")
    followers = [cluster.qsub(sh, options, "echo ran") for options in ("-pe smp 2", "-l lic=1")]
    assert all(cluster.stays_waiting(job) for job in followers)
    sh.write("gate", "")
    assert [cluster.await_lines(sh, job) for job in followers] == [["ran"], ["ran"]]


def test_qconf_keeps_what_sacctmgr_set(cluster, admin):
    admin.out("sacctmgr -i add account bio GrpTRES=cpu=4 && sacctmgr -i add user user1 account=bio MaxJobs=2")
    admin.out("qconf -sprj bio | sed 's/^fshare.*/fshare 7/' >bio && qconf -Mprj bio")
    shown = admin.out("sacctmgr -nP show assoc account=bio format=user,share,grptres,maxjobs")
    assert shown.splitlines() == ["|1|cpu=4|", "user1|1||2"]
