#include "qmaster/sched/group.h"

#include "common/text.h"
#include "qmaster/sched/headcount.h"
#include "qmaster/sched/order/score.h"

/* Groups that no job uses are kept, since the next job is likely to be the same. */
enum { SPARE_GROUPS = 256 };

static void group_free(void *data)
{
    Group *group = data;
    g_assert(group->references == 0);
    profile_free(group->profile);
    g_sequence_free(group->lanes);
    g_sequence_free(group->lanes_by_age);
    explanation_clear(&group->why);
    explanation_clear(&group->excess);
    g_free(group);
}

void groups_init(Groups *groups, const Ledger *ledger, GHashTable *windows)
{
    *groups = (Groups){ledger, windows,
                       g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                             (GDestroyNotify)g_bytes_unref, group_free)};
}

void groups_clear(Groups *groups)
{
    g_hash_table_unref(groups->by_key);
}

static gboolean is_unused(G_GNUC_UNUSED void *key, void *group, G_GNUC_UNUSED void *data)
{
    return ((Group *)group)->references == 0;
}

static Group *group_new(const Groups *groups, const Needs *needs, const Applicant *applicant)
{
    const Ledger *ledger = groups->ledger;
    const Window *window =
        g_hash_table_lookup(groups->windows, GUINT_TO_POINTER(needs->reservation));
    Profile *profile = profile_new(ledger->cluster, needs, applicant, window);
    bool possible = !profile->problem && explain_possible(ledger, profile, &profile->problem);
    g_autoptr(GBytes) shape = wire_encode(WIRE(Needs), needs);
    Group *group = g_new(Group, 1);
    *group = (Group){.cluster = ledger->cluster,
                     .profile = profile,
                     .shape = g_bytes_hash(shape),
                     .draws_globally = profile_draws_globally(profile, ledger->cluster),
                     .common = score_profile(ledger->cluster, profile),
                     .lanes = g_sequence_new(NULL),
                     .lanes_by_age = g_sequence_new(NULL),
                     .excess = possible ? explain_excess(ledger, profile) : (Explanation){0}};
    return group;
}

Group *groups_get(Groups *groups, const Needs *needs, const Requester *requester)
{
    const Cluster *cluster = groups->ledger->cluster;
    g_autofree Bitmap *membership =
        cluster_membership(cluster, requester->user, requester->unix_groups);
    bool user_matters = cluster->tells_users_apart || needs->reservation != 0;
    const Applicant applicant = {user_matters ? requester->user : "",
                                 text_or(requester->project, ""), membership};
    GByteArray *bytes = g_byte_array_new();
    wire_append(bytes, WIRE(Needs), needs);
    wire_append(bytes, WIRE(Text), &applicant.user);
    wire_append(bytes, WIRE(Text), &applicant.project);
    g_byte_array_append(bytes, (guint8 *)membership->words,
                        membership->length * sizeof *membership->words);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);

    Group *group = g_hash_table_lookup(groups->by_key, key);
    if (!group) {
        if (g_hash_table_size(groups->by_key) >= groups->sweep_at) {
            g_hash_table_foreach_remove(groups->by_key, is_unused, NULL);
            groups->sweep_at = 2 * g_hash_table_size(groups->by_key) + SPARE_GROUPS;
        }
        group = group_new(groups, needs, &applicant);
        g_hash_table_insert(groups->by_key, g_steal_pointer(&key), group);
    }
    return group_ref(group);
}

Group *group_ref(Group *group)
{
    group->references++;
    return group;
}

void group_unref(Group *group)
{
    group->references--;
}

bool groups_check_headcount(const Groups *groups, const Group *group, GError **error)
{
    if (!headcount_matters(group->profile)) {
        return true;
    }
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Headcount));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups->by_key);
    for (const Group *other = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&other);) {
        g_array_append_vals(all, &(Headcount){other->profile, other->references}, 1);
    }
    return headcount_check(group->profile, all, error);
}
