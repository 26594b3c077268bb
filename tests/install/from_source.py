"""Builds and installs a checkout as the admin's guide says, but into a DESTDIR.

usage: from_source.py CHECKOUT DESTDIR
"""

import os
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "cluster/rota"))
from guide import examples  # noqa: E402

[example] = [example for example in examples("admin-guide.md") if example.on == "source"]
subprocess.run(["bash", "-ec", example.code], cwd=sys.argv[1], env={**os.environ, "DESTDIR": sys.argv[2]}, check=True)
