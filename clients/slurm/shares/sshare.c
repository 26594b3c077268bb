/* sshare.c - shows the account tree's shares and usage as Slurm does. */
#include "clients/slurm/status/commands/sheet.h"
#include "clients/slurm/status/job_search.h"
#include "common/config_object.h"
#include "common/text.h"

#include <string.h>

enum {
    SHARE_ACCOUNT = NO_FACT + 1,
    SHARE_USER,
    SHARE_ID,
    SHARE_RAW,
    SHARE_LEVEL,
    SHARE_USAGE,
    SHARE_TOTAL_USAGE,
    SHARE_LEVEL_USAGE,
    SHARE_FACTOR,
    SHARE_STANDING,
    SHARE_BUDGET,
    SHARE_SPENT,
    SHARE_COMMITTED,
};

typedef struct {
    Sheet sheet;
    TextList accounts;
    TextList users;
    bool all_users;
    bool only_users;
    bool is_long;
    bool with_partition;

    ShareViewList nodes;
    Config config;       /* these two only if a column needs them */
    double *committed_s; /* for each node: slots times run-time limit of its running jobs */
} Sshare;

static bool is_shown(const Sshare *sshare, const ShareView *node)
{
    const char *account = text_or(node->project, ROOT_ACCOUNT);
    return (sshare->accounts.len == 0 || text_list_contains(&sshare->accounts, account)) &&
           (text_is_set(node->user)
                ? sshare->all_users || text_list_contains(&sshare->users, node->user)
                : !sshare->only_users);
}

static int64_t write_account(GString *text, const Sshare *sshare, const ShareView *node)
{
    const ShareView *root = sshare->nodes.val;
    for (const ShareView *at = node; at != root && is_shown(sshare, &root[at->parent]);
         at = &root[at->parent]) {
        write_text(text, " ");
    }
    return write_text(text, text_or(node->project, ROOT_ACCOUNT));
}

static const AttributeList *attributes_of(const Config *config, const ShareView *node)
{
    bool in_project = text_is_set(node->project);
    const ConfigObject *object = config_objects_find(
        &config->objects, in_project ? "project" : "user", in_project ? node->project : node->user);
    if (!object || !in_project || !text_is_set(node->user)) {
        return object ? &object->attributes : NULL;
    }
    const ConfigChild *member = config_object_member(object, node->user);
    return member ? &member->attributes : NULL;
}

static int64_t write_budget(GString *text, const Config *config, const ShareView *node)
{
    const AttributeList *attributes = attributes_of(config, node);
    g_auto(TextList) limits = {0};
    text_list_add_split(&limits, attributes ? attributes_get(attributes, "limits") : "", " ");
    WIRE_EACH (limit, &limits) {
        if (g_str_has_prefix(*limit, "slot-minutes-used=")) {
            g_string_append_printf(text, "cpu%s", strchr(*limit, '='));
        }
    }
    return 0;
}

static int64_t write_decimal(GString *text, bool applies, double number)
{
    return write_text(text, applies ? brief("%f", number).text : "");
}

static int64_t write_fact(const void *context, const void *item, int fact, GString *text)
{
    const Sshare *sshare = context;
    const ShareView *node = item;
    ptrdiff_t index = node - sshare->nodes.val;
    switch (fact) {
    case SHARE_ACCOUNT:
        return write_account(text, sshare, node);
    case SHARE_USER:
        return write_text(text, node->user);
    case SHARE_ID:
        return write_number(text, index + 1);
    case SHARE_RAW:
        return index ? write_number(text, node->shares) : 0;
    case SHARE_LEVEL:
        return write_decimal(text, true, index ? node->level_share : 0);
    case SHARE_USAGE:
        return write_number(text, (int64_t)node->usage);
    case SHARE_TOTAL_USAGE:
        return write_decimal(text, index, node->total_usage);
    case SHARE_LEVEL_USAGE:
        return write_decimal(text, true, index ? node->level_usage : 1);
    case SHARE_FACTOR:
        return write_decimal(text, text_is_set(node->user), node->factor);
    case SHARE_STANDING:
        return index && node->level_usage <= 0
                   ? write_text(text, "inf")
                   : write_decimal(text, index, index ? node->level_share / node->level_usage : 0);
    case SHARE_BUDGET:
        return write_budget(text, &sshare->config, node);
    case SHARE_SPENT:
        return write_text(text, brief("cpu=%" G_GINT64_FORMAT ",billing=%" G_GINT64_FORMAT,
                                      (int64_t)node->slot_seconds / 60, (int64_t)node->usage / 60)
                                    .text);
    default:
        return write_text(text, brief("cpu=%.0f", sshare->committed_s[index] / 60).text);
    }
}

static const Field fields[] = {
    {"Account", SHARE_ACCOUNT, "", .width = -20},
    {"Cluster", NO_FACT, CLUSTER_NAME, .width = 10},
    {"EffectvUsage", SHARE_LEVEL_USAGE, "", .width = 13},
    {"FairShare", SHARE_FACTOR, "", .width = 10},
    {"GrpTRESMins", SHARE_BUDGET, "", .width = 30},
    {"GrpTRESRaw", SHARE_SPENT, "", .width = 30},
    {"ID", SHARE_ID, "", .width = 6},
    {"LevelFS", SHARE_STANDING, "", .width = 10},
    {"NormShares", SHARE_LEVEL, "", .width = 11},
    {"NormUsage", SHARE_TOTAL_USAGE, "", .width = 11},
    {"Partition", NO_FACT, "", .width = 12},
    {"RawShares", SHARE_RAW, "", .width = 10},
    {"RawUsage", SHARE_USAGE, "", .width = 11},
    {"TRESRunMins", SHARE_COMMITTED, "", .width = 30},
    {"User", SHARE_USER, "", .width = 10},
};

static const FieldTable table = {"association", write_fact, fields, G_N_ELEMENTS(fields)};

#define AT(field) offsetof(Sshare, field)
static const Switch switches[] = {
    {"accounts", 'A', "ACCOUNT,...", take_list, AT(accounts), "only these accounts"},
    {"all", 'a', NULL, take_flag, AT(all_users), "every user, and not only you"},
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"format", 'o', "FIELD[%WIDTH],...", take_fields, AT(sheet.fields), "the columns, or ALL"},
    {"helpformat", 'e', NULL, take_flag, AT(sheet.list_fields), "list the fields"},
    {"long", 'l', NULL, take_flag, AT(is_long), "more columns"},
    {"noheader", 'n', NULL, take_flag, AT(sheet.no_header), "leave out the titles"},
    {"parsable", 'p', NULL, take_flag, AT(sheet.ends_delimited), "put a | after each field"},
    {"parsable2", 'P', NULL, take_flag, AT(sheet.delimited), "put a | between the fields"},
    {"partition", 'm', NULL, take_flag, AT(with_partition),
     "add the column Partition, which is empty"},
    {"users", 'u', "USER,...", take_users, AT(users), "these users, and not you"},
    {"Users", 'U', NULL, take_flag, AT(only_users), "leave out the accounts' own lines"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; --long shows more"},
};

static const Command command = {"sshare", DIALECT_SLURM, switches, G_N_ELEMENTS(switches)};

typedef struct {
    const Sshare *sshare;
    GHashTable *leaves; /* by the "PROJECT/USER" of their jobs */
} Commitments;

static void add_commitment(const JobRow *row, void *data)
{
    const Commitments *commitments = data;
    const ShareView *root = commitments->sshare->nodes.val;
    const JobView *view = row->view;
    g_autofree char *key = g_strconcat(row->spec->project, "/", view->owner.user, NULL);
    const ShareView *node = g_hash_table_lookup(commitments->leaves, key);
    for (; node && view->running; node = node == root ? NULL : &root[node->parent]) {
        commitments->sshare->committed_s[node - root] +=
            (double)row_slots(row) * (double)MAX(0, view->terms.runtime_s);
    }
}

static bool fetch_limits(Sshare *sshare, Client *client, GError **error)
{
    if (!client_call(client, PROC_GET_CONFIG, &(ConfigQuery){0}, &sshare->config, error)) {
        return false;
    }
    g_autoptr(GHashTable) leaves = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WIRE_EACH (node, &sshare->nodes) {
        const ConfigObject *project =
            config_objects_find(&sshare->config.objects, "project", node->project);
        const char *named = project && !config_object_is_grouping(project) ? node->project : "";
        g_hash_table_insert(leaves, g_strconcat(named, "/", node->user, NULL), node);
    }
    sshare->committed_s = g_new0(double, sshare->nodes.len);
    return listing_walk(client, PROC_LIST, &(JobQuery){0}, add_commitment,
                        &(Commitments){sshare, leaves}, error);
}

static bool fetch(Sshare *sshare, GError **error)
{
    g_autoptr(Client) client = client_new();
    if (!client_call(client, PROC_GET_SHARES, NULL, &sshare->nodes, error)) {
        return false;
    }
    for (guint i = 0; i < sshare->nodes.len; i++) {
        if (sshare->nodes.val[i].parent >= MAX(i, 1)) {
            return error_set(error, ROTA_ERROR_INVALID, "the qmaster's account tree is malformed");
        }
    }
    WIRE_EACH (column, &sshare->sheet.layout) {
        if (column->field->fact == SHARE_BUDGET || column->field->fact == SHARE_COMMITTED) {
            return fetch_limits(sshare, client, error);
        }
    }
    return true;
}

static bool run(Sshare *sshare, GError **error)
{
    Sheet *sheet = &sshare->sheet;
    if (sheet->list_fields) {
        sheet_print_names(&table);
        return true;
    }
    if (sheet->fields.len == 0) {
        take_fields(&sheet->fields,
                    sshare->with_partition ? "Account,User,Partition" : "Account,User", NULL);
        take_fields(&sheet->fields,
                    sshare->is_long ? "RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,"
                                      "FairShare,LevelFS,GrpTRESMins,TRESRunMins"
                                    : "RawShares,NormShares,RawUsage,EffectvUsage,FairShare",
                    NULL);
    }
    if (sshare->users.len == 0) {
        text_list_add(&sshare->users, g_get_user_name());
    }
    if (!sheet_lay_out(sheet, &table, sshare, error) || !fetch(sshare, error)) {
        return false;
    }
    sheet_print_header(sheet);
    WIRE_EACH (node, &sshare->nodes) {
        if (is_shown(sshare, node)) {
            sheet_print_item(sheet, node, 0);
        }
    }
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Sshare sshare = {0};
    bool succeeded = command_parse(&command, argv, &sshare, NULL, &error) && run(&sshare, &error);
    sheet_clear(&sshare.sheet);
    wire_clear_TextList(&sshare.accounts);
    wire_clear_TextList(&sshare.users);
    wire_clear_ShareViewList(&sshare.nodes);
    wire_clear_Config(&sshare.config);
    g_free(sshare.committed_s);
    return command_finish(&command, succeeded, error);
}
