#include "common/rpc/procedure.h"

#include "common/rpc/record.h"

#include <string.h>

enum { BRIEF = 10, PATIENT = 60 };

#define ROW(NAME, ...) [PROC_##NAME] = {#NAME, __VA_ARGS__}

static const Procedure procedures[] = {
    ROW(SUBMIT, WIRE_INIT(Submission), WIRE_INIT(Receipt), true, PATIENT),
    ROW(LIST, WIRE_INIT(JobQuery), WIRE_INIT(JobPage), true, BRIEF),
    ROW(HISTORY, WIRE_INIT(JobQuery), WIRE_INIT(JobPage), true, PATIENT),
    ROW(WAIT, WIRE_INIT(uint32_t), WIRE_INIT(JobEnd), true, PATIENCE_FOREVER),
    ROW(CONTROL, WIRE_INIT(Control), WIRE_INIT(EffectList), false, PATIENT, true),
    ROW(ALTER, WIRE_INIT(Alteration), WIRE_INIT(Receipt), false, PATIENT),
    ROW(GET_PAYLOAD, WIRE_INIT(uint32_t), WIRE_INIT(Payload), true, BRIEF),
    ROW(GET_CLUSTER, {0}, WIRE_INIT(ClusterView), true, BRIEF, true),
    ROW(GET_OUTLINE, WIRE_INIT(TextList), WIRE_INIT(ClusterView), true, BRIEF),
    ROW(GET_CONFIG, WIRE_INIT(ConfigQuery), WIRE_INIT(Config), true, BRIEF),
    ROW(EDIT_CONFIG, WIRE_INIT(ConfigEdit), WIRE_INIT(ConfigChangeList), false, PATIENT),
    ROW(CONTROL_HOSTS, WIRE_INIT(HostControl), {0}, true, PATIENT),
    ROW(REGISTER, WIRE_INIT(Registration)),
    ROW(REPORT, WIRE_INIT(Report)),
    ROW(LOAD, WIRE_INIT(Load)),
    ROW(START, WIRE_INIT(Launch)),
    ROW(SET_GOAL, WIRE_INIT(RunGoal)),
    ROW(SIGNAL, WIRE_INIT(RunSignal)),
    ROW(CONFIGURE, WIRE_INIT(HostSettings)),
    ROW(WAIT_START, WIRE_INIT(uint32_t), WIRE_INIT(JobEnd), true, PATIENCE_FOREVER),
    ROW(START_STEP, WIRE_INIT(StepRequest), WIRE_INIT(StepReceipt), true, PATIENT),
    ROW(WAIT_RUN, WIRE_INIT(RunId), WIRE_INIT(Outcome), true, PATIENCE_FOREVER),
    ROW(CONTROL_QUEUES, WIRE_INIT(QueueControl), WIRE_INIT(QueueEffectList), true, PATIENT),
    ROW(GET_QUOTAS, {0}, WIRE_INIT(QuotaViewList), true, BRIEF),
    ROW(RESERVE, WIRE_INIT(Reserving), WIRE_INIT(Reservation), true, PATIENT),
    ROW(GET_RESERVATIONS, {0}, WIRE_INIT(ReservationList), true, BRIEF),
    ROW(DELETE_RESERVATION, WIRE_INIT(uint32_t), {0}, false, PATIENT),
    ROW(MEASURE, WIRE_INIT(RunId), WIRE_INIT(Usage), true, BRIEF),
    ROW(GET_SHARES, {0}, WIRE_INIT(ShareViewList), true, BRIEF),
    ROW(DIAGNOSE, WIRE_INIT(uint32_t), WIRE_INIT(Diagnosis), true, BRIEF),
    ROW(CLEAR_USAGE, WIRE_INIT(ShareNode), {0}, true, PATIENT),
    ROW(EXAMINE, WIRE_INIT(Examination), WIRE_INIT(ExaminedList), true, PATIENT),
    ROW(PROBE, WIRE_INIT(Probing), WIRE_INIT(Probing)),
    ROW(IMPORT, WIRE_INIT(Import), WIRE_INIT(ImportVerdictList), true, PATIENT),
    ROW(GET_AUDIT, WIRE_INIT(AuditQuery), WIRE_INIT(AuditPage), true, PATIENT),
    ROW(BACKUP, WIRE_INIT(uint32_t), WIRE_INIT(Bundle), true, PATIENT),
    ROW(READ_ARCHIVE, WIRE_INIT(ArchiveQuery), WIRE_INIT(ArchivePage), true, PATIENT),
    ROW(MOVE_ARCHIVE, WIRE_INIT(ArchiveOrder), WIRE_INIT(uint32_t), true, PATIENT),
    ROW(PULSE, WIRE_INIT(uint32_t), {0}, true, BRIEF),
    ROW(NOTE, WIRE_INIT(Fragment)),
    ROW(COPY, WIRE_INIT(CopyQuery), WIRE_INIT(Bundle)),
    ROW(ISSUE_PASS, WIRE_INIT(PassOrder), WIRE_INIT(Pass), true, PATIENT),
    ROW(GET_PASSES, WIRE_INIT(PassChoice), WIRE_INIT(PassList), true, BRIEF),
    ROW(REVOKE_PASSES, WIRE_INIT(PassChoice), WIRE_INIT(PassList), false, PATIENT),
    ROW(PRESENT_PASS, WIRE_INIT(Secret), {0}, true, BRIEF),
    ROW(WHO_AM_I, {0}, WIRE_INIT(Bearer), true, BRIEF),
    ROW(GET_NOTICES, WIRE_INIT(NoticeQuery), WIRE_INIT(NoticePage), true, PATIENT),
    ROW(GET_STATISTICS, {0}, WIRE_INIT(Statistics), true, BRIEF),
    ROW(GET_CENSUS, WIRE_INIT(CensusQuery), WIRE_INIT(Census), true, BRIEF),
    ROW(GET_TIMETABLE, WIRE_INIT(Name), WIRE_INIT(Timetable), true, BRIEF),
    ROW(SET_TIMETABLE, WIRE_INIT(Timetable), WIRE_INIT(TextList), true, PATIENT),
    ROW(REMOVE_TIMETABLE, WIRE_INIT(Name), WIRE_INIT(uint32_t), false, PATIENT),
    ROW(RESET_STATISTICS, {0}, WIRE_INIT(Statistics), true, BRIEF),
    ROW(CONTROL_POWER, WIRE_INIT(PowerControl), {0}, true, PATIENT),
};

const Procedure *procedure_find(uint32_t number)
{
    const Procedure *row = number < G_N_ELEMENTS(procedures) ? &procedures[number] : NULL;
    return row && row->name ? row : NULL;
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
