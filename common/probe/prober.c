#include "common/probe/prober.h"

#include "common/process.h"
#include "common/rpc/record.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uv_pipe_t output;
    uv_timer_t deadline;
    GByteArray *said;
    char chunk[4096];
    AnswerFunc answered;
    void *data;
} Prober;

static void on_output_closed(uv_handle_t *output)
{
    Prober *prober = output->data;
    g_byte_array_unref(prober->said);
    g_free(prober);
}

static void on_deadline_closed(uv_handle_t *deadline)
{
    uv_close((uv_handle_t *)&((Prober *)deadline->data)->output, on_output_closed);
}

static void conclude(uv_timer_t *deadline)
{
    Prober *prober = deadline->data;
    g_auto(Probing) result = {0};
    g_autoptr(GError) error = NULL;
    if (!wire_decode(WIRE(Probing), prober->said->data, prober->said->len, &result)) {
        error_fill(&error, ROTA_ERROR_SYSTEM, NULL, "its rota-probe gave no answer");
    }
    prober->answered(error ? NULL : &result, error, prober->data);
    uv_read_stop((uv_stream_t *)&prober->output);
    uv_close((uv_handle_t *)deadline, on_deadline_closed);
}

static void lend_chunk(uv_handle_t *output, G_GNUC_UNUSED size_t wanted, uv_buf_t *buffer)
{
    Prober *prober = output->data;
    *buffer = uv_buf_init(prober->chunk, sizeof prober->chunk);
}

static void on_output(uv_stream_t *output, ssize_t count, const uv_buf_t *buffer)
{
    Prober *prober = output->data;
    if (count < 0 || prober->said->len > RECORD_MAX_BODY) {
        conclude(&prober->deadline);
    } else {
        g_byte_array_append(prober->said, (const guint8 *)buffer->base, count);
    }
}

/* Returns its output, or -1. The shell spares the daemon the wait for an exec from a dead disk. */
static int spawn(const Probing *probing, GError **error)
{
    g_autofree char *folder = process_program_folder();
    const char *command[] = {"/bin/sh", "-c", "exec \"$0\"/rota-probe", folder, NULL};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    wire_append(bytes, WIRE(Probing), probing);
    int input = memfd_create("probing", MFD_CLOEXEC);
    int output = -1;
    if (input < 0 || write(input, bytes->data, bytes->len) != (ssize_t)bytes->len) {
        error_fill_errno(error, "can't start rota-probe");
    } else {
        g_spawn_async_with_pipes_and_fds(NULL, command, NULL, G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
                                         input, -1, -1, NULL, NULL, 0, NULL, NULL, &output, NULL,
                                         error);
    }
    close(input);
    return output;
}

void prober_start(uv_loop_t *loop, const Probing *probing, AnswerFunc answered, void *data)
{
    g_autoptr(GError) error = NULL;
    int output = spawn(probing, &error);
    if (output < 0) {
        answered(NULL, error, data);
        return;
    }
    Prober *prober = g_new(Prober, 1);
    *prober = (Prober){
        {.data = prober}, {.data = prober}, g_byte_array_new(), .answered = answered, .data = data};
    uv_pipe_init(loop, &prober->output, FALSE);
    uv_pipe_open(&prober->output, output);
    uv_read_start((uv_stream_t *)&prober->output, lend_chunk, on_output);
    uv_timer_init(loop, &prober->deadline);
    uint64_t seconds = MIN(probing->patience_s, MAX_PATIENCE_S) + PROBER_GRACE_S;
    uv_timer_start(&prober->deadline, conclude, seconds * 1000, 0);
}

static void pass_on(const void *result, const GError *refusal, void *call)
{
    if (refusal) {
        call_refuse(call, refusal);
    } else {
        call_answer(call, result);
    }
}

void prober_answer(uv_loop_t *loop, Call *call)
{
    prober_start(loop, call->arguments, pass_on, call);
}
