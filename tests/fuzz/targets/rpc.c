/* rpc.c - all that comes over a socket or a pipe. */
#include "common/rpc/procedure.h"
#include "common/rpc/record.h"
#include "common/wire_xdr.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

static void read_record(const RecordBytes *record)
{
    static Site site;
    static Session *keyless;
    keyless = keyless ? keyless : session_new(&site);
    g_autoptr(GError) error = NULL;
    Header header;
    if (fuzz_took(record_read_header(record, &header, &error), &error)) {
        require(header.size <= record->len);
        fuzz_took(record_check_reply(&header, &error), &error);
        fuzz_decode(WIRE(Credential), WIRE_FORMAT, record->data + header.size,
                    record->len - header.size);
        require(!session_open(keyless, record->data, record->len, header.size,
                              &(const uint8_t *){NULL}, &(size_t){0}));
    }
}

/* Returns the records of the stream, each after its size. */
static GBytes *read_in_pieces(const Input *input, size_t piece)
{
    GByteArray *all = g_byte_array_new();
    RecordReader reader = {0};
    bool is_sound = true;
    for (size_t at = 0, size = 0; is_sound && at < input->size; at += size) {
        uint8_t *room = record_reader_room(&reader, &size);
        size = MIN(MIN(size, piece), input->size - at);
        memcpy(room, input->text + at, size);
        record_reader_fill(&reader, size);
        RecordBytes record;
        while ((is_sound = record_reader_take(&reader, RECORD_MAX_PLAIN, &record, NULL)) &&
               record.data) {
            g_byte_array_append(all, (uint8_t *)&record.len, sizeof record.len);
            g_byte_array_append(all, record.data, record.len);
            read_record(&record);
        }
    }
    record_reader_clear(&reader);
    return g_byte_array_free_to_bytes(all);
}

static void framing(const Input *input)
{
    g_autoptr(GBytes) whole = read_in_pieces(input, SIZE_MAX);
    g_autoptr(GBytes) pieced = read_in_pieces(input, 1 + input->size % 13);
    require(g_bytes_equal(whole, pieced));
}

/* These two start with the procedure's number. */
static void arguments(const Input *input)
{
    const Procedure *procedure = procedure_find((uint8_t)input->text[0]);
    for (uint32_t format = 1; procedure && procedure->arguments.code && format <= WIRE_FORMAT;
         format++) {
        fuzz_decode(procedure->arguments, format, input->text + 1, input->size - 1);
    }
}

static void reply(const Input *input)
{
    const uint8_t number = input->text[0];
    const Procedure *procedure = procedure_find(number);
    g_autoptr(GError) error = NULL;
    g_autofree void *result = procedure ? g_malloc0(procedure->result.size) : NULL;
    if (procedure &&
        procedure_read_reply(number, WIRE_FORMAT, (const uint8_t *)input->text + 1, input->size - 1,
                             result, &error) &&
        result) {
        fuzz_require_sendable(procedure->result, result);
        wire_clear(procedure->result, result);
    }
}

static bool call_next(WireStream *stream)
{
    const Procedure *procedure =
        stream->end - stream->at >= 2 ? procedure_find(stream->at[1]) : NULL;
    if (!procedure) {
        return false;
    }
    const uint8_t *head = stream->at;
    stream->at += 2;
    g_autofree void *given = g_malloc0(procedure->arguments.size);
    g_autofree void *result = g_malloc0(procedure->result.size);
    const bool is_whole = !given || procedure->arguments.code(&stream->xdr, given);
    if (is_whole && stage_call(head[0] % CALLERS, head[1], given, result, NULL) && result) {
        wire_clear(procedure->result, result);
    }
    if (given) {
        wire_clear(procedure->arguments, given);
    }
    return is_whole;
}

/* Each is a caller, a procedure's number and its arguments. What one user sends must not break
 * another's commands either. */
static void calls(const Input *input)
{
    enum { MOST_CALLS = 8 };
    WireStream stream = wire_stream_from(input->text, input->size, WIRE_FORMAT);
    stage_qmaster();
    const guint commits = stage_spool_commits();
    for (int count = 0; count < MOST_CALLS && call_next(&stream); count++) {
    }
    if (stage_spool_commits() != commits) {
        command_look(g_str_hash(input->text) + input->size / 4);
    }
}

static void messages(const Input *input)
{
    const WireType types[] = {WIRE(Message), WIRE(Verification), WIRE(Ruling), WIRE(Note)};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        fuzz_decode(types[i], WIRE_FORMAT, input->text, input->size);
    }
    host_parse_message(input);
}

const Parser fuzz_rpc[] = {
    {"framing", framing},
    {"arguments", arguments},
    {"reply", reply},
    {"calls", calls},
    {"frames", tasks_parse_frames},
    {"message", messages},
    {"pmi", tasks_parse_pmi},
    {0},
};
