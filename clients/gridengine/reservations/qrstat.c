/* qrstat - show advance reservations, in Grid Engine's dialect. */
#include "clients/console.h"
#include "clients/gridengine/submit/defaults.h"
#include "clients/report/print.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/rpc/client.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>

WIRE_DEFINE_AUTO(ReservationList)

static const Option rows[] = {
    {"ar", 0, "ID,...", ON_LINE, NULL, "describe these in full"},
    {"explain", 0, NULL, ON_LINE, NULL, "say why a reservation is in error"},
    {"help", 0, NULL, ON_LINE, NULL, "print this help"},
    {"u", 0, "USER,...", ON_LINE, NULL, "those of these users, not your own; '*' is everyone"},
    {"xml", 0, NULL, ON_LINE, NULL, "print XML"},
    {0},
};
static const OptionTable options = {DIALECT_GRIDENGINE, rows};

typedef struct {
    ClusterView cluster;
    Xml *xml; /* NULL for text */
    bool explain;
} Page;

/* Appends a reason for each of its hosts on which no job could start. */
static void find_faults(const ClusterView *cluster, const Placement *placement, TextList *faults)
{
    WIRE_EACH (queue, &cluster->queues) {
        WIRE_EACH (instance, &queue->hosts) {
            if (!g_str_equal(queue->name, placement->queue) ||
                instance->host >= cluster->hosts.len) {
                continue;
            }
            const HostView *host = &cluster->hosts.val[instance->host];
            const char *fault = !host->up                                         ? "unknown"
                                : instance->state & QUEUE_ERROR                   ? "error"
                                : instance->state & QUEUE_SUSPENDED               ? "suspended"
                                : instance->state & QUEUE_DISABLED || host->drain ? "disabled"
                                                                                  : NULL;
            for (guint i = 0; fault && i < placement->shares.len; i++) {
                if (g_str_equal(placement->shares.val[i].host, host->name)) {
                    *WIRE_PUSH(faults) = g_strdup_printf("reserved queue %s@%s is %s", queue->name,
                                                         host->name, fault);
                }
            }
        }
    }
}

static const char *state_letter(const Reservation *reservation, const TextList *faults)
{
    bool begun = reservation->spec.start_ms <= units_now_ms();
    return faults->len ? (begun ? "E" : "W") : (begun ? "r" : "w");
}

static Brief moment(const Page *page, int64_t time_ms)
{
    return brief_time(page->xml ? TIME_ISO : "%m/%d/%Y %H:%M:%S", time_ms);
}

static void print_field(const Page *page, const char *name, const char *value)
{
    if (page->xml) {
        xml_text(page->xml, name, value);
    } else {
        printf("%-30s ", name);
        print_text(value);
        putchar('\n');
    }
}

/* In XML each item is an element, whose two attributes are what stands around its first `=`. */
typedef struct {
    const char *name;
    const char *separator;
    const char *element;
    const char *attributes[2];
} ListForm;

static void print_list(const Page *page, const ListForm *form, const TextList *items)
{
    if (items->len > 0 && !page->xml) {
        g_autofree char *joined = text_list_join(items, form->separator);
        print_field(page, form->name, joined);
    } else if (items->len > 0) {
        xml_open(page->xml, form->name, NULL);
        WIRE_EACH (item, items) {
            g_auto(GStrv) parts = g_strsplit(*item, "=", form->attributes[1] ? 2 : 1);
            xml_leaf(page->xml, form->element,
                     XML_ATTRIBUTES(form->attributes[0], parts[0], form->attributes[1], parts[1]),
                     "");
        }
        xml_close(page->xml);
    }
}

static void print_grant(const Page *page, const Reservation *reservation)
{
    const Placement *placement = &reservation->placement;
    g_auto(TextList) requests = {0};
    g_auto(TextList) slots = {0};
    WIRE_EACH (request, &reservation->spec.needs.requests) {
        *WIRE_PUSH(&requests) = g_strconcat(request->name, "=", request->value, NULL);
    }
    WIRE_EACH (share, &placement->shares) {
        *WIRE_PUSH(&slots) =
            g_strdup_printf("%s@%s=%u", placement->queue, share->host, share->slots);
    }
    print_list(page, &(ListForm){"resource_list", ", ", "resource", {"name", "type"}}, &requests);
    print_list(page,
               &(ListForm){"granted_slots_list", ",", "granted_slots", {"queue_instance", "slots"}},
               &slots);
    if (text_is_set(placement->pe) && page->xml) {
        xml_open(page->xml, "granted_parallel_environment", NULL);
        xml_text(page->xml, "parallel_environment", placement->pe);
        xml_number(page->xml, "slots", placement_slots(placement));
        xml_close(page->xml);
    } else if (text_is_set(placement->pe)) {
        g_autofree char *pe =
            g_strdup_printf("%s slots %u", placement->pe, placement_slots(placement));
        print_field(page, "granted_parallel_environment", pe);
    }
}

static void print_details(const Page *page, const Reservation *reservation)
{
    const ReservationSpec *spec = &reservation->spec;
    print_field(page, "submission_time", moment(page, reservation->submit_ms).text);
    print_field(page, "group", reservation->owner.group);
    print_field(page, "account", text_or(spec->account, "sge"));
    print_grant(page, reservation);
    if (spec->needs.lead_queues.len > 0) {
        g_autofree char *queues = text_list_join(&spec->needs.lead_queues, ",");
        print_field(page, page->xml ? "master_hard_queue_list" : "master hard queue_list", queues);
    }
    g_auto(TextList) admitted = {0};
    g_auto(TextList) excluded = {0};
    WIRE_EACH (user, &spec->users) {
        text_list_add(**user == '!' ? &excluded : &admitted, *user + (**user == '!'));
    }
    print_list(page, &(ListForm){"acl_list", ",", "acl", {"user"}}, &admitted);
    print_list(page, &(ListForm){"xacl_list", ",", "acl", {"user"}}, &excluded);
}

static void print_record(const Page *page, const Reservation *reservation, const TextList *faults,
                         bool in_full)
{
    const ReservationSpec *spec = &reservation->spec;
    if (page->xml) {
        xml_open(page->xml, "ar_summary", NULL);
    } else {
        print_rule('-', 80);
    }
    print_field(page, "id", brief("%u", reservation->id).text);
    print_field(page, "name", spec->name);
    print_field(page, "owner", reservation->owner.user);
    print_field(page, "state", state_letter(reservation, faults));
    print_field(page, "start_time", moment(page, spec->start_ms).text);
    print_field(page, "end_time", moment(page, spec->end_ms).text);
    print_field(page, "duration", units_time(spec->duration_s).text);
    for (guint i = 0; (in_full || page->explain) && i < faults->len; i++) {
        print_field(page, "message", faults->val[i]);
    }
    if (in_full) {
        print_details(page, reservation);
    }
    if (page->xml) {
        xml_close(page->xml);
    }
}

static void print_line(const Page *page, const Reservation *reservation, const TextList *faults)
{
    const ReservationSpec *spec = &reservation->spec;
    printf("%7u ", reservation->id);
    print_column(spec->name, 10, CELL_CUT);
    print_column(reservation->owner.user, 12, CELL_CUT);
    printf("%-5s %s  %s  %s\n", state_letter(reservation, faults),
           moment(page, spec->start_ms).text, moment(page, spec->end_ms).text,
           units_time(spec->duration_s).text);
    for (guint i = 0; page->explain && i < faults->len; i++) {
        console_say(stdout, "       %s", faults->val[i]);
    }
}

static bool is_chosen(const Reservation *reservation, const TextList *ids, const TextList *users)
{
    return ids->len ? text_list_contains(ids, brief("%u", reservation->id).text)
                    : pattern_match_list(users, reservation->owner.user);
}

/* Returns how many there were. */
static guint print_chosen(const Page *page, const ReservationList *all, const TextList *ids,
                          const TextList *users)
{
    guint count = 0;
    WIRE_EACH (reservation, all) {
        if (!is_chosen(reservation, ids, users)) {
            continue;
        }
        g_auto(TextList) faults = {0};
        find_faults(&page->cluster, &reservation->placement, &faults);
        bool as_line = !page->xml && ids->len == 0;
        if (count++ == 0 && as_line) {
            puts("ar-id   name       owner        state start at             end at               "
                 "duration");
            print_rule('-', 90);
        }
        if (as_line) {
            print_line(page, reservation, &faults);
        } else {
            print_record(page, reservation, &faults, ids->len > 0);
        }
    }
    return count;
}

static int show(const Settings *settings, const ClusterView *cluster, const ReservationList *all)
{
    g_auto(TextList) ids = {0};
    g_auto(TextList) users = {0};
    g_autoptr(GString) names = g_string_new(text_or(settings_value(settings, "u"), "$user"));
    g_string_replace(names, "$user", g_get_user_name(), 0);
    text_list_add_split(&users, names->str, ", ");
    text_list_add_split(&ids, text_or(settings_value(settings, "ar"), ""), ", ");

    Xml xml = {0};
    const Page page = {*cluster, settings_find(settings, "xml") ? &xml : NULL,
                       settings_find(settings, "explain") != NULL};
    if (page.xml) {
        xml_open(&xml, "qrstat", NULL);
    }
    bool missing = print_chosen(&page, all, &ids, &users) == 0 && ids.len > 0;
    if (page.xml) {
        xml_close(&xml);
    } else if (missing) {
        g_autofree char *list = text_list_join(&ids, ", ");
        puts("Following advance reservations do not exist:");
        console_say(stdout, "%s", list);
    }
    return missing ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    bool read = defaults_read_with_line(&(OptionPlace){&options, ON_LINE}, "sge_qrstat", words,
                                        &settings, &error);
    if (read && settings_find(&settings, "help")) {
        return console_help("qrstat [options]", &options, ON_LINE);
    }
    g_autoptr(Client) client = client_new();
    g_auto(ClusterView) cluster = {0};
    g_auto(ReservationList) all = {0};
    if (!read || !client_call(client, PROC_GET_RESERVATIONS, NULL, &all, &error) ||
        !client_call(client, PROC_GET_CLUSTER, NULL, &cluster, &error)) {
        console_say(stderr, "error: %s", error->message);
        return EXIT_FAILURE;
    }
    return show(&settings, &cluster, &all);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
