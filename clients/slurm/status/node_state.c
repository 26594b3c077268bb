#include "clients/slurm/status/node_state.h"

#include "clients/slurm/status/reservation_facts.h"
#include "common/host_condition.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

/* A state is one base and any marks. sinfo lists the higher first. */
enum {
    DOWN = 1 << 0,
    IDLE = 1 << 1,
    ALLOCATED = 1 << 2,
    MIXED = 1 << 3,
    RESERVED = 1 << 4,
    DRAIN = 1 << 5,
    SILENT = 1 << 6,
    MAINTENANCE = 1 << 7,
    CLOUD = 1 << 8,
    POWERED_DOWN = 1 << 9,
    POWERING_UP = 1 << 10,
    POWERING_DOWN = 1 << 11,
    BUSY = ALLOCATED | MIXED,
    BASES = DOWN | IDLE | BUSY,
};

/* The first row that fits names a state. */
static const struct {
    const char *code;
    const char *word;
    unsigned all;
    unsigned any;
} names[] = {
    {"drng", "draining", DRAIN, BUSY},
    {"drain", "drained", DRAIN, DOWN | IDLE},
    {"down", "down", 0, DOWN},
    {"alloc", "allocated", 0, ALLOCATED},
    {"mix", "mixed", 0, MIXED},
    {"maint", "maint", MAINTENANCE, IDLE},
    {"resv", "reserved", RESERVED, IDLE},
    {"idle", "idle", 0, IDLE},
};

static const struct {
    unsigned bit;
    const char *name;
} flags[] = {
    {DOWN, "DOWN"},
    {IDLE, "IDLE"},
    {ALLOCATED, "ALLOCATED"},
    {MIXED, "MIXED"},
    {CLOUD, "CLOUD"},
    {DRAIN, "DRAIN"},
    {MAINTENANCE, "MAINTENANCE"},
    {RESERVED, "RESERVED"},
    {POWERED_DOWN, "POWERED_DOWN"},
    {POWERING_UP, "POWERING_UP"},
    {POWERING_DOWN, "POWERING_DOWN"},
    {SILENT, "NOT_RESPONDING"},
};

/* The first that a node has, and its name does not say, follows that. */
static const struct {
    unsigned bit;
    const char *sign;
} signs[] = {
    {MAINTENANCE, "$"},  {POWERING_UP, "#"}, {POWERING_DOWN, "%"},
    {POWERED_DOWN, "~"}, {SILENT, "*"},
};

/* For --states, in which the start of a word will do. The last ones are Slurm's alone. */
static const struct {
    const char *word;
    unsigned all;
    unsigned any;
} choices[] = {
    {"down", 0, DOWN},
    {"idle", 0, IDLE},
    {"allocated", 0, BUSY},
    {"mixed", 0, MIXED},
    {"drain", DRAIN, BASES},
    {"drained", DRAIN, DOWN | IDLE},
    {"draining", DRAIN, BUSY},
    {"drng", DRAIN, BUSY},
    {"no_respond", SILENT, BASES},
    {"reserved", RESERVED, BASES},
    {"resv", RESERVED, BASES},
    {"maint", MAINTENANCE, BASES},
    {"cloud", CLOUD, BASES},
    {"powered_down", POWERED_DOWN, BASES},
    {"powering_down", POWERING_DOWN, BASES},
    {"powering_up", POWERING_UP, BASES},
    {"completing"},
    {"fail"},
    {"future"},
    {"futr"},
    {"npc"},
    {"perfctrs"},
    {"planned"},
    {"plnd"},
    {"power_down"},
    {"reboot^"},
    {"unknown"},
};

/* Grid Engine's admins close a host by its queues. */
static void drain_closed_hosts(ClusterView *cluster)
{
    g_autofree bool *open = g_new0(bool, cluster->hosts.len);
    g_autofree const char **reasons = g_new0(const char *, cluster->hosts.len);
    WIRE_EACH (queue, &cluster->queues) {
        bool is_down = queue->is_disabled;
        for (guint i = 0; !is_down && i < queue->hosts.len; i++) {
            const QueueHostView *share = &queue->hosts.val[i];
            open[share->host] |= !(share->state & (QUEUE_DISABLED | QUEUE_ERROR));
            reasons[share->host] = text_or(share->error_reason, "its queues are disabled");
        }
    }
    for (guint i = 0; i < cluster->hosts.len; i++) {
        HostView *host = &cluster->hosts.val[i];
        if (reasons[i] && !open[i] && !host->drain) {
            host->drain = g_new0(Drain, 1);
            host->drain->reason = g_strdup(reasons[i]);
        }
    }
}

static unsigned own_state(const HostView *host)
{
    static const unsigned powers[] = {[POWER_OFF] = CLOUD | POWERED_DOWN,
                                      [POWER_STARTING] = CLOUD | POWERING_UP,
                                      [POWER_ON] = CLOUD,
                                      [POWER_STOPPING] = CLOUD | POWERING_DOWN};
    bool is_down = host->drain && host->drain->is_down;
    bool is_silent = host_is_silent(host);
    unsigned base = is_silent || is_down             ? DOWN
                    : host->slots_used == 0          ? IDLE
                    : host->slots_used < host->slots ? MIXED
                                                     : ALLOCATED;
    return base | (host->drain && !is_down ? DRAIN : 0) | (is_silent ? SILENT : 0) |
           powers[MIN((guint)host->power, POWER_STOPPING)];
}

bool node_context_fetch(NodeContext *context, Client *client, GError **error)
{
    ClusterView *cluster = &context->cluster;
    node_context_clear(context);
    notation_read_environment(&context->notation);
    if (!client_call(client, PROC_GET_CLUSTER, NULL, cluster, error) ||
        !client_call(client, PROC_GET_RESERVATIONS, NULL, &context->reservations, error) ||
        (context->with_config &&
         !client_call(client, PROC_GET_CONFIG, &(ConfigQuery){0}, &context->config, error))) {
        return false;
    }
    context->now_ms = units_now_ms();
    drain_closed_hosts(cluster);

    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    context->states = g_new(unsigned, cluster->hosts.len);
    for (guint i = 0; i < cluster->hosts.len; i++) {
        HostView *host = &cluster->hosts.val[i];
        host->slots_used -= host->slots_aside;
        host->memory_used -= host->memory_aside;
        context->states[i] = own_state(host);
        g_hash_table_insert(by_name, host->name, &context->states[i]);
    }
    WIRE_EACH (reservation, &context->reservations) {
        WIRE_EACH (share, &reservation->placement.shares) {
            unsigned *state = g_hash_table_lookup(by_name, share->host);
            if (state && reservation_is_active(reservation, context->now_ms)) {
                *state |= RESERVED | (reservation_is_maintenance(reservation) ? MAINTENANCE : 0);
            }
        }
    }
    return true;
}

void node_context_clear(NodeContext *context)
{
    wire_clear_ClusterView(&context->cluster);
    wire_clear_Config(&context->config);
    wire_clear(WIRE(ReservationList), &context->reservations);
    g_clear_pointer(&context->states, g_free);
}

static bool fits(unsigned state, unsigned all, unsigned any)
{
    return (state & all) == all && (state & any);
}

static void write_flags(GString *text, unsigned state, const char *separator, bool lower)
{
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (state & flags[i].bit) {
            g_string_append_printf(text, "%s%s", text->len ? separator : "", flags[i].name);
        }
    }
    if (lower) {
        g_string_ascii_down(text);
    }
}

static const char *sign_of(unsigned state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (state & signs[i].bit) {
            return signs[i].sign;
        }
    }
    return "";
}

int64_t write_node_state(GString *text, const NodeContext *context, const HostView *host,
                         StateForm form)
{
    unsigned state = context->states[host - context->cluster.hosts.val];
    if (form >= STATE_AS_FLAGS) {
        unsigned shown = form == STATE_AS_BASE ? BASES : form == STATE_AS_MARKS ? ~BASES : ~0;
        write_flags(text, state & shown, form == STATE_AS_MARKS ? "," : "+",
                    form == STATE_AS_COMPLETE || form == STATE_AS_BASE);
        return state;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (fits(state, names[i].all, names[i].any)) {
            write_text(text, form == STATE_AS_WORD ? names[i].word : names[i].code);
            write_text(text, sign_of(state & ~names[i].all));
            break;
        }
    }
    return state;
}

bool node_is_in_state(const NodeContext *context, const HostView *host, const char *state,
                      bool *answer, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (g_ascii_strncasecmp(choices[i].word, state, MAX(1, strlen(state))) == 0) {
            *answer = context && fits(context->states[host - context->cluster.hosts.val],
                                      choices[i].all, choices[i].any);
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "Bad state string: \"%s\"; write idle, mixed, allocated, drain, draining, "
                     "drained, down, reserved, maint, cloud, powered_down or no_respond",
                     state);
}
