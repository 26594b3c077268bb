/* hostlists.c - lists of hosts, of queues on hosts and of a host's processors, and addresses. */
#include "clients/dialect/gridengine/values.h"
#include "common/hostlist.h"
#include "common/site.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

#include <netdb.h>

/* No name is ever looked up. */
STANDS_IN_FOR(getaddrinfo);
int __wrap_getaddrinfo(G_GNUC_UNUSED const char *host, G_GNUC_UNUSED const char *port,
                       G_GNUC_UNUSED const struct addrinfo *hints,
                       G_GNUC_UNUSED struct addrinfo **found)
{
    return EAI_NONAME;
}

static void require_folds(const TextList *names)
{
    g_autofree char *folded = hostlist_fold(names);
    g_auto(TextList) again = {0};
    require(hostlist_expand(folded, &again, NULL) && wire_equal(WIRE(TextList), names, &again));
}

static void expand(const Input *input)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) names = {0};
    if (fuzz_took(hostlist_expand(input->text, &names, &error), &error)) {
        require_folds(&names);
    }
}

static void fold(const Input *input)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, input->text, "[], \t\r\n");
    bool fit = names.len <= MAX_LIST;
    WIRE_EACH (name, &names) {
        fit = fit && strlen(*name) <= MAX_NAME;
        require(hostlist_same_host(*name, names.val[0]) == hostlist_same_host(names.val[0], *name));
    }
    if (fit) {
        require_folds(&names);
    }
}

static void queues(const Input *input)
{
    const Cluster *cluster = qmaster_cluster(stage_qmaster());
    g_autofree Bitmap *hosts = bitmap_new(cluster->hosts.len);
    cluster_match_queue(cluster, cluster->queues.val, input->text, hosts);
    cluster_host(cluster, input->text);
}

static void by_host(const Input *input)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *general = NULL;
    g_auto(AttributeList) paths = {0};
    fuzz_took(
        gridengine_parse_by_host(input->text, gridengine_parse_path, &general, &paths, &error),
        &error);
}

static void address(const Input *input)
{
    g_autoptr(GError) error = NULL;
    require(!fuzz_took(site_resolve(input->text, &error), &error));
}

static void scontrol(const Input *input)
{
    g_autofree char *words = g_strconcat("show\n", input->parser, "\n", input->text, NULL);
    command_run("scontrol", words);
}

const Parser fuzz_hostlists[] = {
    {"expand", expand},
    {"fold", fold},
    {"queue", queues},
    {"by-host", by_host},
    {"address", address},
    {"cpus", host_parse_cpus},
    {"hostlistsorted", scontrol},
    {0},
};
