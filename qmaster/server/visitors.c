#include "qmaster/server/visitors.h"

#include "common/units.h"

#include <inttypes.h>
#include <sys/resource.h>

enum {
    REQUEST_COST = 1000, /* so that an allowance for each millisecond is a rate for each second */
    LEAST_UNKNOWN = 16,  /* or no manager could get in to raise it */
};

Visitors visitors_make(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    return (Visitors){g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      (int64_t)MIN(files.rlim_cur, G_MAXINT32) / 8 * 7};
}

void visitors_close(Visitors *visitors)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, visitors->by_uid);
    for (Visitor *visitor = NULL; g_hash_table_iter_next(&each, NULL, (void **)&visitor);) {
        ration_close(&visitor->ration, NULL);
    }
}

Visitor *visitors_greet(Visitors *visitors, uv_loop_t *loop, Connection *connection)
{
    void *key = GUINT_TO_POINTER(connection_peer(connection)->uid);
    Visitor *visitor = g_hash_table_lookup(visitors->by_uid, key);
    if (!visitor) {
        visitor = g_new0(Visitor, 1);
        visitor->is_trusted = connection_is_trusted(connection);
        ration_init(&visitor->ration, loop, VALUE_INFINITY);
        g_hash_table_insert(visitors->by_uid, key, visitor);
    }
    /* Execds are all root, and what they report frees slots for everyone. */
    if (!visitor->is_trusted || !connection_is_from_daemon(connection)) {
        connection_ration(connection, &visitor->ration);
    }
    return visitor;
}

bool visitors_give_place(const Visitors *visitors, Visitor *visitor, const Settings *settings,
                         GError **error)
{
    const int64_t limit =
        MIN(value_from_limit(settings->max_connections_per_user), visitors->files / 2);
    if (!visitor->is_trusted) {
        visitor->ration.most_bytes = value_from_limit(settings->max_buffered_per_user);
        if (visitor->connections >= limit) {
            return error_set(error, ROTA_ERROR_NOT_SERVING,
                             "you are at this site's limit of %" PRId64
                             " connections for each user "
                             "(max-connections-per-user); end some commands that wait",
                             limit);
        }
    }
    visitor->connections++;
    return true;
}

bool visitor_take_request(Visitor *visitor, const Settings *settings, GError **error)
{
    if (visitor->is_trusted) {
        return true;
    }
    if (visitor->ration.held_bytes > visitor->ration.most_bytes) {
        return error_set(error, ROTA_ERROR_NOT_SERVING,
                         "your requests and unread answers pass this site's limit of %s for each "
                         "user (max-buffered-per-user); end commands that are stopped",
                         units_memory(visitor->ration.most_bytes).text);
    }
    const int64_t rate = MIN(value_from_limit(settings->max_requests_per_user), G_MAXINT32);
    visitor->requests.per_ms = rate;
    visitor->requests.most = rate * REQUEST_COST;
    if (!allowance_is_left(&visitor->requests, g_get_monotonic_time() / 1000)) {
        return error_set(error, ROTA_ERROR_NOT_SERVING,
                         "you are over this site's limit of %" PRId64 " requests a second for each "
                         "user (max-requests-per-user); ask less often",
                         rate);
    }
    visitor->requests.spent += REQUEST_COST;
    return true;
}

guint visitors_most_unknown(const Visitors *visitors, guint known, const Settings *settings)
{
    return MAX(MIN(value_from_limit(settings->max_unknown_connections), visitors->files - known),
               LEAST_UNKNOWN);
}
