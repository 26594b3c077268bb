/* rota doctor - examines this host, the head and every other host. */

#include "clients/attach/listener.h"
#include "clients/listing.h"
#include "clients/rota/commands.h"
#include "clients/rota/doctor/checks.h"
#include "common/hostlist.h"
#include "common/probe/probe.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>

enum {
    HOSTS_AT_ONCE = 128,
    MOST_USERS = 256,
    /* The head looks up every host. If all did, 2,000 would ask four million questions. */
    MOST_PEERS = 16,
};

typedef struct {
    Client *client;
    uint32_t patience_s;
    TextList users;
    bool has_more_users;
    TextList hosts; /* that are up */
    Findings findings;
} Doctor;

static void doctor_clear(Doctor *doctor)
{
    client_free(doctor->client);
    wire_clear(WIRE(TextList), &doctor->users);
    wire_clear(WIRE(TextList), &doctor->hosts);
    findings_clear(&doctor->findings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Doctor, doctor_clear)

static void add_user(Doctor *doctor, const char *user)
{
    if (!text_list_contains(&doctor->users, user)) {
        doctor->has_more_users = doctor->users.len == MOST_USERS;
        if (!doctor->has_more_users) {
            text_list_add(&doctor->users, user);
        }
    }
}

static void add_owner(const JobRow *row, void *doctor)
{
    add_user(doctor, row->view->owner.user);
}

static bool survey(Doctor *doctor, GError **error)
{
    g_auto(ClusterView) cluster = {0};
    if (!client_call(doctor->client, PROC_GET_CLUSTER, NULL, &cluster, error)) {
        return false;
    }
    WIRE_EACH (host, &cluster.hosts) {
        check_view(&doctor->findings, host);
        if (host->up) {
            text_list_add(&doctor->hosts, host->name);
        }
    }
    return listing_walk(doctor->client, PROC_LIST, &(JobQuery){0}, add_owner, doctor, error);
}

/* What every host is asked, with so many names from all over the cluster. The caller frees it. */
static Probing usual_probing(const Doctor *doctor, guint names)
{
    Probing probing = {.patience_s = doctor->patience_s};
    probing_add(&probing, PROBE_ADDRESSES, "");
    WIRE_EACH (user, &doctor->users) {
        probing_add(&probing, PROBE_USER, *user);
    }
    names = MIN(names, doctor->hosts.len);
    for (size_t i = 0; i < names; i++) {
        probing_add(&probing, PROBE_NAME, doctor->hosts.val[i * doctor->hosts.len / names]);
    }
    return probing;
}

static bool examine_some(Doctor *doctor, guint first, const Examined *head, GError **error)
{
    /* As srun's. Nothing is accepted on it, for the kernel's queue has room for these few. */
    g_autoptr(Site) site = site_load();
    g_autoptr(Listener) listener = listener_new(site, error);
    if (!listener) {
        return false;
    }
    g_auto(Probing) probing = usual_probing(doctor, MOST_PEERS);
    probing_add(&probing, PROBE_QMASTER, "");
    probing_add(&probing, PROBE_PORT, listener_address(listener));
    const Examination examination = {
        {MIN(HOSTS_AT_ONCE, doctor->hosts.len - first), doctor->hosts.val + first}, probing};
    g_auto(ExaminedList) answers = {0};
    if (!client_call(doctor->client, PROC_EXAMINE, &examination, &answers, error)) {
        return false;
    }
    WIRE_EACH (host, &answers.hosts) {
        check_host(&doctor->findings, host, head);
    }
    return true;
}

/* A host that only submits has no daemon to ask. This comes last, as it may leave threads hung. */
static void examine_own_host(Doctor *doctor, const Examined *head, int64_t clock_ahead_ms)
{
    const char *name = g_get_host_name();
    bool is_examined = g_str_equal(name, head->host);
    WIRE_EACH (host, &doctor->hosts) {
        is_examined = is_examined || hostlist_same_host(name, *host);
    }
    if (!is_examined) {
        g_auto(Probing) probing = usual_probing(doctor, 0);
        probing_run(&probing, client_new());
        check_host(&doctor->findings,
                   &(Examined){(char *)name, NULL, probing.probes, clock_ahead_ms}, head);
    }
}

static bool examine(Doctor *doctor, GError **error)
{
    if (!survey(doctor, error)) {
        return false;
    }
    g_auto(Probing) probing = usual_probing(doctor, G_MAXUINT);
    g_auto(ExaminedList) answer = {0};
    int64_t asked_ms = units_now_ms();
    if (!client_call(doctor->client, PROC_EXAMINE, &(Examination){{0}, probing}, &answer, error)) {
        return false;
    }
    int64_t head_ahead_ms =
        probe_clock_ahead(asked_ms, answer.start_ms, answer.end_ms, units_now_ms());
    const Examined *head = answer.hosts.val;
    if (!head) {
        return error_set(error, ROTA_ERROR_SYSTEM, "the qmaster says nothing of itself");
    }
    check_host(&doctor->findings, head, head);
    WIRE_EACH (stranger, &answer.strangers) {
        check_stranger(&doctor->findings, stranger, head->host);
    }
    for (guint first = 0; first < doctor->hosts.len; first += HOSTS_AT_ONCE) {
        if (!examine_some(doctor, first, head, error)) {
            return false;
        }
    }
    examine_own_host(doctor, head, -head_ahead_ms);
    return true;
}

static int run(Doctor *doctor)
{
    g_autoptr(Client) first = client_new();
    g_autoptr(GError) error = NULL;
    if (!probe_qmaster(first, &error)) {
        check_failure(&doctor->findings, g_get_host_name(), error->message);
        findings_print(&doctor->findings, false, stdout);
        puts("Nothing more can be checked from here until that is mended.");
        return EXIT_FAILURE;
    }
    bool examined = examine(doctor, &error);
    findings_print(&doctor->findings, examined, stdout);
    if (!examined) {
        fflush(stdout);
        g_prefix_error(&error, "this host reaches the qmaster, but can't examine the others: ");
        return command_fail(error);
    }
    printf("Checked the head, %u host%s and %s%u user%s.\n", doctor->hosts.len,
           doctor->hosts.len == 1 ? "" : "s", doctor->has_more_users ? "only the first " : "",
           doctor->users.len, doctor->users.len == 1 ? "" : "s");
    return doctor->findings.len ? EXIT_FAILURE : EXIT_SUCCESS;
}

int rota_doctor_main(int argc, char **argv)
{
    g_auto(GStrv) users = NULL;
    int patience_s = 10;
    const GOptionEntry entries[] = {
        {"user", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &users,
         "Check this user too, beside you and the owners of jobs; may be repeated", "NAME"},
        {"patience", 0, 0, G_OPTION_ARG_INT, &patience_s,
         "After how long a lookup or a disk counts as hung (default: 10)", "SECONDS"},
        {NULL},
    };
    if (!command_parse(&argc, &argv, NULL, entries)) {
        return EXIT_USAGE;
    }
    if (patience_s < 1 || patience_s > MAX_PATIENCE_S) {
        return command_misused("--patience takes 1 to %d", MAX_PATIENCE_S);
    }
    g_auto(Doctor) doctor = {client_new(), patience_s};
    for (char **user = users; user && *user; user++) {
        add_user(&doctor, *user);
        if (doctor.has_more_users || !**user || strlen(*user) > MAX_NAME) {
            return command_misused("--user takes up to %d names of 1 to %d bytes", MOST_USERS,
                                   MAX_NAME);
        }
    }
    add_user(&doctor, g_get_user_name());
    return run(&doctor);
}
