/* exchange.h - one HTTP request and its reply, as a route sees them. */
#pragma once

#include "clients/slurm/status/commands/json.h"
#include "common/rpc/client.h"

enum {
    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_BAD_METHOD = 405,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_FAULT = 500,
    HTTP_UNAVAILABLE = 503,
};

enum { MAX_BODY = 8 << 20 };

typedef struct Route Route;
typedef struct Exchange Exchange;

/* Appends the next piece of a reply that goes on, and may block. Returns false after the last. */
typedef bool Streamer(Exchange *exchange, GString *piece);

struct Exchange {
    Client *client; /* its HTTP connection's own */
    const char *method;
    const char *path;
    AttributeList query;
    AttributeList headers; /* with names in lower case */
    GString *body;

    const Route *route;
    char *operand; /* what stands for the {blank} in the route's path */
    Bearer bearer;

    int status; /* a route that fails may set it, and else it follows from the error */
    const char *type;
    AttributeList reply_headers;
    GBytes *reply; /* one of these three */
    FILE *file;
    Streamer *streamer;
    uint64_t cursor; /* these two are the streamer's */
    bool is_caught_up;
};

void exchange_clear(Exchange *exchange);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exchange, exchange_clear)

typedef bool Responder(Exchange *exchange, GError **error);

/* Returns NULL if the query lacks it. */
const char *exchange_argument(const Exchange *exchange, const char *name);

/* Leaves `number` as it is if the query lacks it. */
bool exchange_number(const Exchange *exchange, const char *name, uint64_t least, uint64_t most,
                     uint64_t *number, GError **error);

/* Appends the items of an argument that has commas between them. */
void exchange_list(const Exchange *exchange, const char *name, TextList *items);

bool exchange_has_json(const Exchange *exchange);

/* The body as an object. An empty body is an empty one. */
json_t *exchange_read_json(const Exchange *exchange, GError **error);

/* These return true. The first takes over the value. */
bool exchange_reply(Exchange *exchange, json_t *value);
bool exchange_reply_text(Exchange *exchange, const char *type, GString *text);

/* Sets the status, and returns false. */
bool exchange_not_found(Exchange *exchange, const char *what, GError **error);

/* RFC 3339 in UTC, or null for 0. */
json_t *json_of_time(int64_t time_ms);

/* Null for an empty text, and for a number that is not above 0. */
json_t *json_of_text_or_null(const char *text);
json_t *json_of_limit(int64_t limit);

json_t *json_of_texts(const TextList *texts);
