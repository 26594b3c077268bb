"""The examples of the migration guide do what it says."""

import gzip

from guide import examples
from old_cluster import line, write_qconf


def test_the_examples_of_the_migration_guide(admin, sandbox):
    admin.write("accounting.0.gz", gzip.compress(line(81001).encode()))
    admin.write("accounting", line(81002))
    variables = write_qconf(admin)
    with sandbox("--hosts 1"):
        for example in examples("migration.md"):
            if example.file:
                admin.write(example.file, example.code, mode=0o644)
            else:
                example.check(admin.run("set -e -o pipefail\n" + example.code, env=variables))
