#include "qmaster/server/verifier.h"

#include "common/process.h"
#include "common/rpc/record.h"

#include <signal.h>
#include <string.h>

/* rota-verifier gives up on the site's script sooner, and can say more. */
enum { PATIENCE_MS = 15000 };

typedef struct {
    GByteArray *message;
    RulingFunc ruled;
    void *data;
} Question;

/* It frees itself once it is closed. */
typedef struct {
    Verifier *verifier;
    uv_process_t process;
    uv_pipe_t input;
    uv_pipe_t output;
    int open_handles;
    GByteArray *answer;
} Child;

struct Verifier {
    uv_timer_t timer; /* the first question's deadline, or its turn */
    GQueue questions;
    Child *child;
    bool asked; /* the first question is with the child */
};

static void on_closed(uv_handle_t *handle)
{
    Child *child = handle->data;
    if (--child->open_handles == 0) {
        g_byte_array_unref(child->answer);
        g_free(child);
    }
}

static void on_exited(uv_process_t *process, G_GNUC_UNUSED int64_t status, G_GNUC_UNUSED int signal)
{
    uv_close((uv_handle_t *)process, on_closed);
}

static void end_child(Verifier *verifier)
{
    Child *child = g_steal_pointer(&verifier->child);
    if (child) {
        if (!uv_is_closing((uv_handle_t *)&child->process)) {
            uv_kill(-child->process.pid, SIGKILL);
        }
        uv_close((uv_handle_t *)&child->input, on_closed);
        uv_close((uv_handle_t *)&child->output, on_closed);
    }
}

static void on_timer(uv_timer_t *timer);

static void conclude(Verifier *verifier, Ruling *ruling, const char *failure)
{
    g_autoptr(GError) error = NULL;
    if (failure) {
        end_child(verifier);
        error_fill(&error, ROTA_ERROR_SYSTEM, NULL,
                   "the site's verifier %s, so no job is taken; tell the cluster's admins",
                   failure);
    }
    g_autofree Question *question = g_queue_pop_head(&verifier->questions);
    verifier->asked = false;
    uv_timer_start(&verifier->timer, on_timer, 0, 0);
    g_byte_array_unref(question->message);
    question->ruled(ruling, error, question->data);
}

static void on_allocate(G_GNUC_UNUSED uv_handle_t *handle, size_t size, uv_buf_t *buffer)
{
    *buffer = uv_buf_init(g_malloc(size), size);
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer)
{
    Child *child = stream->data;
    Verifier *verifier = child->verifier;
    g_autofree char *data = buffer->base;
    if (!verifier->asked) {
        end_child(verifier);
        return;
    }
    GByteArray *answer = g_byte_array_append(child->answer, (guint8 *)data, MAX(count, 0));
    uint32_t size = 0;
    bool sized =
        answer->len >= sizeof size && wire_decode(WIRE(uint32_t), answer->data, sizeof size, &size);
    if (count < 0 || size > RECORD_MAX_BODY) {
        conclude(verifier, NULL, "ended without a ruling");
    } else if (sized && answer->len - sizeof size >= size) {
        Ruling ruling = {0};
        bool read = wire_decode(WIRE(Ruling), answer->data + sizeof size, answer->len - sizeof size,
                                &ruling);
        g_byte_array_set_size(answer, 0);
        conclude(verifier, &ruling, read ? NULL : "gave a ruling that can't be read");
        wire_clear(WIRE(Ruling), &ruling);
    }
}

static bool start_child(Verifier *verifier)
{
    uv_loop_t *loop = verifier->timer.loop;
    Child *child = verifier->child = g_new(Child, 1);
    *child = (Child){verifier, .open_handles = 3, .answer = g_byte_array_new()};
    uv_pipe_init(loop, &child->input, 0);
    uv_pipe_init(loop, &child->output, 0);
    child->process.data = child->input.data = child->output.data = child;

    g_autofree char *folder = process_program_folder();
    g_autofree char *program = g_build_filename(folder, "rota-verifier", NULL);
    uv_stdio_container_t streams[] = {
        {UV_CREATE_PIPE | UV_READABLE_PIPE, {(uv_stream_t *)&child->input}},
        {UV_CREATE_PIPE | UV_WRITABLE_PIPE, {(uv_stream_t *)&child->output}},
        {UV_INHERIT_FD, {.fd = 2}},
    };
    const uv_process_options_t options = {on_exited,
                                          program,
                                          (char *[]){program, NULL},
                                          .flags = UV_PROCESS_DETACHED,
                                          .stdio_count = G_N_ELEMENTS(streams),
                                          .stdio = streams};
    int status = uv_spawn(loop, &child->process, &options);
    if (status < 0) {
        g_warning("can't start %s: %s", program, uv_strerror(status));
        uv_close((uv_handle_t *)&child->process, on_closed);
        return false;
    }
    uv_read_start((uv_stream_t *)&child->output, on_allocate, on_read);
    return true;
}

static void on_written(uv_write_t *write, G_GNUC_UNUSED int status)
{
    g_byte_array_unref(write->data);
    g_free(write);
}

static void on_timer(uv_timer_t *timer)
{
    Verifier *verifier = timer->data;
    const Question *question = g_queue_peek_head(&verifier->questions);
    if (!question) {
        return;
    }
    if (verifier->asked || (!verifier->child && !start_child(verifier))) {
        conclude(verifier, NULL, verifier->asked ? "took too long" : "can't be started");
        return;
    }
    uv_write_t *write = g_new(uv_write_t, 1);
    write->data = g_byte_array_ref(question->message);
    uv_buf_t buffer = uv_buf_init((char *)question->message->data, question->message->len);
    if (uv_write(write, (uv_stream_t *)&verifier->child->input, &buffer, 1, on_written) < 0) {
        on_written(write, 0);
    }
    verifier->asked = true;
    uv_timer_start(timer, on_timer, PATIENCE_MS, 0);
}

Verifier *verifier_new(uv_loop_t *loop)
{
    Verifier *verifier = g_new0(Verifier, 1);
    uv_timer_init(loop, &verifier->timer);
    verifier->timer.data = verifier;
    return verifier;
}

void verifier_stop(Verifier *verifier)
{
    while (!g_queue_is_empty(&verifier->questions)) {
        conclude(verifier, NULL, "was stopped");
    }
    end_child(verifier);
    uv_close((uv_handle_t *)&verifier->timer, NULL);
}

void verifier_ask(Verifier *verifier, const Verification *verification, RulingFunc ruled,
                  void *data)
{
    Question *question = g_new(Question, 1);
    *question = (Question){g_byte_array_new(), ruled, data};
    uint32_t size = xdr_sizeof(WIRE(Verification).code, (void *)verification);
    wire_append(question->message, WIRE(uint32_t), &size);
    wire_append(question->message, WIRE(Verification), verification);
    g_queue_push_tail(&verifier->questions, question);
    if (!verifier->asked) {
        uv_timer_start(&verifier->timer, on_timer, 0, 0);
    }
}
