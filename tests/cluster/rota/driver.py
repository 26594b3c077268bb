"""What the tests of this folder do to a cluster."""

import re


class Cluster:
    """Submits and watches jobs. Every job's output goes to JOB.out in its submitter's folder."""

    def __init__(self, admin):
        self.admin = admin

    def apply(self, body):
        self.admin.write("change.xml", f"<cluster>\n{body}\n</cluster>\n")
        self.admin.out("rota config apply change.xml")

    @staticmethod
    def qsub(shell, options, script):
        line = f"qsub -terse -cwd -S /bin/bash -j y -o '$JOB_ID.out' {options}"
        return re.match(r"\d+", shell.out(line, stdin=script + "\n"))[0]

    @staticmethod
    def sbatch(shell, options, script):
        line = f"sbatch --parsable --open-mode=append -o %A.out {options}"
        return re.match(r"\d+", shell.out(line, stdin=f"#!/bin/bash\n{script}\n"))[0]

    @staticmethod
    def gated(gate="gate"):
        """A script that says where it runs and then waits for a file."""
        return f'echo "${{ROTA_CLASS:-none}} $ROTA_HOST"; until [ -e {gate} ]; do sleep 0.05; done'

    @staticmethod
    def lines(shell, job):
        path = shell.cwd / f"{job}.out"
        return path.read_text().splitlines() if path.exists() else []

    def await_lines(self, shell, job, count=1):
        shell.until(lambda: len(self.lines(shell, job)) >= count, f"{count} lines from job {job}")
        return self.lines(shell, job)

    def states(self):
        """Maps the id of every unfinished job to the states that qstat shows for it."""
        found = {}
        for row in self.admin.out("qstat -u '*'").splitlines()[2:]:
            fields = row.split()
            found.setdefault(fields[0], set()).add(fields[4])
        return found

    def await_end(self, *jobs):
        self.admin.until(lambda: not set(jobs) & set(self.states()), f"the end of jobs {jobs}")

    def stays_waiting(self, job):
        """True if the job has not started. A request is answered only once the scheduler has seen it."""
        return self.states()[job] <= {"qw", "hqw"}
