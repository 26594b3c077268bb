/* parcel.h - a text and a few open files, sent in one message over a local packet socket. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

enum { PARCEL_MAX_FDS = 3 };

typedef struct {
    char text[PATH_MAX];
    int fds[PARCEL_MAX_FDS]; /* closed on exec */
    size_t count;
} Parcel;

/* The text must not be empty. */
bool parcel_send(int socket, const char *text, const int *fds, size_t count);

/* Returns as read() does. */
ssize_t parcel_receive(int socket, Parcel *parcel);
