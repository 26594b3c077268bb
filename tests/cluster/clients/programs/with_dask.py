"""usage: with_dask.py DIALECT     Prints the count, a task's error, and the workers as their jobs end."""

import os
import signal
import sys
import time

from dask_jobqueue import SGECluster, SLURMCluster
from distributed import Client
from work import PARTS, count_primes


def await_workers(client, count):
    for _ in range(600):
        if len(client.nthreads()) == count:
            break
        time.sleep(0.1)
    return len(client.nthreads())


if __name__ == "__main__":
    kind = {"gridengine": SGECluster, "slurm": SLURMCluster}[sys.argv[1]]
    with kind(
        queue="all.q", cores=1, memory="1GB", walltime="00:10:00", log_directory="logs", nanny=False,
        job_script_prologue=[f"export PYTHONPATH={os.getcwd()}"],
        scheduler_options={"host": "head", "dashboard_address": None},
    ) as cluster, Client(cluster) as client:
        cluster.scale(jobs=3)
        print(await_workers(client, 3))
        print(sum(client.gather(client.map(count_primes, range(PARTS)))))
        print(type(client.submit(int, "no number").exception()).__name__)

        cluster.scale(jobs=2)
        print(await_workers(client, 2))
        client.run(signal.alarm, 1, workers=list(client.nthreads())[:1])
        print(await_workers(client, 1))
