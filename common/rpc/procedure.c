#include "common/rpc/procedure.h"

#include "common/rpc/record.h"

#include <string.h>

enum { BRIEF = 10, PATIENT = 60 };

static const Procedure procedures[] = {
    [PROC_SUBMIT] = {WIRE_INIT(Submission), WIRE_INIT(Receipt), true, PATIENT},
    [PROC_LIST] = {WIRE_INIT(JobQuery), WIRE_INIT(JobPage), true, BRIEF},
    [PROC_HISTORY] = {WIRE_INIT(JobQuery), WIRE_INIT(JobPage), true, PATIENT},
    [PROC_WAIT] = {WIRE_INIT(uint32_t), WIRE_INIT(JobEnd), true, PATIENCE_FOREVER},
    [PROC_CONTROL] = {WIRE_INIT(Control), WIRE_INIT(EffectList), false, PATIENT, true},
    [PROC_ALTER] = {WIRE_INIT(Alteration), WIRE_INIT(Receipt), false, PATIENT},
    [PROC_GET_PAYLOAD] = {WIRE_INIT(uint32_t), WIRE_INIT(Payload), true, BRIEF},
    [PROC_GET_CLUSTER] = {{0}, WIRE_INIT(ClusterView), true, BRIEF, true},
    [PROC_GET_OUTLINE] = {WIRE_INIT(TextList), WIRE_INIT(ClusterView), true, BRIEF},
    [PROC_GET_CONFIG] = {WIRE_INIT(ConfigQuery), WIRE_INIT(Config), true, BRIEF},
    [PROC_EDIT_CONFIG] = {WIRE_INIT(ConfigEdit), WIRE_INIT(ConfigChangeList), false, PATIENT},
    [PROC_CONTROL_HOSTS] = {WIRE_INIT(HostControl), {0}, true, PATIENT},
    [PROC_REGISTER] = {WIRE_INIT(Registration)},
    [PROC_REPORT] = {WIRE_INIT(Report)},
    [PROC_LOAD] = {WIRE_INIT(Load)},
    [PROC_START] = {WIRE_INIT(Launch)},
    [PROC_SET_GOAL] = {WIRE_INIT(RunGoal)},
    [PROC_SIGNAL] = {WIRE_INIT(RunSignal)},
    [PROC_CONFIGURE] = {WIRE_INIT(HostSettings)},
    [PROC_WAIT_START] = {WIRE_INIT(uint32_t), WIRE_INIT(JobEnd), true, PATIENCE_FOREVER},
    [PROC_START_STEP] = {WIRE_INIT(StepRequest), WIRE_INIT(StepReceipt), true, PATIENT},
    [PROC_WAIT_RUN] = {WIRE_INIT(RunId), WIRE_INIT(Outcome), true, PATIENCE_FOREVER},
    [PROC_CONTROL_QUEUES] = {WIRE_INIT(QueueControl), WIRE_INIT(QueueEffectList), true, PATIENT},
    [PROC_GET_QUOTAS] = {{0}, WIRE_INIT(QuotaViewList), true, BRIEF},
    [PROC_RESERVE] = {WIRE_INIT(Reserving), WIRE_INIT(Reservation), true, PATIENT},
    [PROC_GET_RESERVATIONS] = {{0}, WIRE_INIT(ReservationList), true, BRIEF},
    [PROC_DELETE_RESERVATION] = {WIRE_INIT(uint32_t), {0}, false, PATIENT},
    [PROC_MEASURE] = {WIRE_INIT(RunId), WIRE_INIT(Usage), true, BRIEF},
    [PROC_GET_SHARES] = {{0}, WIRE_INIT(ShareViewList), true, BRIEF},
    [PROC_DIAGNOSE] = {WIRE_INIT(uint32_t), WIRE_INIT(Diagnosis), true, BRIEF},
    [PROC_CLEAR_USAGE] = {WIRE_INIT(ShareNode), {0}, true, PATIENT},
    [PROC_EXAMINE] = {WIRE_INIT(Examination), WIRE_INIT(ExaminedList), true, PATIENT},
    [PROC_PROBE] = {WIRE_INIT(Probing), WIRE_INIT(Probing)},
    [PROC_IMPORT] = {WIRE_INIT(Import), WIRE_INIT(ImportVerdictList), true, PATIENT},
    [PROC_GET_AUDIT] = {WIRE_INIT(AuditQuery), WIRE_INIT(AuditPage), true, PATIENT},
    [PROC_BACKUP] = {WIRE_INIT(uint32_t), WIRE_INIT(Bundle), true, PATIENT},
    [PROC_READ_ARCHIVE] = {WIRE_INIT(ArchiveQuery), WIRE_INIT(ArchivePage), true, PATIENT},
    [PROC_MOVE_ARCHIVE] = {WIRE_INIT(ArchiveOrder), WIRE_INIT(uint32_t), true, PATIENT},
    [PROC_PULSE] = {WIRE_INIT(uint32_t), {0}, true, BRIEF},
    [PROC_NOTE] = {WIRE_INIT(Fragment)},
    [PROC_COPY] = {WIRE_INIT(CopyQuery), WIRE_INIT(Bundle)},
};

const Procedure *procedure_find(uint32_t number)
{
    const Procedure *row = number < G_N_ELEMENTS(procedures) ? &procedures[number] : NULL;
    return row && (row->arguments.code || row->result.code) ? row : NULL;
}

static GBytes *finish_body(GByteArray *start, WireType type, uint32_t format, const void *value,
                           guint limit)
{
    g_autoptr(GByteArray) body = start;
    if ((type.code && !wire_append_format(body, type, format, value)) || body->len > limit) {
        return NULL;
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&body));
}

static GByteArray *start_reply(uint32_t refused)
{
    GByteArray *body = g_byte_array_new();
    wire_append(body, WIRE(uint32_t), &refused);
    return body;
}

GBytes *procedure_call_body(uint32_t number, uint32_t format, const void *arguments)
{
    return finish_body(g_byte_array_new(), procedures[number].arguments, format, arguments,
                       RECORD_MAX_BODY);
}

GBytes *procedure_result_body(uint32_t number, uint32_t format, const void *result)
{
    guint limit = procedures[number].has_long_result ? RECORD_MAX_LONG_BODY : RECORD_MAX_BODY;
    GBytes *body =
        finish_body(start_reply(FALSE), procedures[number].result, format, result, limit);
    if (body) {
        return body;
    }
    g_autoptr(GError) error = NULL;
    error_fill(&error, ROTA_ERROR_LIMIT, NULL,
               "the answer passes the limit of %u MiB for one message, or of one of its lists",
               limit >> 20);
    return procedure_refusal_body(error);
}

GBytes *procedure_refusal_body(const GError *error)
{
    g_autofree char *message = g_strndup(error->message, MIN(strlen(error->message), MAX_TEXT));
    const char *about = error_subject(error);
    g_autofree char *subject = g_strndup(about, MIN(strlen(about), MAX_TEXT));
    const Problem problem = {
        .code = error->domain == ROTA_ERROR ? (ErrorCode)error->code : ROTA_ERROR_SYSTEM,
        .message = message,
        .subject = subject,
    };
    return finish_body(start_reply(TRUE), WIRE(Problem), WIRE_FORMAT, &problem, RECORD_MAX_BODY);
}

bool procedure_is_refusal(const uint8_t *body, size_t size)
{
    uint32_t refused = 0;
    return size >= BYTES_PER_XDR_UNIT &&
           wire_decode(WIRE(uint32_t), body, BYTES_PER_XDR_UNIT, &refused) && refused;
}

bool procedure_read_reply(uint32_t number, uint32_t format, const uint8_t *body, size_t size,
                          void *result, GError **error)
{
    const WireType type = procedures[number].result;
    uint32_t refused = 0;
    if (size >= BYTES_PER_XDR_UNIT &&
        wire_decode(WIRE(uint32_t), body, BYTES_PER_XDR_UNIT, &refused)) {
        body += BYTES_PER_XDR_UNIT;
        size -= BYTES_PER_XDR_UNIT;
        g_auto(Problem) problem = {0};
        if (refused && wire_decode(WIRE(Problem), body, size, &problem)) {
            return error_set_about(error, problem.code, problem.subject, "%s", problem.message);
        }
        if (!refused &&
            (type.code ? wire_decode_format(type, format, body, size, result) : size == 0)) {
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_SYSTEM,
                     "the answer can't be read in version %u of the protocol", format);
}
