#include "clients/slurm/launch/host/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void host_send(const Frame *frame)
{
    static GMutex one_at_a_time;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!frame_append(bytes, frame)) {
        host_fail("the tasks have published more than the limit of %d bytes", MAX_FRAME);
    }
    g_mutex_lock(&one_at_a_time);
    write_whole(STDOUT_FILENO, bytes->data, bytes->len); /* if srun has gone, the run is stopped */
    g_mutex_unlock(&one_at_a_time);
}

void host_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "rota-tasks: error: %s\n", message);
    _exit(EXIT_FAILURE);
}

void task_set_variable(Task *task, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    task->variables = g_environ_setenv(task->variables, name, value, TRUE);
}

void task_join(Task *task)
{
    g_atomic_int_set(&task->end.joined, true);
    g_atomic_int_set(&task->end.left, false);
    host_send(&(Frame){FRAME_JOINED});
}

char *plan_ranks_on(const Plan *plan, uint32_t host)
{
    GString *text = g_string_new(NULL);
    for (uint32_t rank = 0; rank < plan->task_hosts.len; rank++) {
        if (plan->task_hosts.val[rank] == host) {
            g_string_append_printf(text, "%s%u", text->len ? "," : "", rank);
        }
    }
    return g_string_free(text, FALSE);
}
