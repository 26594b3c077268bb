"""A small ext4 disk that can fill up and lose power. Only its own machine mounts it."""

import errno
import fcntl
import os
import struct
import subprocess
from pathlib import Path

import libc

PLACE = Path("/run/disk")
LOOP_MAJOR = 7
EXT4_IOC_SHUTDOWN = 0x8004587D
EXT4_GOING_FLAGS_NOLOGFLUSH = 2


def make(image: Path, mebibytes: int) -> None:
    subprocess.run(["mkfs.ext4", "-q", "-b", "4096", image, f"{mebibytes}M"],
                   check=True, stdout=subprocess.DEVNULL)


def mount(image: Path) -> None:
    PLACE.mkdir()
    subprocess.run(["mount", "-o", "loop", image, PLACE], check=True)


def cut_power() -> None:
    """The kernel stops the file system dead, and so drops all data and names that were not flushed."""
    folder = os.open(PLACE, os.O_RDONLY)
    try:
        if not os.path.ismount(PLACE) or os.major(os.fstat(folder).st_dev) != LOOP_MAJOR:
            raise RuntimeError(f"{PLACE} is not a disk of the harness")
        fcntl.ioctl(folder, EXT4_IOC_SHUTDOWN, struct.pack("I", EXT4_GOING_FLAGS_NOLOGFLUSH))
    finally:
        os.close(folder)
    libc.call("umount", bytes(PLACE))  # no program can start once the machine's first process has gone


def fill(leaving: int = 0) -> None:
    """Takes all free blocks, and then gives back that many bytes."""
    try:
        with open(PLACE / "filler", "ab") as filler:
            take_all(filler.fileno())
            filler.truncate(max(os.fstat(filler.fileno()).st_size - leaving, 0))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise


def take_all(filler: int) -> None:
    step = 64 << 20
    while step >= 4096:
        try:
            os.posix_fallocate(filler, os.fstat(filler).st_size, step)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            step //= 4


def free() -> None:
    (PLACE / "filler").unlink(missing_ok=True)
