/* qquota.c - shows how much of the resource quotas is in use, as Grid Engine does. */
#include "clients/gridengine/status/access.h"
#include "clients/gridengine/status/job_words.h"
#include "clients/gridengine/status/survey.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

/* What a rule can be limited to. Each is an attribute of the rule. */
typedef enum { USERS, PROJECTS, PES, QUEUES, HOSTS, FILTERS } Filter;

static const char *const filter_names[] = {"users", "projects", "pes", "queues", "hosts"};

typedef struct {
    TextList wanted[FILTERS];
    TextList resources;
    bool as_xml;

    Survey survey;
    QuotaViewList uses;
    Xml xml;
    bool has_header;
} Qquota;

#define AT(field) offsetof(Qquota, field)
static const Switch switches[] = {
    {"h", 0, "HOST|@GROUP,...", take_list, AT(wanted[HOSTS]), "only the rules for these hosts"},
    {"l", 0, "RESOURCE,...", take_list, AT(resources), "only the limits on these resources"},
    {"P", 0, "PROJECT,...", take_list, AT(wanted[PROJECTS]), "only the rules for these projects"},
    {"pe", 0, "PE,...", take_list, AT(wanted[PES]), "only the rules for these PEs"},
    {"q", 0, "QUEUE,...", take_list, AT(wanted[QUEUES]), "only the rules for these queues"},
    {"u", 0, "USER,...", take_list, AT(wanted[USERS]),
     "the rules for these users and not for you; '*' for all"},
    {"xml", 0, NULL, take_flag, AT(as_xml), "print XML"},
};

static const Command command = {"qquota", DIALECT_GRIDENGINE, switches, G_N_ELEMENTS(switches)};

/* One line: a limit of a rule, for those whom it counts together. */
typedef struct {
    const char *label;
    const char
        *filters[FILTERS]; /* as the rule has it, or the one that is counted apart; or NULL */
    const Complex *complex;
    const char *limit;
    const char *used; /* NULL for a limit that is not consumed */
} Limit;

/* True if an item of a rule and a name from the command line have someone in common. */
static bool overlap(const Qquota *qquota, Filter filter, const char *item, const char *wanted)
{
    if (pattern_match(item, wanted) || pattern_match(wanted, item)) {
        return true;
    }
    if (filter == USERS) {
        return *item == '@' && userset_has(&qquota->survey.config, item + 1, wanted);
    }
    for (guint i = 0; filter == HOSTS && i < qquota->survey.cluster.hosts.len; i++) {
        const HostView *host = &qquota->survey.cluster.hosts.val[i];
        if (host_matches(host, item) && host_matches(host, wanted)) {
            return true;
        }
    }
    return false;
}

static bool covers(const Qquota *qquota, Filter filter, const TextList *items, const char *wanted)
{
    bool is_many = strpbrk(wanted, "*?[@") != NULL;
    bool names_some = false;
    bool is_named = false;
    WIRE_EACH (item, items) {
        bool excludes = **item == '!';
        bool matches = overlap(qquota, filter, *item + excludes, wanted);
        if (excludes && matches && !is_many) {
            return false;
        }
        names_some |= !excludes;
        is_named |= !excludes && matches;
    }
    return is_named || !names_some;
}

static void split_filter(const char *text, TextList *items)
{
    text_list_add_split(items, text, "{}, ");
}

static bool is_chosen(const Qquota *qquota, const Limit *limit)
{
    for (Filter filter = 0; filter < FILTERS; filter++) {
        g_auto(TextList) items = {0};
        split_filter(limit->filters[filter], &items);
        bool matches = qquota->wanted[filter].len == 0;
        WIRE_EACH (wanted, &qquota->wanted[filter]) {
            matches = matches || covers(qquota, filter, &items, *wanted);
        }
        if (!matches) {
            return false;
        }
    }
    const TextList *resources = &qquota->resources;
    return resources->len == 0 || text_list_contains(resources, limit->complex->name) ||
           text_list_contains(resources, limit->complex->shortcut);
}

/* The caller frees the result. */
static char *format_amount(const Complex *complex, const char *text)
{
    Offer offer = {.complex = complex};
    return value_parse(complex->type, text, &offer.value, NULL) ? offer_format(&offer, false)
                                                                : g_strdup(text);
}

static void write_limit(Xml *xml, const Limit *limit)
{
    xml_open(xml, "qquota_rule", XML_ATTRIBUTES("name", limit->label));
    for (Filter filter = 0; filter < FILTERS; filter++) {
        g_auto(TextList) items = {0};
        split_filter(limit->filters[filter], &items);
        WIRE_EACH (item, &items) {
            bool excludes = **item == '!';
            xml_text(xml, brief("%s%s", excludes ? "x" : "", filter_names[filter]).text,
                     *item + excludes);
        }
    }
    xml_empty(xml, "limit",
              XML_ATTRIBUTES("resource", limit->complex->name, "limit", limit->limit,
                             limit->used ? "value" : NULL, limit->used));
    xml_close(xml);
}

static void print_limit(Qquota *qquota, const Limit *limit)
{
    if (!qquota->has_header) {
        puts("resource quota rule limit                filter");
        print_rule('-', 80);
        qquota->has_header = true;
    }
    g_autofree char *amounts = g_strconcat(limit->complex->name, "=", text_or(limit->used, ""),
                                           limit->used ? "/" : "", limit->limit, NULL);
    g_auto(TextList) words = {0};
    for (Filter filter = 0; filter < FILTERS; filter++) {
        if (text_is_set(limit->filters[filter])) {
            text_list_add(&words, filter_names[filter]);
            text_list_add(&words, limit->filters[filter]);
        }
    }
    g_autofree char *filters = text_list_join(&words, " ");
    print_column(limit->label, 18, CELL_LEFT);
    print_column(amounts, 20, CELL_LEFT);
    print_text(text_or(filters, "-"));
    putchar('\n');
}

static void put_limit(Qquota *qquota, const Limit *limit)
{
    if (!is_chosen(qquota, limit)) {
        return;
    }
    if (qquota->as_xml) {
        write_limit(&qquota->xml, limit);
    } else {
        print_limit(qquota, limit);
    }
}

static void put_use(Qquota *qquota, Limit limit, const QuotaView *use)
{
    const char *const apart[FILTERS] = {use->user, use->project, use->pe, use->queue, use->host};
    for (Filter filter = 0; filter < FILTERS; filter++) {
        limit.filters[filter] = text_or(apart[filter], limit.filters[filter]);
    }
    g_autofree char *most = format_amount(limit.complex, use->limit);
    g_autofree char *used = format_amount(limit.complex, use->used);
    limit.limit = most;
    limit.used = used;
    put_limit(qquota, &limit);
}

static void put_rule(Qquota *qquota, const char *quota, guint index, const AttributeList *rule)
{
    Brief number = brief("%u", index + 1);
    g_autofree char *label =
        g_strconcat(quota, "/", text_or(attributes_get(rule, "name"), number.text), NULL);
    Limit limit = {label};
    for (Filter filter = 0; filter < FILTERS; filter++) {
        limit.filters[filter] = attributes_get(rule, filter_names[filter]);
    }
    g_auto(TextList) resources = {0};
    text_list_add_split(&resources, attributes_get(rule, "to"), " ");
    WIRE_EACH (resource, &resources) {
        limit.limit = cut_assignment(*resource);
        limit.complex = complex_set_find(qquota->survey.complexes, *resource, NULL);
        if (limit.complex && limit.complex->consumable == SCOPE_NONE) {
            put_limit(qquota, &limit);
        }
        WIRE_EACH (use, &qquota->uses) {
            if (limit.complex && use->rule == index && g_str_equal(use->quota, quota) &&
                g_str_equal(use->resource, limit.complex->name)) {
                put_use(qquota, limit, use);
            }
        }
    }
}

static bool run(Qquota *qquota, GError **error)
{
    g_autoptr(Client) client = client_new();
    Survey *survey = &qquota->survey;
    if (!survey_fetch_config(survey, client, error) ||
        (qquota->wanted[HOSTS].len > 0 && !survey_fetch(survey, client, error)) ||
        !client_call(client, PROC_GET_QUOTAS, NULL, &qquota->uses, error)) {
        return false;
    }
    if (qquota->wanted[USERS].len == 0) {
        text_list_add(&qquota->wanted[USERS], g_get_user_name());
    }
    if (qquota->as_xml) {
        xml_open(&qquota->xml, "qquota_result", NULL);
    }
    WIRE_EACH (quota, &survey->config.objects) {
        bool acts = g_str_equal(quota->kind, "quota") &&
                    g_strcmp0(attributes_get(&quota->attributes, "enabled"), "true") == 0;
        for (guint i = 0; acts && i < quota->children.len; i++) {
            put_rule(qquota, config_object_name(quota), i, &quota->children.val[i].attributes);
        }
    }
    if (qquota->as_xml) {
        xml_close(&qquota->xml);
    }
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Qquota qquota = {.xml = {" xmlns=\"" GRIDENGINE_SOURCES
                             "/source/dist/util/resources/schemas/qquota/qquota.xsd\"",
                             .is_flat = true}};
    bool succeeded = command_parse(&command, argv, &qquota, NULL, &error) && run(&qquota, &error);
    for (Filter filter = 0; filter < FILTERS; filter++) {
        wire_clear_TextList(&qquota.wanted[filter]);
    }
    wire_clear_TextList(&qquota.resources);
    wire_clear(WIRE(QuotaViewList), &qquota.uses);
    survey_clear(&qquota.survey);
    return command_finish(&command, succeeded, error);
}
