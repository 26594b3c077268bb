#include "clients/slurm/shares/ledger.h"

#include "clients/dialect/values.h"
#include "clients/pair_hash.h"
#include "clients/report/ranking.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>

enum { MIB = 1 << 20, GIB = 1 << 30 };

typedef struct {
    Ledger *ledger;
    TextList billing;    /* COMPLEX=WEIGHT */
    GHashTable *scopes;  /* each complex's "consumable" */
    GHashTable *entries; /* by account, user and size */
    GHashTable *running; /* the runs that were counted from the queue */
} Reading;

static double count_of(const TresList *list, const char *type, const char *name)
{
    double count = 0;
    WIRE_EACH (tres, list) {
        bool is_it = name ? g_strcmp0(tres->name, name) == 0 : g_str_equal(tres->type, type);
        count += is_it ? (double)tres->count : 0;
    }
    return count;
}

static double billed(const Reading *reading, const TresList *list)
{
    double sum = 0;
    WIRE_EACH (item, &reading->billing) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        double count = g_str_equal(pair[0], "slots")    ? count_of(list, "cpu", NULL)
                       : g_str_equal(pair[0], "h_data") ? count_of(list, "mem", NULL) / GIB
                                                        : count_of(list, NULL, pair[0]);
        sum += count * g_ascii_strtod(text_or(pair[1], "1"), NULL);
    }
    return sum;
}

static double amount_of(const Reading *reading, const TresList *list, const char *tres)
{
    const char *slash = strchr(tres, '/');
    return g_str_equal(tres, "billing") ? billed(reading, list)
           : g_str_equal(tres, "mem")   ? count_of(list, tres, NULL) / MIB
                                        : count_of(list, tres, slash ? slash + 1 : NULL);
}

/* ---- The cluster ---- */

static void add_counted(TresList *list, const char *type, const ResourceViewList *resources)
{
    WIRE_EACH (resource, resources) {
        char *rest = NULL;
        int64_t count = g_ascii_strtoll(resource->value, &rest, 10);
        if (resource->consumable && rest > resource->value && (*rest == '\0' || *rest == '(') &&
            !g_str_equal(resource->name, "slots")) {
            *WIRE_PUSH(list) = (Tres){type, resource->name, count};
        }
    }
}

static TresList cluster_tres(const ClusterView *cluster)
{
    TresList list = {0};
    WIRE_EACH (host, &cluster->hosts) {
        *WIRE_PUSH(&list) = (Tres){"cpu", NULL, host->slots};
        *WIRE_PUSH(&list) = (Tres){"mem", NULL, host->memory};
        *WIRE_PUSH(&list) = (Tres){"node", NULL, 1};
        add_counted(&list, "gres", &host->resources);
    }
    add_counted(&list, "license", &cluster->resources);
    return list;
}

static bool choose_tres(TextList *chosen, const TresList *offered, GError **error)
{
    g_auto(TextList) known = {0};
    text_list_add_split(&known, "cpu mem node billing", " ");
    WIRE_EACH (tres, offered) {
        g_autofree char *name = g_strjoin("/", tres->type, tres->name, NULL);
        if (!text_list_contains(&known, name)) {
            text_list_add(&known, name);
        }
    }
    g_autofree char *names = text_list_join(&known, ",");
    if (chosen->len == 0 || value_is_one_of(chosen->val[0], "all")) {
        const char *meant = chosen->len ? names : "cpu";
        wire_clear_TextList(chosen);
        text_list_add_split(chosen, meant, ",");
    }
    WIRE_EACH (name, chosen) {
        WIRE_EACH (spelling, &known) {
            text_set(name, g_ascii_strcasecmp(*name, *spelling) == 0 ? *spelling : *name);
        }
        if (!text_list_contains(&known, *name)) {
            return error_set(error, ROTA_ERROR_INVALID, "there is no TRES \"%s\"; there are %s",
                             *name, names);
        }
    }
    return chosen->len <= MAX_TRES ||
           error_set(error, ROTA_ERROR_LIMIT, "a report takes at most %d TRES", MAX_TRES);
}

static bool read_cluster(Reading *reading, Client *client, GError **error)
{
    Ledger *ledger = reading->ledger;
    ClusterView *cluster = &ledger->search.context.cluster;
    if (!client_call(client, PROC_GET_CONFIG, &(ConfigQuery){true}, &ledger->config, error) ||
        !client_call(client, PROC_GET_CLUSTER, NULL, cluster, error)) {
        return false;
    }
    text_list_add_split(&reading->billing, scheduler_setting(&ledger->config, "billing"), " ");
    WIRE_EACH (object, &ledger->config.objects) {
        if (g_str_equal(object->kind, "project")) {
            g_hash_table_insert(ledger->parents, (char *)config_object_name(object),
                                (char *)attributes_get(&object->attributes, "parent"));
        } else if (g_str_equal(object->kind, "complex")) {
            g_hash_table_insert(reading->scopes, (char *)config_object_name(object),
                                (char *)attributes_get(&object->attributes, "consumable"));
        }
    }
    TresList offered = cluster_tres(cluster);
    bool chosen = choose_tres(&ledger->tres, &offered, error);
    for (guint i = 0; chosen && i < ledger->tres.len; i++) {
        ledger->capacity.of[i] = amount_of(reading, &offered, ledger->tres.val[i]);
    }
    g_free(offered.val);
    return chosen;
}

/* ---- The jobs ---- */

static Entry *entry_of(const Reading *reading, const JobRow *row)
{
    Ledger *ledger = reading->ledger;
    const char *account = text_or(row->spec->project, text_or(row->spec->account, ROOT_ACCOUNT));
    const char *user = row->view->owner.user;
    int64_t cpus = ledger->by_size ? (int64_t)row_slots(row) : 0;
    g_autofree char *key = g_strdup_printf("%" PRId64 ":%s:%s", cpus, user, account);
    Entry *entry = g_hash_table_lookup(reading->entries, key);
    if (!entry) {
        entry = g_malloc0(sizeof *entry + ledger->tres.len * sizeof *entry->seconds);
        *entry = (Entry){g_strdup(account), g_strdup(user), cpus};
        g_hash_table_insert(reading->entries, g_steal_pointer(&key), entry);
        g_ptr_array_add(ledger->entries, entry);
    }
    return entry;
}

/* A request of qsub leaves it to the complex how often its amount is charged. */
static TresList held_by(const Reading *reading, const JobRow *row)
{
    TresList held = job_tres(&reading->ledger->search.context, row, false);
    WIRE_EACH (request, &row->spec->needs.requests) {
        const char *scope = text_or(g_hash_table_lookup(reading->scopes, request->name), "no");
        if (request->scope != SCOPE_NONE || request->soft || g_str_equal(scope, "no")) {
            continue;
        }
        uint64_t times = g_str_equal(scope, "slot")   ? row_slots(row)
                         : g_str_equal(scope, "host") ? row_host_count(row)
                                                      : 1;
        uint64_t count = times * g_ascii_strtoull(request->value, NULL, 10);
        WIRE_EACH (tres, &held) {
            tres->count = g_strcmp0(tres->name, request->name) == 0 ? 0 : tres->count;
        }
        *WIRE_PUSH(&held) = (Tres){"gres", request->name, (int64_t)count};
    }
    return held;
}

/* A run that ends between the two listings is in both, and counts by the first. */
static bool is_new_run(const Reading *reading, const JobView *view)
{
    int64_t key = (int64_t)((uint64_t)view->job << 32 | view->running->attempt);
    return view->ending ? !g_hash_table_contains(reading->running, &key)
                        : g_hash_table_add(reading->running, g_memdup2(&key, sizeof key));
}

static void count_run(const JobRow *row, void *data)
{
    const Reading *reading = data;
    const Ledger *ledger = reading->ledger;
    const JobContext *context = &ledger->search.context;
    const JobView *view = row->view;
    if (!view->running || !is_new_run(reading, view) || !job_search_wants(&ledger->search, row)) {
        return;
    }
    int64_t end_ms = view->ending ? view->ending->outcome.end_ms : context->now_ms;
    int64_t held_ms = MIN(end_ms, MIN(ledger->until_ms, context->now_ms)) -
                      MAX(view->running->start_ms, ledger->from_ms);
    if (held_ms <= 0) {
        return;
    }
    Entry *entry = entry_of(reading, row);
    TresList held = held_by(reading, row);
    entry->jobs++;
    for (guint i = 0; i < ledger->tres.len; i++) {
        entry->seconds[i] +=
            amount_of(reading, &held, ledger->tres.val[i]) * (double)held_ms / 1000;
    }
    g_free(held.val);
}

static int compare_entries(const void *one, const void *other)
{
    const Entry *first = *(Entry *const *)one;
    const Entry *second = *(Entry *const *)other;
    int order = strcmp(first->account, second->account);
    return order ? order : strcmp(first->user, second->user);
}

static void free_entry(void *data)
{
    Entry *entry = data;
    g_free(entry->account);
    g_free(entry->user);
    g_free(entry);
}

bool ledger_read(Ledger *ledger, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_autoptr(GHashTable) entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) running = g_hash_table_new_full(pair_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) scopes = g_hash_table_new(g_str_hash, g_str_equal);
    Reading reading = {ledger, .scopes = scopes, .entries = entries, .running = running};
    JobQuery query = {.users = ledger->search.users, .since_ms = ledger->from_ms};
    ledger->parents = g_hash_table_new(g_str_hash, g_str_equal);
    ledger->entries = g_ptr_array_new_with_free_func(free_entry);
    ledger->search.superseded = true;
    ledger->search.context.now_ms = units_now_ms();

    bool read = read_cluster(&reading, client, error) &&
                listing_walk(client, PROC_LIST, &query, count_run, &reading, error) &&
                listing_walk(client, PROC_HISTORY, &query, count_run, &reading, error);
    wire_clear_TextList(&reading.billing);
    g_ptr_array_sort(ledger->entries, compare_entries);
    return read;
}

void ledger_clear(Ledger *ledger)
{
    job_search_clear(&ledger->search);
    wire_clear_TextList(&ledger->tres);
    wire_clear_Config(&ledger->config);
    g_clear_pointer(&ledger->parents, g_hash_table_unref);
    g_clear_pointer(&ledger->entries, g_ptr_array_unref);
}

void ledger_add(const Ledger *ledger, const Entry *entry, Amounts *sum)
{
    for (guint i = 0; i < ledger->tres.len; i++) {
        sum->of[i] += entry->seconds[i];
    }
}

Amounts ledger_offered(const Ledger *ledger)
{
    int64_t passed_ms = MIN(ledger->until_ms, ledger->search.context.now_ms) - ledger->from_ms;
    Amounts offered = ledger->capacity;
    for (guint i = 0; i < ledger->tres.len; i++) {
        offered.of[i] *= (double)MAX(0, passed_ms) / 1000;
    }
    return offered;
}

const char *ledger_parent(const Ledger *ledger, const char *account)
{
    return g_str_equal(account, ROOT_ACCOUNT)
               ? NULL
               : text_or(g_hash_table_lookup(ledger->parents, account), ROOT_ACCOUNT);
}

const char *ledger_nearest(const Ledger *ledger, const char *account, const TextList *names)
{
    while (account && !text_list_contains(names, account)) {
        account = ledger_parent(ledger, account);
    }
    return account;
}
