"""What the qmaster remembers across a crash, and across a change of the configuration."""

import re


def restart(admin):
    admin.out("kill -9 $(rota daemon pid qmaster)")
    admin.until(lambda: admin.run("rota daemon pid qmaster").returncode != 0, "the qmaster to be gone")
    admin.out("rota daemon start qmaster")


def reason(sh, job):
    return sh.out(f"squeue -h -j {job} -o %r").strip()


def test_a_dependency_on_a_job_that_failed_long_ago_is_never_met(cluster, admin, sh):
    failed = cluster.sbatch(sh, "", "false")
    cluster.await_end(failed)
    restart(admin)
    blocked = cluster.sbatch(sh, f"-d afterok:{failed}", "true")
    assert reason(sh, blocked) == "DependencyNeverSatisfied"
    restart(admin)
    assert reason(sh, blocked) == "DependencyNeverSatisfied"
    assert cluster.await_lines(sh, cluster.sbatch(sh, f"-d afternotok:{failed}", "echo ran")) == ["ran"]


def test_each_task_keeps_its_state_and_its_follower(cluster, admin, sh):
    first = cluster.sbatch(sh, "-H -a 1-4", "[ $SLURM_ARRAY_TASK_ID != 2 ]")
    second = cluster.sbatch(sh, f"-a 1-4 -d aftercorr:{first}", "echo $SLURM_ARRAY_TASK_ID")
    sh.out(f"qrls {first}.1-2")
    sh.until(lambda: sh.out(f"squeue -h -j {first} -o %K") == "3-4\n", "two tasks to end")
    restart(admin)
    sh.out(f"qrls {first}")
    sh.until(lambda: sh.out(f"squeue -h -j {second} -o '%K %r'") == "2 DependencyNeverSatisfied\n", "the rest to end")
    assert sorted(cluster.lines(sh, second)) == ["1", "3", "4"]


def test_a_circle_of_dependencies_is_refused(cluster, sh):
    first = cluster.qsub(sh, "-h", "true")
    last = cluster.qsub(sh, f"-hold_jid {cluster.qsub(sh, f'-hold_jid {first}', 'true')}", "true")
    done = sh.run(f"qalter -hold_jid {last} {first}")
    assert done.returncode != 0
    assert "wait for the other" in done.stdout + done.stderr


def test_a_drained_host_stays_drained(cluster, admin, sh):
    admin.out("scontrol update NodeName=node2 State=DRAIN Reason='bad disk'")
    try:
        restart(admin)
        assert admin.out("sinfo -h -n node2 -o %E") == "bad disk\n"
        job = cluster.qsub(sh, "-l hostname=node2", "echo ran")
        assert cluster.stays_waiting(job)
    finally:
        admin.out("scontrol update NodeName=node2 State=RESUME")
    assert cluster.await_lines(sh, job) == ["ran"]


def test_a_consumable_stays_charged(cluster, admin, sh):
    def offer(amount):
        resource = f'<resource name="lic" value="{amount}"/>'
        cluster.apply(f'<complex name="lic" type="int" consumable="job"/><global>{resource}</global>')

    offer(1)
    cluster.await_lines(sh, cluster.qsub(sh, "-l lic=1", cluster.gated()))
    second = cluster.qsub(sh, "-l lic=1", "echo ran")
    restart(admin)
    cluster.apply('<pe name="unrelated" allocation="1"/>')
    assert cluster.stays_waiting(second)
    offer(2)
    assert cluster.await_lines(sh, second) == ["ran"]


def test_a_job_starts_when_its_begin_time_comes(cluster, admin, sh):
    job = cluster.sbatch(sh, "--begin=now+2", "date +%s")
    begin = int(sh.out(f"date +%s -d $(scontrol show job {job} | grep -oP 'EligibleTime=\\K\\S+')"))
    restart(admin)
    assert int(cluster.await_lines(sh, job)[0]) >= begin


def test_a_manager_can_give_up_the_jobs_of_a_host_that_is_down(cluster, admin, sh):
    job = cluster.qsub(sh, "-l hostname=node1", "echo $$; " + cluster.gated())
    process = cluster.await_lines(sh, job)[0]
    admin.out("rota daemon stop node1")
    sh.run(f"qdel -f {job}")
    assert job in cluster.states()
    admin.out(f"qdel -f {job}")
    assert not cluster.states()
    admin.out("rota daemon start node1")
    sh.until(lambda: sh.run(f"kill -0 {process}").returncode, "the job's process to end")
    assert len(re.findall("^jobnumber", sh.out(f"qacct -j {job}"), re.M)) == 1


def test_a_connected_host_can_not_be_removed(cluster, admin):
    admin.write("empty.xml", "<cluster/>")
    done = admin.run("rota config apply --prune empty.xml")
    assert (done.returncode, "node1" in done.stderr) == (1, True)


def test_listings_and_history_are_whole_over_many_pages(cluster, sh):
    """A page has 2,000 rows."""
    job = cluster.qsub(sh, "-h -t 1-2100", "true")
    sh.out(f"seq -f {job}.%g 2100 | xargs qdel >/dev/null")
    assert sorted(map(int, re.findall(r"_\[?(\d+)", sh.out(f"sacct -nXP -j {job} -o JobID")))) == list(range(1, 2101))


def test_a_job_says_what_it_waits_for(cluster, sh):
    cluster.await_lines(sh, cluster.qsub(sh, "-l hostname=node1,h_data=6G", cluster.gated()))
    job = cluster.qsub(sh, "-l hostname=node1,h_data=3G", "true")
    assert "1 with too little free of h_data" in sh.out(f"qstat -j {job}")
    warning = sh.run("qsub -b y -pe smp 4 -l h_data=4G true").stderr
    assert all(word in warning for word in ("h_data=4G", "16G", "8G"))
