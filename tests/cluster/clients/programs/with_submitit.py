"""Prints the count from an array, the fate of a job that raises, and that of a cancelled one."""

import time

import submitit
from work import PARTS, await_file, count_primes, linger

executor = submitit.SlurmExecutor(folder="logs")
executor.update_parameters(partition="all.q", time=10, mem="1G", array_parallelism=2)
print(sum(job.result() for job in executor.map_array(count_primes, range(PARTS))))
print(type(executor.submit(int, "no number").exception()).__name__)

job = executor.submit(linger, "lingering")
await_file("lingering")
job.cancel()
for _ in range(200):
    if (state := job.get_info(mode="force").get("State", "")).startswith("CANCELLED"):
        break
    time.sleep(0.5)
print(state.split()[0])
