#include "clients/rota/doctor/checks.h"

#include "common/host_condition.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>

enum { MOST_SKEW_MS = 2000, LEAST_FREE_MIB = 256, LEAST_FREE_FILES = 1000 };

static const Cure
    start_execd = {CHECK_HOSTS, "run \"rota doctor\" on that host, and read \"journalctl -u "
                                "rota-execd\"; \"qconf -de HOST\" removes one that is gone"},
    see_daemon = {CHECK_HOSTS,
                  "see whether the host hangs, and whether it has this release of Rota"},
    join = {CHECK_HOSTS,
            "run \"rota init\" on the head, and \"rota join HEAD\" on each other host"},
    start_munged = {CHECK_MUNGE, "run \"systemctl restart munge\" there"},
    start_heads_munged = {CHECK_MUNGE, "run \"systemctl restart munge\" on the head"},
    copy_key = {CHECK_MUNGE, "copy the head's /etc/munge/munge.key there, and restart munge"},
    key_or_clock = {CHECK_MUNGE, "copy the head's /etc/munge/munge.key there and restart munge, or "
                                 "set the clock; \"rota doctor\" on the head tells which"},
    set_clock = {CHECK_CLOCKS, "run chrony or systemd-timesyncd on every host. At five minutes "
                               "MUNGE shuts a host out"},
    list_names = {CHECK_NAMES, "give every host's name its address on the cluster's network, in "
                               "DNS or in each host's /etc/hosts"},
    wake_resolver = {CHECK_NAMES, "check the name servers in /etc/resolv.conf there"},
    open_port = {CHECK_PORTS,
                 "see that \"systemctl status rota-qmaster\" is active on the head, "
                 "and that no firewall blocks its TCP port, " SITE_DEFAULT_PORT " by default"},
    open_way_back = {CHECK_PORTS,
                     "let the hosts reach each other and the login hosts on the TCP ports of "
                     "net.ipv4.ip_local_port_range"},
    delegate = {CHECK_CGROUPS, "start the execd as root from rota-execd.service, on a kernel with "
                               "the memory controller; its log says what it lacked"},
    same_service_user = {CHECK_USERS, "give the service user the head's uid there, with \"usermod "
                                      "-u UID rota\""},
    same_users = {CHECK_USERS, "give each user the same uid and gid on every host, as from one "
                               "directory server"},
    wake_directory = {CHECK_USERS, "check the sources of passwd in /etc/nsswitch.conf there, such "
                                   "as sssd and its server"},
    free_space = {CHECK_DISKS, "remove files there, or move the folder to a larger disk"},
    mend_folder = {CHECK_DISKS, "make the folder, on a writable local disk, where all users can "
                                "reach it; or name another as the queue's tmpdir or with --spool"},
    wake_disk = {CHECK_DISKS, "revive or unmount its file server, and prefer a local disk"};

/* The first whose words are in the failure counts. */
static const struct {
    const char *words;
    const Cure *remedy;
} causes[] = {
    {"no cluster is set up", &join},
    {"bad port", &join},
    {"can't look up", &list_names},
    {"is munged running", &start_munged},
    {"can't reach its munged", &start_heads_munged},
    {"Expired credential", &set_clock},
    {"Rewound credential", &set_clock},
    {"refused this host's MUNGE", &key_or_clock},
    {"credential", &copy_key},
    {"MUNGE", &start_munged},
    {"runs as uid", &same_service_user},
    {"", &open_port},
};

void check_failure(Findings *findings, const char *host, const char *failure)
{
    size_t i = 0;
    while (!strstr(failure, causes[i].words)) {
        i++;
    }
    findings_add(findings, host, causes[i].remedy, "%s", failure);
}

void check_stranger(Findings *findings, const Stranger *stranger, const char *head)
{
    g_autofree char *failure = g_strconcat("the qmaster refuses it: ", stranger->cause, NULL);
    check_failure(findings, text_or(stranger->address, head), failure);
}

void check_view(Findings *findings, const HostView *view)
{
    if (host_is_silent(view)) {
        findings_add(findings, view->name, &start_execd, "its execd is not connected");
    } else if (view->up && view->hardware.containment == CONTAIN_SUBREAPER) {
        findings_add(findings, view->name, &delegate,
                     "jobs get no cgroups, so memory is limited only for each process");
    }
}

/* Returns NULL unless the host has an answer. */
static const char *answer_of(const Examined *host, ProbeKind kind, const char *subject)
{
    WIRE_EACH (probe, &host->probes) {
        if (probe->kind == kind && probe->state == PROBE_DONE &&
            g_str_equal(probe->subject, subject)) {
            return probe->text;
        }
    }
    return NULL;
}

/* Loopback leads to a host only from its own machine, and its peers are on that only if the head
 * is. */
static bool leads_to(const char *addresses, const Examined *host)
{
    g_auto(TextList) own = {0};
    g_auto(TextList) found = {0};
    text_list_add_split(&own, text_or(answer_of(host, PROBE_ADDRESSES, ""), addresses), " ");
    text_list_add_split(&found, addresses, " ");
    WIRE_EACH (address, &found) {
        bool is_loopback = g_str_has_prefix(*address, "127.") || g_str_equal(*address, "::1");
        if (is_loopback ? host->is_local : text_list_contains(&own, *address)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    Findings *findings;
    const Examined *host;
    const Examined *head;
} Case;

#define report(known, ...) findings_add((known)->findings, (known)->host->host, __VA_ARGS__)

static void judge_qmaster(const Case *known, const Probe *probe)
{
    if (probe->state == PROBE_HUNG) {
        report(known, &open_port, "a new connection to the qmaster hangs");
    } else if (probe->state == PROBE_FAILED) {
        check_failure(known->findings, known->host->host, probe->text);
    }
}

static void judge_name(const Case *known, const Probe *probe)
{
    bool is_own = g_str_equal(probe->subject, known->host->host);
    if (probe->state == PROBE_HUNG) {
        report(known, &wake_resolver, "looking up a host's name hangs");
    } else if (probe->state == PROBE_FAILED) {
        report(known, &list_names, "%s", probe->text);
    } else if (is_own && !leads_to(probe->text, known->host)) {
        report(known, &list_names, "its own name leads to %s there, where others can't reach it",
               probe->text);
    }
}

static void judge_port(const Case *known, const Probe *probe)
{
    if (probe->state != PROBE_DONE) {
        report(known, &open_way_back, "can't call back to %s, as it must for srun and qrsh: %s",
               g_get_host_name(), text_or(probe->text, "there is no answer"));
    }
}

static void judge_user(const Case *known, const Probe *probe)
{
    const char *on_head = answer_of(known->head, PROBE_USER, probe->subject);
    if (probe->state == PROBE_HUNG) {
        report(known, &wake_directory, "looking up a user hangs");
    } else if (probe->state == PROBE_FAILED) {
        report(known, &same_users, "can't look up %s: %s", probe->subject, probe->text);
    } else if (on_head && !g_str_equal(on_head, probe->text)) {
        report(known, &same_users, "%s has %s, but on the head %s", probe->subject, probe->text,
               on_head);
    }
}

static void judge_disk(const Case *known, const Probe *probe)
{
    if (probe->state == PROBE_HUNG) {
        report(known, &wake_disk, "%s hangs", probe->subject);
    } else if (probe->state == PROBE_FAILED) {
        report(known, &mend_folder, "can't use %s: %s", probe->subject, probe->text);
    } else if (probe->free_bytes >> 20 < LEAST_FREE_MIB) {
        report(known, &free_space, "%s has only %" G_GINT64_FORMAT " MiB free", probe->subject,
               probe->free_bytes >> 20);
    } else if (probe->free_files != UNLIMITED && probe->free_files < LEAST_FREE_FILES) {
        report(known, &free_space, "%s has room for only %" G_GINT64_FORMAT " more files",
               probe->subject, probe->free_files);
    }
}

static void (*const judges[])(const Case *known, const Probe *probe) = {
    [PROBE_QMASTER] = judge_qmaster, [PROBE_NAME] = judge_name, [PROBE_PORT] = judge_port,
    [PROBE_USER] = judge_user,       [PROBE_DISK] = judge_disk, [PROBE_RUN_DISK] = judge_disk,
};

void check_host(Findings *findings, const Examined *host, const Examined *head)
{
    const Case *known = &(Case){findings, host, head};
    if (text_is_set(host->failure)) {
        report(known, &see_daemon, "can't be examined: %s", host->failure);
        return;
    }
    if (llabs(host->clock_ahead_ms) > MOST_SKEW_MS) {
        report(known, &set_clock, "its clock is %s %s the head's",
               units_time((llabs(host->clock_ahead_ms) + 500) / 1000).text,
               host->clock_ahead_ms > 0 ? "ahead of" : "behind");
    }
    const char *on_head = answer_of(head, PROBE_NAME, host->host);
    if (on_head && !leads_to(on_head, host)) {
        report(known, &list_names, "on the head its name leads to %s, which is not its address",
               on_head);
    }
    /* One that is untried waited behind others of its kind, which hang. */
    WIRE_EACH (probe, &host->probes) {
        if (probe->state != PROBE_UNTRIED && (guint)probe->kind < G_N_ELEMENTS(judges) &&
            judges[probe->kind]) {
            judges[probe->kind](known, probe);
        }
    }
}
