/* The runs that have ended, in that order. */
#include "clients/web/api/api.h"
#include "clients/web/api/job_json.h"
#include "common/text.h"

#include <inttypes.h>

static bool parse_since(const char *text, int64_t *since_ms, GError **error)
{
    gint64 seconds = 0;
    if (!text || g_ascii_string_to_signed(text, 10, 0, INT64_C(1) << 40, &seconds, NULL)) {
        *since_ms = seconds * 1000;
        return true;
    }
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    *since_ms =
        time ? g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000 : 0;
    return time || error_set_about(error, ROTA_ERROR_INVALID, "since",
                                   "since takes a time like 2031-01-31T09:30:00Z, or seconds since "
                                   "the epoch");
}

/* A cursor is that of one of the qmaster's pages, and how many of its rows were given. */
static bool parse_cursor(const char *text, uint64_t *page, uint64_t *given, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text_or(text, "0-0"), "-", 2);
    return (parts[1] && g_ascii_string_to_unsigned(parts[0], 10, 0, INT64_MAX, page, NULL) &&
            g_ascii_string_to_unsigned(parts[1], 10, 0, MAX_LIST, given, NULL)) ||
           error_set_about(error, ROTA_ERROR_INVALID, "cursor",
                           "cursor takes the value of next in the page before");
}

bool get_history(Exchange *exchange, GError **error)
{
    g_auto(JobQuery) query = {0};
    uint64_t limit = USUAL_PAGE;
    uint64_t row = 0;
    exchange_list(exchange, "user", &query.users);
    if (!api_job_ids(exchange, &query.jobs, error) ||
        !parse_since(exchange_argument(exchange, "since"), &query.since_ms, error) ||
        !exchange_number(exchange, "limit", 1, MAX_PAGE, &limit, error) ||
        !parse_cursor(exchange_argument(exchange, "cursor"), &query.cursor, &row, error)) {
        return false;
    }
    json_auto_t *runs = json_array();
    do {
        g_auto(JobPage) page = {0};
        if (!client_call(exchange->client, PROC_HISTORY, &query, &page, error)) {
            return false;
        }
        for (; row < page.rows.len; row++) {
            const JobView *view = &page.rows.val[row];
            if (json_array_size(runs) == limit) {
                return exchange_reply(
                    exchange, json_pack("{sO so}", "runs", runs, "next",
                                        json_sprintf("%" PRIu64 "-%" PRIu64, query.cursor, row)));
            }
            if (view->spec < page.specs.len) {
                json_array_append_new(
                    runs, job_json_run(&(JobRow){view, &page.specs.val[view->spec]}, NULL));
            }
        }
        query.cursor = page.cursor;
        row = 0;
    } while (query.cursor != 0);
    return exchange_reply(exchange, json_pack("{sO sn}", "runs", runs, "next"));
}
