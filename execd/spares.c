#include "execd/spares.h"

#include "common/folder.h"
#include "execd/run_folder.h"

#include <stdio.h>
#include <unistd.h>

#define PREFIX ".spare."

enum { WAIT_MS = 5000 };

typedef struct {
    uid_t user;
    char *folder;
    int line;
    uint64_t due_ms;
} Spare;

struct Spares {
    uv_timer_t timer;
    const char *runs_folder;
    GQueue waiting; /* the newest first, so that those in excess grow old */
    uint64_t serial;
};

/* A shepherd ends when its line is closed. */
static void dismiss(void *data)
{
    g_autofree Spare *spare = data;
    close(spare->line);
    folder_remove(spare->folder, NULL);
    g_free(spare->folder);
}

static void on_due(uv_timer_t *timer)
{
    Spares *spares = timer->data;
    uint64_t now_ms = uv_now(timer->loop);
    const Spare *oldest = NULL;
    while ((oldest = g_queue_peek_tail(&spares->waiting)) && oldest->due_ms <= now_ms) {
        dismiss(g_queue_pop_tail(&spares->waiting));
    }
    if (oldest) {
        uv_timer_start(timer, on_due, oldest->due_ms - now_ms, 0);
    }
}

Spares *spares_new(uv_loop_t *loop, const char *runs_folder)
{
    g_autoptr(GDir) entries = g_dir_open(runs_folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_str_has_prefix(name, PREFIX)) {
            g_autofree char *folder = g_build_filename(runs_folder, name, NULL);
            folder_remove(folder, NULL);
        }
    }
    Spares *spares = g_new(Spares, 1);
    *spares = (Spares){.timer.data = spares, .runs_folder = runs_folder};
    uv_timer_init(loop, &spares->timer);
    uv_unref((uv_handle_t *)&spares->timer);
    return spares;
}

static void on_closed(uv_handle_t *timer)
{
    g_free(timer->data);
}

void spares_free(Spares *spares)
{
    g_queue_clear_full(&spares->waiting, dismiss);
    uv_close((uv_handle_t *)&spares->timer, on_closed);
}

/* The name goes before the record, or a new execd would take the run for one that never started. */
bool spares_put(Spares *spares, uid_t user, const char *folder, int line)
{
    char *aside =
        g_strdup_printf("%s/" PREFIX "%" G_GUINT64_FORMAT, spares->runs_folder, spares->serial++);
    if (rename(folder, aside) != 0) {
        g_free(aside);
        return false;
    }
    Spare *spare = g_new(Spare, 1);
    *spare = (Spare){user, aside, line, uv_now(spares->timer.loop) + WAIT_MS};
    if (!run_folder_wipe(aside)) {
        dismiss(spare);
        return true;
    }
    g_queue_push_head(&spares->waiting, spare);
    if (spares->waiting.length > MOST_SPARES) {
        dismiss(g_queue_pop_tail(&spares->waiting));
    }
    if (!uv_is_active((uv_handle_t *)&spares->timer)) {
        uv_timer_start(&spares->timer, on_due, WAIT_MS, 0);
    }
    return true;
}

int spares_take(Spares *spares, uid_t user, const char *folder)
{
    GList *link = spares->waiting.head;
    while (link && ((const Spare *)link->data)->user != user) {
        link = link->next;
    }
    if (!link) {
        return -1;
    }
    Spare *spare = link->data;
    g_queue_delete_link(&spares->waiting, link);
    if (rename(spare->folder, folder) != 0) {
        dismiss(spare);
        return -1;
    }
    int line = spare->line;
    g_free(spare->folder);
    g_free(spare);
    return line;
}
