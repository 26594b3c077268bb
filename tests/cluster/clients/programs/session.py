"""What the DRMAA cases get as their argument: a session of python3-drmaa, and short ways to use it."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

import drmaa

os.environ.pop("LD_PRELOAD", None)  # it is for this program, not for those that it starts


class Session(drmaa.Session):
    gated = "touch started; until [ -e gate ]; do sleep 0.05; done"
    ANY, ALL = drmaa.Session.JOB_IDS_SESSION_ANY, drmaa.Session.JOB_IDS_SESSION_ALL

    def template(self, script="true", **attributes):
        template = self.createJobTemplate()
        usual = dict(remoteCommand="/bin/sh", args=["-c", script], workingDirectory=os.getcwd())
        for name, value in {**usual, "outputPath": ":out", "joinFiles": True, **attributes}.items():
            assert name in vars(type(template)), name
            if value is not None:
                setattr(template, name, value)
        return template

    def submit(self, script="true", **attributes):
        return self.runJob(self.template(script, **attributes))

    def hold(self, script="true", **attributes):
        return self.submit(script, jobSubmissionState="drmaa_hold", **attributes)

    def start(self):
        job = self.submit(self.gated)
        self.until(lambda: Path("started").exists() and self.jobStatus(job) == "running")
        return job

    def output(self, script="true", **attributes):
        """Runs a job that must succeed, and returns what it printed."""
        end = self.wait(self.submit(script, **attributes))
        assert end.hasExited and end.exitStatus == 0, end
        text = self.read("out")
        os.remove("out")
        return text

    def detail(self, job):
        rows = [line.split(":", 1) for line in self.shell(f"qstat -j {job}").splitlines() if ":" in line]
        return {key.strip(): value.strip() for key, value in rows}

    @staticmethod
    def read(path):
        return Path(path).read_text()

    @staticmethod
    def write(path, text=""):
        Path(path).write_text(text)

    @staticmethod
    def shell(line):
        return subprocess.check_output(line, shell=True, text=True)

    @staticmethod
    def until(probe):
        deadline = time.monotonic() + 60
        while not probe():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    @staticmethod
    @contextlib.contextmanager
    def fails(kind, words=""):
        try:
            yield
        except getattr(drmaa.errors, kind + "Exception") as error:
            assert words in str(error), error
        else:
            raise AssertionError(f"no {kind}Exception")
