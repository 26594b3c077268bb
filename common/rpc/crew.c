#include "common/rpc/crew.h"

#include <glib.h>

struct Crew {
    uv_async_t waker;
    GThreadPool *threads;
    GAsyncQueue *finished;
};

typedef struct {
    uv_work_t *work;
    uv_work_cb run;
    uv_after_work_cb done;
} Chore;

static void run_on_thread(void *item, void *data)
{
    Chore *chore = item;
    Crew *crew = data;
    chore->run(chore->work);
    g_async_queue_push(crew->finished, chore);
    uv_async_send(&crew->waker);
}

/* What finishes meanwhile waits for the next turn, so that the loop gets to other things. */
static void on_finished(uv_async_t *waker)
{
    Crew *crew = (Crew *)waker;
    for (int left = g_async_queue_length(crew->finished); left > 0; left--) {
        g_autofree Chore *chore = g_async_queue_pop(crew->finished);
        chore->done(chore->work, 0);
    }
}

Crew *crew_new(uv_loop_t *loop, int threads)
{
    Crew *crew = g_new(Crew, 1);
    *crew = (Crew){.threads = g_thread_pool_new(run_on_thread, crew, threads, FALSE, NULL),
                   .finished = g_async_queue_new()};
    uv_async_init(loop, &crew->waker, on_finished);
    return crew;
}

void crew_queue(Crew *crew, uv_work_t *work, uv_work_cb run, uv_after_work_cb done)
{
    g_thread_pool_push(crew->threads, g_memdup2(&(Chore){work, run, done}, sizeof(Chore)), NULL);
}

static void on_closed(uv_handle_t *waker)
{
    g_free(waker);
}

void crew_dismiss(Crew *crew)
{
    g_thread_pool_free(crew->threads, FALSE, TRUE);
    on_finished(&crew->waker);
    g_async_queue_unref(crew->finished);
    uv_close((uv_handle_t *)&crew->waker, on_closed);
}
