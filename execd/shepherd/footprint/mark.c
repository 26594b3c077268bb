#include "execd/shepherd/footprint/mark.h"

#include "common/process.h"

#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>

enum { LONGEST_PAUSE_US = G_USEC_PER_SEC };

uint64_t mark_make(void)
{
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) != sizeof random) {
        g_error("getrandom: %m");
    }
    /* Far from any real limit, and from RLIM_INFINITY. */
    return random >> 2 | UINT64_C(1) << 62;
}

void mark_take(uint64_t mark)
{
    struct rlimit locks;
    getrlimit(RLIMIT_LOCKS, &locks);
    locks.rlim_cur = mark;
    setrlimit(RLIMIT_LOCKS, &locks);
}

static bool is_marked(const Process *process, const char *mark)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/limits", process->pid);
    g_autofree char *limits = NULL;
    return !process->zombie && g_file_get_contents(path, &limits, NULL, NULL) &&
           strstr(limits, mark);
}

static bool kill_marked(const char *mark)
{
    g_autoptr(GArray) processes = process_list();
    bool found = false;
    for (guint i = 0; i < processes->len; i++) {
        const Process *process = &g_array_index(processes, Process, i);
        found |= is_marked(process, mark) && process_signal(process, SIGKILL);
    }
    return found;
}

static void kill_until_gone(const void *mark)
{
    for (gulong pause_us = 1000; kill_marked(mark);
         pause_us = MIN(pause_us * 2, LONGEST_PAUSE_US)) {
        g_usleep(pause_us);
    }
}

void mark_kill_all(uint64_t mark, const Account *account)
{
    g_autofree char *text = g_strdup_printf(" %" G_GUINT64_FORMAT " ", mark);
    account_run(account, kill_until_gone, text);
}
