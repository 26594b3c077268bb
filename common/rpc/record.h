/* record.h - ONC RPC messages on a byte stream: record marking and headers (RFC 5531). */
#pragma once

#include "common/error.h"
#include "common/rpc/session.h"
#include "common/wire.h"

enum {
    RECORD_MAX_BODY = 16 << 20,
    RECORD_MAX_SEALED = RECORD_MAX_BODY + 1024,
    RECORD_MAX_LONG_BODY = 256 << 20, /* of the few answers to a command that can't be in pages */
    RECORD_MAX_LONG_SEALED = RECORD_MAX_LONG_BODY + 1024,
    RECORD_MAX_PLAIN = 4096, /* all that an unknown peer may send at a time */
};

typedef enum {
    REPLY_SUCCESS,
    REPLY_NO_PROGRAM,
    REPLY_NO_VERSION,
    REPLY_NO_PROCEDURE,
    REPLY_GARBAGE,
    REPLY_FAULT, /* the server's own */
    REPLY_UNAUTHENTICATED,
} ReplyStatus;

typedef struct {
    uint32_t xid;
    bool is_call;
    uint32_t procedure; /* of a call */
    ReplyStatus status; /* of a reply; of a call, whether the program and version are Rota's */
    size_t size;        /* as it was read */
} Header;

/* Each appends one whole record. `value` is NULL for a message with no body. */
void record_append_plain(GByteArray *output, Header header, const Credential *value);
void record_append_sealed(GByteArray *output, Header header, Session *session, GBytes *body);

/* The bytes of a record, without its marks. */
typedef struct {
    uint8_t *data;
    size_t len;
} RecordBytes;

bool record_read_header(const RecordBytes *record, Header *header, GError **error);

/* Fails with what a status other than REPLY_SUCCESS means to the caller. */
bool record_check_reply(const Header *header, GError **error);

/* Gathers records from the bytes of a stream. It starts zeroed. */
typedef struct {
    uint8_t *data;
    size_t capacity;
    size_t start;    /* of the record that is being gathered, */
    size_t gathered; /* and how much of it lies there */
    size_t next;     /* the next mark */
    size_t end;
    size_t lacking; /* of the fragment after that mark */
} RecordReader;

/* Gives the place to read more bytes into, and its size. record_reader_fill() says how many came.
 */
uint8_t *record_reader_room(RecordReader *reader, size_t *size);
void record_reader_fill(RecordReader *reader, size_t size);

/* Gives the next record, or one with no data if it is not whole yet. It lies in the reader, until
 * the next call of any of these functions. Fails as soon as it is known to be longer than `limit`.
 */
bool record_reader_take(RecordReader *reader, size_t limit, RecordBytes *record, GError **error);

void record_reader_clear(RecordReader *reader);
