"""The examples of the user's guide do what it says. tests/install runs those of the admin's guide."""

from guide import examples


def test_the_examples_of_the_users_guide(sh, cluster):
    for example in examples("user-guide.md"):
        if example.file:
            sh.write(example.file, example.code, mode=0o644)
        else:
            example.check(sh.run("set -e -o pipefail\n" + example.code))
