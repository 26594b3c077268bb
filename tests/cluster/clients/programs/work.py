"""The work that every tool shares out. As a program, it prints the count for one part."""

import sys
import time
from pathlib import Path

PARTS = 4


def count_primes(part):
    numbers = range(max(2, part * 25000), (part + 1) * 25000)
    return sum(all(number % divisor for divisor in range(2, int(number**0.5) + 1)) for number in numbers)


def linger(flag):
    Path(flag).touch()
    time.sleep(300)


def await_file(flag):
    for _ in range(1200):
        if Path(flag).exists():
            return
        time.sleep(0.1)
    raise TimeoutError(flag)


if __name__ == "__main__":
    print(count_primes(int(sys.argv[1])))
