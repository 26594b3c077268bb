/* record.h - ONC RPC messages on a byte stream: record marking and headers (RFC 5531). */
#pragma once

#include "common/error.h"
#include "common/rpc/session.h"
#include "common/wire.h"

enum {
    RECORD_MAX_BODY = 16 << 20,
    RECORD_MAX_SEALED = RECORD_MAX_BODY + 1024,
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

bool record_read_header(const GByteArray *record, Header *header, GError **error);

/* Fails with what a status other than REPLY_SUCCESS means to the caller. */
bool record_check_reply(const Header *header, GError **error);

/* Gathers records from the bytes of a stream. It starts zeroed. */
typedef struct {
    GByteArray *input;
    size_t taken;
    GByteArray *fragments;
} RecordReader;

void record_reader_feed(RecordReader *reader, const void *data, size_t size);

/* Gives the next record, which the caller frees, or NULL if it is not whole yet. Fails as soon as
 * it is known to be longer than `limit`. */
bool record_reader_take(RecordReader *reader, size_t limit, GByteArray **record, GError **error);

void record_reader_clear(RecordReader *reader);
