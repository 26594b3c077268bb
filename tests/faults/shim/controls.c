#include "tests/faults/shim/controls.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* For the libraries whose constructors come first. */
static Controls calm;
Controls *controls = &calm;

__attribute__((constructor)) static void map_controls(void)
{
    int fd = open(CONTROLS_FILE, O_RDWR);
    controls = mmap(NULL, sizeof *controls, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (controls == MAP_FAILED) {
        perror(CONTROLS_FILE);
        _exit(1);
    }
    close(fd);
}

void controls_await(const atomic_int *control)
{
    while (*control) {
        usleep(20000);
    }
}
