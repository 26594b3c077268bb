#include "qmaster/fleets/errands.h"

#include "common/hostlist.h"
#include "common/text.h"
#include "qmaster/fleets/program.h"

/* Linux takes 128 KiB for one variable. */
enum { MOST_HOSTS = 500 };

typedef struct {
    Qmaster *qmaster;
    TextList hosts;
    TextList words;
    char *group;
    int64_t timeout_s;
    Program *program;
    GList link;
} Errand;

static void errand_free(Errand *errand)
{
    wire_clear(WIRE(TextList), &errand->hosts);
    wire_clear(WIRE(TextList), &errand->words);
    g_free(errand->group);
    g_free(errand);
}

/* The configuration may have changed meanwhile. */
static void conclude(const char *failure, void *data)
{
    Errand *errand = data;
    Qmaster *qmaster = errand->qmaster;
    if (errand->program) {
        g_queue_unlink(&qmaster->fleets->errands, &errand->link);
    }
    if (failure) {
        g_warning("a program of host group %s %s", errand->group, failure);
    }
    WIRE_EACH (host, &errand->hosts) {
        Node *node = nodes_find(qmaster->nodes, *host);
        Fleet *fleet = fleets_find(qmaster, *host);
        if (node && fleet && node->program == PROGRAM_RUNS) {
            power_note_program(qmaster, fleet, node, failure);
        } else if (node && !fleet) {
            node->program = PROGRAM_DONE;
        }
    }
    fleets_stir(qmaster);
    errand_free(errand);
}

static bool read_nothing(G_GNUC_UNUSED Spool *spool, G_GNUC_UNUSED void *data,
                         G_GNUC_UNUSED GError **error)
{
    return true;
}

static void on_committed(void *data, const GError *failure)
{
    Errand *errand = data;
    Fleets *fleets = errand->qmaster->fleets;
    if (failure || !fleets->loop) {
        errand_free(errand);
        return;
    }
    g_autofree char *hosts = text_list_join(&errand->hosts, " ");
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "ROTA_HOSTS", hosts, TRUE);
    environment = g_environ_setenv(environment, "ROTA_HOST_GROUP", errand->group, TRUE);
    *WIRE_PUSH(&errand->words) = hostlist_fold(&errand->hosts);
    WIRE_PUSH(&errand->words);
    g_autoptr(GError) error = NULL;
    errand->program = program_start(fleets->loop, errand->words.val, environment, errand->timeout_s,
                                    conclude, errand, &error);
    errand->words.len--;
    if (errand->program) {
        errand->link.data = errand;
        g_queue_push_tail_link(&fleets->errands, &errand->link);
    } else {
        conclude(error->message, errand);
    }
}

void errands_send(Qmaster *qmaster, const Fleet *fleet, Power power)
{
    const HostGroup *group = fleet->group;
    const Switching *switching = power == POWER_STARTING ? &group->resume : &group->suspend;
    Errand *errand = NULL;
    BITMAP_EACH (host, group->dynamic, group->dynamic) {
        Node *node = nodes_get(qmaster->nodes, qmaster_cluster(qmaster)->hosts.val[host].name);
        if (node->record.power != power || node->program != PROGRAM_OWED) {
            continue;
        }
        if (!errand || errand->hosts.len == MOST_HOSTS) {
            errand = g_new(Errand, 1);
            *errand = (Errand){qmaster, .group = g_strdup(group->name), switching->timeout_s};
            text_list_add_split(&errand->words, switching->program, " ");
            journal_read(qmaster->journal, read_nothing, on_committed, errand);
        }
        text_list_add(&errand->hosts, node->record.name);
        node->program = PROGRAM_RUNS;
        node->switched_monotonic_us = g_get_monotonic_time();
    }
}

void errands_abandon(Fleets *fleets)
{
    for (const GList *link = NULL; (link = g_queue_pop_head_link(&fleets->errands));) {
        program_abandon(((Errand *)link->data)->program);
        errand_free(link->data);
    }
}
