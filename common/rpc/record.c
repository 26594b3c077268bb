#include "common/rpc/record.h"

#include <rpc/rpc_msg.h>
#include <string.h>

static const uint32_t last_fragment = UINT32_C(1) << 31;
enum { MARK_SIZE = sizeof(uint32_t), LEAST_ROOM = 16384 };

static const struct {
    enum accept_stat accepted;
    ErrorCode code;
    const char *meaning;
} statuses[] = {
    [REPLY_SUCCESS] = {SUCCESS},
    [REPLY_NO_PROGRAM] = {PROG_UNAVAIL, ROTA_ERROR_SYSTEM, "it is some other RPC service"},
    [REPLY_NO_VERSION] = {PROG_MISMATCH, ROTA_ERROR_SYSTEM, "it speaks another protocol version"},
    [REPLY_NO_PROCEDURE] = {PROC_UNAVAIL, ROTA_ERROR_SYSTEM, "it is too old for this request"},
    [REPLY_GARBAGE] = {GARBAGE_ARGS, ROTA_ERROR_SYSTEM, "it could not read the request"},
    [REPLY_FAULT] = {SYSTEM_ERR, ROTA_ERROR_UNREACHABLE, "it can't reach its munged"},
    [REPLY_UNAUTHENTICATED] = {SYSTEM_ERR, ROTA_ERROR_DENIED,
                               "it refused this host's MUNGE credential; both hosts need the same "
                               "MUNGE key and the same time"},
};

static const xdrproc_t no_results = (xdrproc_t)(void (*)(void))xdr_void;

static struct rpc_msg make_message(Header header)
{
    struct rpc_msg message = {.rm_xid = header.xid, .rm_direction = header.is_call ? CALL : REPLY};
    if (header.is_call) {
        message.rm_call =
            (struct call_body){RPC_MSG_VERSION, ROTA_PROGRAM, ROTA_VERSION, header.procedure};
    } else if (header.status == REPLY_UNAUTHENTICATED) {
        message.rm_reply.rp_stat = MSG_DENIED;
        message.rjcted_rply.rj_stat = AUTH_ERROR;
        message.rjcted_rply.rj_why = AUTH_BADCRED;
    } else if (header.status == REPLY_NO_VERSION) {
        message.acpted_rply.ar_stat = PROG_MISMATCH;
        message.acpted_rply.ar_vers.low = message.acpted_rply.ar_vers.high = ROTA_VERSION;
    } else {
        message.acpted_rply.ar_stat = statuses[header.status].accepted;
        message.acpted_rply.ar_results.proc = no_results;
    }
    return message;
}

/* Returns where the record's mark is. */
static size_t start_record(GByteArray *output, Header header)
{
    uint32_t words[16] = {0};
    XDR stream;
    xdrmem_create(&stream, (char *)&words[1], sizeof words - MARK_SIZE, XDR_ENCODE);
    struct rpc_msg message = make_message(header);
    bool made = header.is_call ? xdr_callmsg(&stream, &message) : xdr_replymsg(&stream, &message);
    g_assert(made);

    size_t start = output->len;
    g_byte_array_append(output, (guint8 *)words, MARK_SIZE + xdr_getpos(&stream));
    return start;
}

static void end_record(GByteArray *output, size_t start)
{
    uint32_t mark = g_htonl(last_fragment | (output->len - start - MARK_SIZE));
    memcpy(output->data + start, &mark, MARK_SIZE);
}

void record_append_plain(GByteArray *output, Header header, const Credential *value)
{
    size_t start = start_record(output, header);
    if (value) {
        wire_append(output, WIRE(Credential), value);
    }
    end_record(output, start);
}

void record_append_sealed(GByteArray *output, Header header, Session *session, GBytes *body)
{
    size_t start = start_record(output, header);
    session_seal(session, output, start + MARK_SIZE, body);
    end_record(output, start);
}

static bool read_call(XDR *stream, Header *header)
{
    char credential[MAX_AUTH_BYTES];
    char verifier[MAX_AUTH_BYTES];
    struct rpc_msg message = {0};
    message.rm_call.cb_cred.oa_base = credential;
    message.rm_call.cb_verf.oa_base = verifier;
    if (!xdr_callmsg(stream, &message)) {
        return false;
    }
    header->procedure = message.rm_call.cb_proc;
    if (message.rm_call.cb_prog != ROTA_PROGRAM) {
        header->status = REPLY_NO_PROGRAM;
    } else if (message.rm_call.cb_vers != ROTA_VERSION) {
        header->status = REPLY_NO_VERSION;
    }
    return true;
}

static bool read_reply(XDR *stream, Header *header)
{
    char verifier[MAX_AUTH_BYTES];
    struct rpc_msg message = {0};
    message.acpted_rply.ar_verf.oa_base = verifier;
    message.acpted_rply.ar_results.proc = no_results;
    if (!xdr_replymsg(stream, &message)) {
        return false;
    }
    while (header->status < REPLY_UNAUTHENTICATED &&
           (message.rm_reply.rp_stat == MSG_DENIED ||
            statuses[header->status].accepted != message.acpted_rply.ar_stat)) {
        header->status++;
    }
    return true;
}

bool record_read_header(const RecordBytes *record, Header *header, GError **error)
{
    *header = (Header){0};
    XDR stream;
    xdrmem_create(&stream, (char *)record->data, record->len, XDR_DECODE);
    uint32_t direction = 0;
    if (xdr_uint32_t(&stream, &header->xid) && xdr_uint32_t(&stream, &direction) &&
        xdr_setpos(&stream, 0)) {
        header->is_call = direction == CALL;
        if (header->is_call ? read_call(&stream, header) : read_reply(&stream, header)) {
            header->size = xdr_getpos(&stream);
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_SYSTEM, "it does not speak ONC RPC");
}

bool record_check_reply(const Header *header, GError **error)
{
    return header->status == REPLY_SUCCESS ||
           error_set(error, statuses[header->status].code, "%s", statuses[header->status].meaning);
}

/* Drops what has been taken, and the marks. */
static void compact(RecordReader *reader)
{
    size_t unread = reader->end - reader->next;
    if (reader->start > 0) {
        memmove(reader->data, reader->data + reader->start, reader->gathered);
    }
    if (reader->next > reader->gathered) {
        memmove(reader->data + reader->gathered, reader->data + reader->next, unread);
    }
    reader->start = 0;
    reader->next = reader->gathered;
    reader->end = reader->gathered + unread;
}

uint8_t *record_reader_room(RecordReader *reader, size_t *size)
{
    compact(reader);
    size_t wanted = reader->end + MAX(reader->lacking, LEAST_ROOM);
    if (wanted > reader->capacity) {
        reader->data = g_realloc(reader->data, wanted);
        reader->capacity = wanted;
    }
    *size = reader->capacity - reader->end;
    return reader->data + reader->end;
}

void record_reader_fill(RecordReader *reader, size_t size)
{
    reader->end += size;
    reader->lacking = 0;
}

bool record_reader_take(RecordReader *reader, size_t limit, RecordBytes *record, GError **error)
{
    *record = (RecordBytes){0};
    while (reader->end - reader->next >= MARK_SIZE) {
        uint32_t mark = 0;
        memcpy(&mark, reader->data + reader->next, MARK_SIZE);
        mark = g_ntohl(mark);
        size_t size = mark & ~last_fragment;
        size_t fragment = reader->next + MARK_SIZE;
        if (size + reader->gathered > limit) {
            return error_set(error, ROTA_ERROR_LIMIT,
                             "it sent a record over the limit of %zu bytes", limit);
        }
        if (fragment + size > reader->end) {
            reader->lacking = fragment + size - reader->end;
            break;
        }

        /* libtirpc reads whole words, and a peer's record may have had an odd size. */
        if (reader->gathered == 0) {
            reader->start = fragment - fragment % MARK_SIZE;
        }
        if (reader->start + reader->gathered != fragment) {
            memmove(reader->data + reader->start + reader->gathered, reader->data + fragment, size);
        }
        reader->gathered += size;
        reader->next = fragment + size;
        if (mark & last_fragment) {
            *record = (RecordBytes){reader->data + reader->start, reader->gathered};
            reader->gathered = 0;
            return true;
        }
    }
    /* Thousands of idle connections should hold no buffers. */
    if (reader->next == reader->end && reader->gathered == 0) {
        record_reader_clear(reader);
    }
    return true;
}

void record_reader_clear(RecordReader *reader)
{
    g_free(reader->data);
    *reader = (RecordReader){0};
}
