"""Reads the examples of a page of the manual, so that the tests run what it says."""

import re
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


@dataclass
class Example:
    """A block of sh. `file=NAME` or `on=WHERE` may follow that word, and a block of text is its output."""

    code: str
    file: str = None
    on: str = None
    output: str = None

    def check(self, done):
        assert done.returncode == 0, f"{self.code}{done.stdout}{done.stderr}"
        if self.output is not None:
            assert without_job_ids(done.stdout) == without_job_ids(self.output), self.code + done.stderr


def without_job_ids(text):
    return re.sub(r"(?i)(job) \d+", r"\1 ID", text)


def examples(page):
    found = []
    for heading, body in re.findall(r"^```(.*)\n((?s:.*?))^```$", (DOCS / page).read_text(), re.M):
        language, *words = heading.split()
        if language == "text":
            found[-1].output = body
        else:
            assert language == "sh"
            found.append(Example(body, **dict(word.split("=") for word in words)))
    assert found
    return found
