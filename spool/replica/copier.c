#include "spool/replica/copier.h"

#include "spool/dump.h"

/* A source that is cut off leaves its connection open, unless notes go to it too. */
enum { SILENCE_MS = 10000 };

typedef struct {
    Connection *connection;
    SpoolDump *dump;
    uint32_t calls;
} Gift;

struct Copier {
    uv_idle_t clearing;
    Links *links;
    Tables *tables;
    Consensus *consensus;
    Gift gifts[REPLICAS + 1];

    uint32_t member; /* whom it asks, or last asked */
    Connection *source;
    uint32_t calls;
    uint64_t asked_ms;
    uint64_t applied;
    GBytes *first; /* it waits while the tables are cleared, */
    Change place;  /* which has got this far */
};

bool copier_is_needed(const Copier *copier)
{
    const uint64_t base = consensus_ballot(copier->consensus)->base;
    return base >= FOUNDING_ENTRY && copier->tables->applied < base;
}

/* ---- Giving ---- */

static void gift_clear(Gift *gift)
{
    g_clear_pointer(&gift->connection, connection_unref);
    g_clear_pointer(&gift->dump, spool_dump_free);
    gift->calls = 0;
}

static GBytes *next_bundle(Copier *copier, Gift *gift, const Call *call, GError **error)
{
    const CopyQuery *query = call->arguments;
    if (query->count == 0) {
        gift_clear(gift);
        *gift = (Gift){connection_ref(call->connection), spool_dump_new(copier->tables->spool)};
    }
    if (gift->connection != call->connection || gift->calls++ != query->count ||
        copier->tables->applied < query->least_applied) {
        error_fill(error, ROTA_ERROR_WRONG_STATE, NULL, "it has no such copy to give");
        return NULL;
    }
    return spool_dump_next(gift->dump, error);
}

void copier_give(Copier *copier, Call *call)
{
    Gift *gift = &copier->gifts[((const CopyQuery *)call->arguments)->envelope.from];
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bundle = next_bundle(copier, gift, call, &error);
    size_t size = 0;
    if (bundle) {
        char *bytes = (char *)g_bytes_get_data(bundle, &size);
        call_answer(call, &(Bundle){size, bytes});
    } else {
        call_refuse(call, error);
    }
    if (size == 0) {
        gift_clear(gift);
    }
}

/* ---- Taking ---- */

static void stop_taking(Copier *copier)
{
    uv_idle_stop(&copier->clearing);
    g_clear_pointer(&copier->source, connection_unref);
    g_clear_pointer(&copier->first, g_bytes_unref);
    copier->calls = 0;
    copier->applied = 0;
}

static void on_bundle(const void *result, const GError *refusal, void *data);

static void ask(Copier *copier)
{
    const CopyQuery query = {links_envelope(copier->links, copier->member), copier->calls++,
                             consensus_ballot(copier->consensus)->base};
    copier->asked_ms = uv_now(copier->clearing.loop);
    connection_call(copier->source, PROC_COPY, &query, on_bundle, copier, NULL);
}

static void take(Copier *copier, GBytes *bundle)
{
    if (tables_fill(copier->tables, bundle, &copier->applied) && g_bytes_get_size(bundle) > 0) {
        ask(copier);
        return;
    }
    stop_taking(copier);
    if (!copier_is_needed(copier)) {
        tables_catch_up(copier->tables, consensus_committed(copier->consensus));
    }
}

static void clear_more(uv_idle_t *clearing)
{
    Copier *copier = (Copier *)clearing;
    copier->asked_ms = uv_now(clearing->loop);
    if (!tables_clear(copier->tables, &copier->place)) {
        stop_taking(copier);
    } else if (copier->place.table == TABLE_COUNT) {
        uv_idle_stop(clearing);
        g_autoptr(GBytes) first = g_steal_pointer(&copier->first);
        take(copier, first);
    }
}

/* What it has is given up only once another has shown that it can give more. */
static void on_bundle(const void *result, const GError *refusal, void *data)
{
    Copier *copier = data;
    if (refusal) {
        if (refusal->code != ROTA_ERROR_WRONG_STATE) {
            g_warning("the copy of the spool broke off: %s", refusal->message);
        }
        stop_taking(copier);
        return;
    }
    const Bundle *answer = result;
    g_autoptr(GBytes) bundle = g_bytes_new(answer->val, answer->len);
    if (copier->calls > 1) {
        take(copier, bundle);
        return;
    }
    for (uint32_t member = 1; member <= REPLICAS; member++) {
        gift_clear(&copier->gifts[member]);
    }
    copier->first = g_steal_pointer(&bundle);
    copier->place = (Change){0};
    uv_idle_start(&copier->clearing, clear_more);
}

void copier_tend(Copier *copier)
{
    for (uint32_t member = 1; member <= REPLICAS; member++) {
        if (copier->gifts[member].connection &&
            !connection_is_open(copier->gifts[member].connection)) {
            gift_clear(&copier->gifts[member]);
        }
    }
    if (copier->source && uv_now(copier->clearing.loop) - copier->asked_ms > SILENCE_MS) {
        connection_close(copier->source);
    }
    if (copier->source && !connection_is_open(copier->source)) {
        stop_taking(copier);
    }
    if (!copier->source && copier_is_needed(copier)) {
        copier->member = copier->member % REPLICAS + 1;
        Connection *source = links_find(copier->links, copier->member);
        if (source) {
            copier->source = connection_ref(source);
            ask(copier);
        }
    }
}

Copier *copier_new(uv_loop_t *loop, Links *links, Tables *tables, Consensus *consensus)
{
    Copier *copier = g_new(Copier, 1);
    *copier = (Copier){.links = links, .tables = tables, .consensus = consensus};
    uv_idle_init(loop, &copier->clearing);
    return copier;
}

void copier_close(Copier *copier)
{
    stop_taking(copier);
    uv_close((uv_handle_t *)&copier->clearing, NULL);
}

void copier_free(Copier *copier)
{
    for (uint32_t member = 1; member <= REPLICAS; member++) {
        gift_clear(&copier->gifts[member]);
    }
    g_free(copier);
}
