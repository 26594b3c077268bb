/* frames.h - the frames of tasks.x in a stream of bytes, and what both of its ends need. */
#pragma once

#include "clients/slurm/launch/tasks.h"
#include "common/error.h"
#include "common/wire.h"

WIRE_DEFINE_AUTO(Frame)
WIRE_DEFINE_AUTO(Plan)
WIRE_DEFINE_AUTO(RankList)

/* Returns false, and appends nothing, if the frame is past a limit of tasks.x. */
bool frame_append(GByteArray *stream, const Frame *frame);

/* Gets a frame that it may take the contents of. */
typedef void (*FrameFunc)(Frame *frame, void *data);

/* Removes each whole frame from the stream and hands it over. Fails at one that is damaged. */
bool frames_take(GByteArray *stream, FrameFunc receive, void *data, GError **error);

/* Writes all of it, even where the descriptor does not block. Fails with errno set. */
bool write_whole(int fd, const void *bytes, size_t size);

/* A status of wait() as a shell's $? would say it. */
int shell_status(int status);

/* Ends this process as one with that status of wait() did, but with no core dump. */
G_NORETURN void exit_like(int status);

/* Lets this process open as many files as it may: srun has one for each host. */
void raise_file_limit(void);
