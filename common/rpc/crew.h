/* crew.h - threads of their own for work that blocks, so that it holds up none of libuv's. */
#pragma once

#include <uv.h>

typedef struct Crew Crew;

/* It has up to that many, which start as they are needed. */
Crew *crew_new(uv_loop_t *loop, int threads);

/* As uv_queue_work(): chores start in order, and `done` runs in the loop. */
void crew_queue(Crew *crew, uv_work_t *work, uv_work_cb run, uv_after_work_cb done);

/* Finishes every chore, and frees the crew from the loop. No `done` may queue another. */
void crew_dismiss(Crew *crew);
