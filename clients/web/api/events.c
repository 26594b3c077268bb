/* The qmaster's notices, as server-sent events. */
#include "clients/web/api/api.h"
#include "clients/web/api/job_json.h"
#include "common/config_object.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* After a pause notices come in batches, and a flood costs the qmaster few calls. */
enum { PAUSE_US = 50000, CAUGHT_UP = 1000 };

/* With no news the qmaster answers after ten seconds, and a connection may idle for thirty. */
enum { NEWS_PATIENCE_S = 25 };

static void add_event(GString *piece, uint64_t id, const char *type, json_t *data)
{
    char *text = json_dumps(data, JSON_COMPACT);
    g_string_append_printf(piece, "id: %" PRIu64 "\nevent: %s\ndata: %s\n\n", id, type, text);
    free(text);
    json_decref(data);
}

static void add_notice(GString *piece, const Notice *notice)
{
    static const char *const types[] = {"submitted", "started", "ended",  "changed",
                                        "finished",  "host",    "cluster"};
    const char *type = types[MIN((guint)notice->kind, NOTICE_CLUSTER)];
    json_t *data =
        json_pack("{ss so so so so so}", "type", type, "time", json_of_time(notice->time_ms), "job",
                  json_of_limit(notice->job), "task",
                  notice->tasks ? json_integer(notice->task) : json_null(), "user",
                  json_of_text_or_null(notice->user), "host", json_of_text_or_null(notice->host));
    if (notice->kind == NOTICE_ENDED) {
        const bool has_exited = text_is_set(notice->host) && !notice->signal;
        json_object_update_new(
            data, json_pack("{sI ss ss so so}", "tasks", (json_int_t)notice->tasks, "state",
                            job_json_result(notice->cause, !notice->exit_status && !notice->signal,
                                            notice->waits_again),
                            "cause", job_json_cause(notice->cause), "exit_status",
                            has_exited ? json_integer(notice->exit_status) : json_null(), "signal",
                            json_of_limit(notice->signal)));
    }
    add_event(piece, notice->number, type, data);
}

static bool is_wanted(const Notice *notice, const IdList *jobs)
{
    bool is_named = jobs->len == 0;
    WIRE_EACH (job, jobs) {
        is_named = is_named || *job == notice->job;
    }
    return is_named;
}

static bool stream_notices(Exchange *exchange, GString *piece)
{
    g_auto(IdList) jobs = {0};
    g_auto(TextList) users = {0};
    g_auto(NoticePage) page = {0};
    g_autoptr(GError) error = NULL;
    g_usleep(exchange->is_caught_up ? PAUSE_US : 0);
    api_job_ids(exchange, &jobs, NULL);
    exchange_list(exchange, "user", &users);
    if (!client_call(exchange->client, PROC_GET_NOTICES, &(NoticeQuery){exchange->cursor, users},
                     &page, &error)) {
        add_event(piece, exchange->cursor, "closed",
                  json_pack("{ss so}", "type", "closed", "message", json_of_text(error->message)));
        return false;
    }
    if (page.has_gap) {
        add_event(piece, page.last, "gap", json_pack("{ss}", "type", "gap"));
    }
    WIRE_EACH (notice, &page.notices) {
        if (is_wanted(notice, &jobs)) {
            add_notice(piece, notice);
        }
    }
    if (piece->len == 0) {
        /* It keeps the connection from idling out, and a client's place up to date. */
        g_string_printf(piece, "id: %" PRIu64 "\n\n", page.last);
    }
    exchange->is_caught_up = page.last - exchange->cursor < CAUGHT_UP;
    exchange->cursor = page.last;
    return true;
}

static bool stream_greeting(Exchange *exchange, GString *piece)
{
    add_event(piece, exchange->cursor, "open", json_pack("{ss}", "type", "open"));
    client_set_patience(exchange->client, NEWS_PATIENCE_S);
    exchange->streamer = stream_notices;
    return true;
}

bool get_events(Exchange *exchange, GError **error)
{
    g_auto(IdList) jobs = {0};
    g_auto(TextList) users = {0};
    g_auto(NoticePage) page = {0};
    exchange_list(exchange, "user", &users);
    if (!api_job_ids(exchange, &jobs, error) ||
        !client_call(exchange->client, PROC_GET_NOTICES, &(NoticeQuery){0, users}, &page, error)) {
        return false;
    }
    exchange->cursor = page.last;
    const char *last = attributes_get(&exchange->headers, "last-event-id");
    if (last && !g_ascii_string_to_unsigned(last, 10, 1, UINT64_MAX, &exchange->cursor, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "Last-Event-ID takes the id of an event");
    }
    attributes_set(&exchange->reply_headers, "X-Accel-Buffering", "no"); /* for nginx */
    exchange->type = "text/event-stream";
    exchange->streamer = stream_greeting;
    return true;
}
