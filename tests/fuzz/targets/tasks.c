/* tasks.c - two rows of the rpc target: what rota-tasks reads. Its types clash with the qmaster's.
 */
#include "clients/slurm/launch/frames.h"
#include "clients/slurm/launch/host/pmi.h"
#include "tests/fuzz/fuzz.h"

#include <sys/socket.h>
#include <unistd.h>

static void take_frame(Frame *frame, G_GNUC_UNUSED void *data)
{
    fuzz_require_sendable(WIRE(Frame), frame);
}

void tasks_parse_frames(const Input *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GByteArray) stream = g_byte_array_new();
    g_byte_array_append(stream, (const uint8_t *)input->text, input->size);
    fuzz_decode(WIRE(Frame), WIRE_FORMAT, input->text, input->size);
    fuzz_took(frames_take(stream, take_frame, NULL, &error), &error);
}

/* What rota-tasks says to srun. */
STANDS_IN_FOR(write_whole);
bool __wrap_write_whole(G_GNUC_UNUSED int fd, G_GNUC_UNUSED const void *bytes,
                        G_GNUC_UNUSED size_t size)
{
    return true;
}

void tasks_parse_pmi(const Input *input)
{
    Task task = {0};
    Host host = {.plan.task_hosts = {3, (uint32_t[]){0, 1, 1}}, .tasks = {&task, 1}};
    pmi_open(&host);
    send(task.their_pmi, input->text, input->size, MSG_DONTWAIT);
    shutdown(task.their_pmi, SHUT_WR);
    while (task.pmi >= 0) {
        pmi_serve(&host, &task);
    }
    g_autofree char *news = g_memdup2(input->text, input->size);
    pmi_end_barrier(&host, &(Blob){input->size, news});

    close(task.their_pmi);
    g_strfreev(task.variables);
    g_string_free(task.pmi_request, TRUE);
    g_string_free(host.pmi_news, TRUE);
    g_hash_table_unref(host.pmi_values);
}
