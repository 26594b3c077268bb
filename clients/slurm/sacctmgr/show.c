/* show.c - sacctmgr's tables. */
#include "clients/report/print.h"
#include "clients/slurm/sacctmgr/keys.h"
#include "clients/slurm/sacctmgr/tree.h"
#include "clients/slurm/status/job_facts.h"
#include "common/attribute_rules.h"
#include "common/site.h"

#include <stdlib.h>

enum { TREE_WIDTH = 20, MAX_WIDTH = 10000 };

#define ASSOCIATION_LIMITS                                                                         \
    "Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,MaxTRES,MaxTRESPerNode," \
    "MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins"

static const struct {
    Entity entity;
    const char *format;
    const char *with_associations;
} formats[] = {
    {ENTITY_ACCOUNT, "Account,Description,Organization",
     "Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,GrpSubmit,GrpWall,"
     "GrpCPUMins,MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"},
    {ENTITY_USER, "User,DefaultAccount,AdminLevel",
     "Cluster,Account,Partition,Share,Priority,MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,"
     "MaxCPUMins,QOS,DefaultQOS"},
    {ENTITY_ASSOCIATION, "Cluster,Account,User,Partition," ASSOCIATION_LIMITS},
    {ENTITY_QOS,
     "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThres,UsageFactor,"
     "GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,"
     "MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,MinTRES"},
    {ENTITY_CLUSTER, "Cluster,ControlHost,ControlPort,RPC,Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,"
                     "MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS"},
    {ENTITY_TRES, "Type,Name%15,ID"},
};

typedef struct {
    const Key *key;
    int width; /* below 0 to align left */
} Heading;

typedef struct {
    const Ask *ask;
    Config config;
    LIST_OF(Heading) headings;
    guint rows;
} Sheet;

typedef struct {
    Association association;
    const AttributeList *class;
    const char *name;
    const char *type;
} Row;

/* ---- Cells ---- */

static char *format_part(const Sheet *sheet, const Row *row, const char *part)
{
    if (g_str_equal(part, "account")) {
        return g_strdup_printf("%*s%s", sheet->ask->as_tree ? row->association.depth : 0, "",
                               association_account(&row->association));
    }
    if (g_str_equal(part, "host") || g_str_equal(part, "port")) {
        g_autoptr(Site) site = site_load();
        const char *address = text_or(site->qmasters[0], "");
        const char *colon = site_find_port(address);
        return *part == 'h' ? site_host(address) : g_strdup(colon ? colon + 1 : SITE_DEFAULT_PORT);
    }
    const char *const parts[][2] = {{"user", row->association.user},
                                    {"cluster", CLUSTER_NAME},
                                    {"name", row->name},
                                    {"type", row->type}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (g_str_equal(parts[i][0], part)) {
            return g_strdup(parts[i][1]);
        }
    }
    return g_strdup_printf("%u", sheet->rows);
}

static char *format_admin(const Config *config, const char *user)
{
    const AttributeList *settings =
        &config_objects_find(&config->objects, "settings", "")->attributes;
    if (g_strcmp0(user, "root") == 0 ||
        attribute_list_has(attributes_get(settings, "managers"), text_or(user, ""))) {
        return g_strdup("Administrator");
    }
    bool operates = attribute_list_has(attributes_get(settings, "operators"), text_or(user, ""));
    return g_strdup(operates ? "Operator" : "None");
}

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static char *format_qos_list(const Config *config, const GPtrArray *lineage)
{
    g_auto(TextList) names = {0};
    if (!tree_has_open_class(&config->objects)) {
        text_list_add(&names, NORMAL_QOS);
    }
    WIRE_EACH (class, &config->objects) {
        if (is_kind(class, "class") && tree_allows(lineage, 0, class)) {
            text_list_add(&names, config_object_name(class));
        }
    }
    if (names.len > 0) {
        qsort(names.val, names.len, sizeof *names.val, compare_texts);
    }
    return text_list_join(&names, ",");
}

static char *format_of_association(const Config *config, const Key *key, const Row *row)
{
    g_autoptr(GPtrArray) lineage = tree_lineage(config, &row->association);
    if (key->kind == KEY_QOS_LIST) {
        return format_qos_list(config, lineage);
    }
    bool inherited = key->kind != KEY_SHARES && !g_str_has_prefix(key->names, "Grp");
    char *text =
        key_format(key, lineage->len > 0 ? lineage->pdata[0] : &(AttributeList){0}, config);
    for (guint i = 1; i < lineage->len && inherited && !text; i++) {
        text = key_format(key, lineage->pdata[i], config);
    }
    return text;
}

/* An account that says nothing is described by its name, and belongs to its parent's organization.
 */
static char *format_of_project(const Key *key, const Association *association)
{
    const ConfigObject *project = association->project;
    const char *parent = project ? attributes_get(&project->attributes, "parent") : NULL;
    if (g_str_equal(key->attribute, "parent")) {
        return g_strdup(project && !association->user ? text_or(parent, ROOT_ACCOUNT) : NULL);
    }
    bool is_description = g_str_equal(key->attribute, "description");
    if (!project) {
        return g_strdup(is_description ? "default root account" : ROOT_ACCOUNT);
    }
    return g_strdup(text_or(attributes_get(&project->attributes, key->attribute),
                            text_or(is_description ? NULL : parent, config_object_name(project))));
}

static char *format_cell(const Sheet *sheet, const Key *key, const Row *row)
{
    const Config *config = &sheet->config;
    if (key->kind == KEY_FIXED) {
        return g_strdup(key->attribute);
    }
    if (key->kind == KEY_ROW) {
        return format_part(sheet, row, key->attribute);
    }
    if (key->kind == KEY_ADMIN) {
        return format_admin(config, row->association.user);
    }
    if (row->class) {
        return key_format(key, row->class, config);
    }
    if (key->holders & IN_USER) {
        const ConfigObject *user =
            config_objects_find(&config->objects, "user", text_or(row->association.user, ""));
        return user ? key_format(key, &user->attributes, config) : NULL;
    }
    return key->holders & IN_PROJECT ? format_of_project(key, &row->association)
                                     : format_of_association(config, key, row);
}

/* ---- Lines ---- */

static void print_field(const Sheet *sheet, const Heading *heading, const char *text, CellStyle cut)
{
    const Ask *ask = sheet->ask;
    if (!ask->parsable && !ask->parsable_bare) {
        print_column(text_or(text, ""), ABS(heading->width),
                     (heading->width > 0 ? CELL_RIGHT : CELL_LEFT) | cut);
        return;
    }
    print_text(text_or(text, ""));
    if (!ask->parsable_bare || heading != &sheet->headings.val[sheet->headings.len - 1]) {
        putchar('|');
    }
}

static void print_header(const Sheet *sheet)
{
    WIRE_EACH (heading, &sheet->headings) {
        print_field(sheet, heading, heading->key->title, CELL_CUT);
    }
    putchar('\n');
    if (!sheet->ask->parsable && !sheet->ask->parsable_bare) {
        WIRE_EACH (heading, &sheet->headings) {
            print_repeated('-', ABS(heading->width));
            putchar(' ');
        }
        putchar('\n');
    }
}

static void print_row(Sheet *sheet, const Row *row)
{
    sheet->rows++;
    WIRE_EACH (heading, &sheet->headings) {
        g_autofree char *text = format_cell(sheet, heading->key, row);
        print_field(sheet, heading, text, CELL_CUT | CELL_CUT_PLUS);
    }
    putchar('\n');
}

static bool add_heading(Sheet *sheet, const char *word, GError **error)
{
    const Ask *ask = sheet->ask;
    g_auto(GStrv) parts = g_strsplit(word, "%", 2);
    const Key *key = key_find(
        parts[0], ask->entity == ENTITY_QOS ? IN_CLASS : IN_PROJECT | IN_ASSOCIATION | IN_USER);
    if (!key || key->kind == KEY_USAGE) {
        return complain(error, "Unknown field '%s'", parts[0]);
    }
    gint64 width =
        ask->as_tree && g_strcmp0(key->attribute, "account") == 0 ? -TREE_WIDTH : key->width;
    if (parts[1] && !g_ascii_string_to_signed(parts[1], 10, -MAX_WIDTH, MAX_WIDTH, &width, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "the width in \"%s\" is no number up to %d",
                         word, MAX_WIDTH);
    }
    *WIRE_PUSH(&sheet->headings) = (Heading){key, (int)width};
    return true;
}

static bool read_format(Sheet *sheet, GError **error)
{
    const Ask *ask = sheet->ask;
    g_auto(TextList) usual = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i].entity == ask->entity) {
            text_list_add_split(&usual, formats[i].format, ",");
            text_list_add_split(&usual, ask->with_associations ? formats[i].with_associations : "",
                                ",");
        }
    }
    WIRE_EACH (word, ask->format.len > 0 ? &ask->format : &usual) {
        if (!add_heading(sheet, *word, error)) {
            return false;
        }
    }
    return true;
}

/* ---- Which rows ---- */

static int by_account(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return strcmp(association_account(one), association_account(other));
}

static int by_user(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return g_strcmp0(((const Association *)one)->user, ((const Association *)other)->user);
}

static void print_associations(Sheet *sheet)
{
    const Ask *ask = sheet->ask;
    Associations all = tree_associations(&sheet->config);
    if (ask->entity != ENTITY_ASSOCIATION) {
        g_qsort_with_data(all.val, (int)all.len, sizeof *all.val, by_account, NULL);
    }
    if (ask->entity == ENTITY_USER) {
        g_qsort_with_data(all.val, (int)all.len, sizeof *all.val, by_user, NULL);
    }
    const char *last = NULL;
    WIRE_EACH (association, &all) {
        const char *name =
            ask->entity == ENTITY_USER ? association->user : association_account(association);
        bool repeats = ask->entity != ENTITY_ASSOCIATION && g_strcmp0(name, last) == 0;
        if (name && association_is_asked(association, ask) &&
            (!repeats || ask->with_associations)) {
            print_row(sheet, &(Row){*association, .name = name});
            last = name;
        }
    }
    g_free(all.val);
}

static void print_classes(Sheet *sheet)
{
    const TextList *names = &sheet->ask->qos;
    if (!tree_has_open_class(&sheet->config.objects) && names_choose(names, NORMAL_QOS)) {
        print_row(sheet, &(Row){.class = &(AttributeList){0}, .name = NORMAL_QOS});
    }
    WIRE_EACH (class, &sheet->config.objects) {
        if (is_kind(class, "class") && names_choose(names, config_object_name(class))) {
            print_row(sheet,
                      &(Row){.class = &class->attributes, .name = config_object_name(class)});
        }
    }
}

static void print_tres(Sheet *sheet)
{
    static const char *const built_in[] = {
        "slots", "jobs", "exclusive", "hosts", "slot-minutes", "slot-minutes-used", NULL};
    print_row(sheet, &(Row){.type = "cpu"});
    print_row(sheet, &(Row){.type = "mem"});
    print_row(sheet, &(Row){.type = "node"});
    WIRE_EACH (complex, &sheet->config.objects) {
        const AttributeList *attributes = &complex->attributes;
        if (is_kind(complex, "complex") &&
            !g_strv_contains(built_in, config_object_name(complex)) &&
            g_strcmp0(attributes_get(attributes, "consumable"), "no") != 0 &&
            g_strcmp0(attributes_get(attributes, "type"), "memory") != 0) {
            g_autofree char *name = tres_name(config_object_name(complex), &sheet->config);
            g_auto(GStrv) parts = g_strsplit(name, "/", 2);
            print_row(sheet, &(Row){.type = parts[0], .name = parts[1]});
        }
    }
}

bool verb_show(const Ask *ask, GError **error)
{
    Sheet sheet = {ask};
    bool ready =
        read_format(&sheet, error) &&
        client_call(ask->client, PROC_GET_CONFIG, &(ConfigQuery){true}, &sheet.config, error);
    if (ready && !ask->no_header) {
        print_header(&sheet);
    }
    if (ready && names_choose(&ask->clusters, CLUSTER_NAME)) {
        if (ask->entity == ENTITY_CLUSTER) {
            print_row(&sheet, &(Row){.name = CLUSTER_NAME});
        } else {
            (ask->entity == ENTITY_QOS    ? print_classes
             : ask->entity == ENTITY_TRES ? print_tres
                                          : print_associations)(&sheet);
        }
    }
    wire_clear(WIRE(Config), &sheet.config);
    g_free(sheet.headings.val);
    return ready;
}
