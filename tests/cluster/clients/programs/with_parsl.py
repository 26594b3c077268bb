"""usage: with_parsl.py DIALECT     Prints the count, an app's error, and the fate of a block that fails."""

import os
import sys

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import GridEngineProvider, SlurmProvider
from work import PARTS, count_primes


def executor(label, first_line):
    kind = {"gridengine": GridEngineProvider, "slurm": SlurmProvider}[sys.argv[1]]

    class Eager(kind):
        status_polling_interval = 1  # for a minute

    provider = Eager(walltime="00:10:00", worker_init=first_line, max_blocks=1)
    return HighThroughputExecutor(label, provider, max_workers_per_node=2, encrypted=False)


if __name__ == "__main__":
    os.environ["PATH"] += f":{sys.prefix}/bin"
    sound = executor("sound", f"export PYTHONPATH={os.getcwd()} PATH={os.environ['PATH']}")
    with parsl.load(parsl.Config(executors=[sound, executor("broken", "exit 7")], strategy_period=1)):
        count = parsl.python_app(count_primes, executors=["sound"])
        lost = parsl.python_app(count_primes, executors=["broken"])(0)
        print(sum(part.result() for part in [count(part) for part in range(PARTS)]))
        print(type(count(None).exception()).__name__)
        print(type(lost.exception(timeout=100)).__name__)
