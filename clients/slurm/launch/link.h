/* link.h - frames to and from rota-tasks on one host, within the channel of its run. */
#pragma once

#include "clients/slurm/launch/frames.h"
#include "common/rpc/channel.h"

typedef struct {
    Channel *channel; /* NULL once it is over */
    GByteArray *unsent;
    GByteArray *heard;
    int64_t untaken;
    bool ended; /* the run has, with this outcome; if the channel broke, that says why */
    Outcome outcome;
} Link;

/* Takes over the channel, and lets the run start. */
void link_open(Link *link, Channel *channel);
void link_clear(Link *link);

/* Never blocks, and does nothing once the link is over. False if the frame is past a limit. */
bool link_send(Link *link, const Frame *frame);

struct pollfd link_source(const Link *link);

/* Hands over the frames that have come, and prints what rota-tasks itself complains of. */
void link_pump(Link *link, FrameFunc receive, void *data);
