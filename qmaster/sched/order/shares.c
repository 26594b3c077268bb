#include "qmaster/sched/order/shares.h"

#include "common/text.h"

/* A running job counts as if it had run this much longer, so that a start tells at once. */
enum { LOOK_AHEAD_S = 3600 };

struct ShareTree {
    const Cluster *cluster;
    Past *past;
    Branch root;
    Branch *projects;  /* as the cluster numbers them */
    GHashTable *users; /* project/user, as a job names them -> Branch */
    GPtrArray *leaves;
};

static void leaf_free(void *leaf)
{
    g_free(((Branch *)leaf)->user);
    g_free(leaf);
}

static Branch *branch_of(ShareTree *tree, const Project *project)
{
    return project ? &tree->projects[project - tree->cluster->projects.val] : &tree->root;
}

static const Project *find_grouping(const Cluster *cluster, const char *user)
{
    WIRE_EACH (project, &cluster->projects) {
        if (project->is_grouping && CLUSTER_FIND(&project->members, user)) {
            return project;
        }
    }
    return NULL;
}

static int64_t first_set(int64_t shares, int64_t otherwise)
{
    return shares > 0 ? shares : MAX(otherwise, 1);
}

static Branch *add_leaf(ShareTree *tree, const char *user, const Project *project)
{
    const Cluster *cluster = tree->cluster;
    const User *settings = CLUSTER_FIND(&cluster->users, user);
    const Member *member = project ? CLUSTER_FIND(&project->members, user) : NULL;
    int64_t own = settings && !project ? settings->entitlement.shares : 0;
    int64_t usual =
        first_set(project ? project->default_shares : 0, cluster->policy.default_shares);
    Branch *leaf = g_new(Branch, 1);
    *leaf = (Branch){project,
                     g_strdup(user),
                     branch_of(tree, project),
                     .shares = first_set(member ? member->entitlement.shares : own, usual),
                     .settings = settings,
                     .habits = past_habits(tree->past, user),
                     .factor = 1};
    g_ptr_array_add(leaf->parent->children, leaf);
    g_ptr_array_add(tree->leaves, leaf);
    return leaf;
}

Branch *shares_find(ShareTree *tree, const char *user, const char *project)
{
    g_autofree char *key = g_strconcat(text_or(project, ""), "/", user, NULL);
    Branch *leaf = g_hash_table_lookup(tree->users, key);
    if (leaf) {
        return leaf;
    }
    /* The usage of a project that is gone stays with its users. */
    const Project *named = CLUSTER_FIND(&tree->cluster->projects, project);
    if (text_is_set(project) && (!named || named->is_grouping)) {
        leaf = shares_find(tree, user, NULL);
    } else {
        leaf = add_leaf(tree, user, named ? named : find_grouping(tree->cluster, user));
    }
    g_hash_table_insert(tree->users, g_steal_pointer(&key), leaf);
    return leaf;
}

static void add_to_meters(const ShareTree *tree, Branch *leaf, Meter billed, Meter slots,
                          int64_t now_ms)
{
    for (Branch *branch = leaf; branch; branch = branch->parent) {
        meter_add(&branch->billed, billed, now_ms, tree->cluster->policy.half_life_s);
        meter_add(&branch->slots, slots, now_ms, tree->cluster->policy.half_life_s);
    }
}

static void add_configured(ShareTree *tree)
{
    const Cluster *cluster = tree->cluster;
    WIRE_EACH (project, &cluster->projects) {
        *branch_of(tree, project) =
            (Branch){project, NULL, branch_of(tree, project->parent), g_ptr_array_new(),
                     first_set(project->entitlement.shares, 1)};
    }
    WIRE_EACH (project, &cluster->projects) {
        g_ptr_array_add(branch_of(tree, project->parent)->children, branch_of(tree, project));
        WIRE_EACH (member, &project->members) {
            shares_find(tree, member->name, project->name);
        }
    }
    WIRE_EACH (user, &cluster->users) {
        if (user->entitlement.shares > 0) {
            shares_find(tree, user->name, NULL);
        }
    }
}

ShareTree *shares_new(const Cluster *cluster, Past *past, int64_t now_ms)
{
    ShareTree *tree = g_new(ShareTree, 1);
    *tree = (ShareTree){cluster,
                        past,
                        {.children = g_ptr_array_new(), .shares = 1},
                        g_new0(Branch, cluster->projects.len),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        g_ptr_array_new_with_free_func(leaf_free)};
    add_configured(tree);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, past->records);
    for (UsageRecord *record = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&record);) {
        if (record->slot_s > 0) {
            add_to_meters(tree, shares_find(tree, record->user, record->project),
                          (Meter){record->billed_s, 0, record->as_of_ms},
                          (Meter){record->slot_s, 0, record->as_of_ms}, now_ms);
        }
    }
    return tree;
}

void shares_free(ShareTree *tree)
{
    for (guint i = 0; i < tree->cluster->projects.len; i++) {
        g_ptr_array_unref(tree->projects[i].children);
    }
    g_ptr_array_unref(tree->root.children);
    g_ptr_array_unref(tree->leaves);
    g_hash_table_unref(tree->users);
    g_free(tree->projects);
    g_free(tree);
}

void shares_count(ShareTree *tree, Branch *user, Meter billed, Meter slots, int sign,
                  int64_t now_ms)
{
    if (sign < 0) {
        billed = (Meter){0, -billed.rate, now_ms};
        slots = (Meter){0, -slots.rate, now_ms};
    }
    add_to_meters(tree, user, billed, slots, now_ms);
    for (Branch *branch = user; branch; branch = branch->parent) {
        branch->running += sign;
        /* Sums of fractions leave a remainder. */
        branch->billed.rate = branch->running > 0 ? branch->billed.rate : 0;
    }
}

guint shares_size(const ShareTree *tree)
{
    return tree->leaves->len + tree->cluster->projects.len;
}

/* ---- Ranking ---- */

static int by_load(const void *left, const void *right)
{
    double one = (*(Branch *const *)left)->load;
    double other = (*(Branch *const *)right)->load;
    return (one > other) - (one < other);
}

/* Users with no waiting job take next to no room in the order, or a crowd of them would leave
 * little between the factors of those who compete. */
static void weigh(const ShareTree *tree, Branch *branch, int64_t now_ms)
{
    double usage = meter_read(branch->billed, now_ms, tree->cluster->policy.half_life_s);
    branch->load = (usage + branch->billed.rate * LOOK_AHEAD_S) / (double)branch->shares;
    if (branch->user) {
        branch->width = branch->waiting > 0 ? 1 : 0.1 / tree->leaves->len;
        return;
    }
    branch->width = 0;
    for (guint i = 0; i < branch->children->len; i++) {
        weigh(tree, branch->children->pdata[i], now_ms);
        branch->width += ((Branch *)branch->children->pdata[i])->width;
    }
    g_ptr_array_sort(branch->children, by_load);
}

static void lay_out(Branch *branch, double before, double all)
{
    branch->factor = all > 0 ? 1 - before / all : 1;
    double tied_at = before;
    for (guint i = 0; branch->children && i < branch->children->len; i++) {
        Branch **child = (Branch **)&branch->children->pdata[i];
        tied_at = i > 0 && by_load(child - 1, child) == 0 ? tied_at : before;
        lay_out(*child, tied_at, all);
        before += (*child)->width;
    }
}

void shares_rank(ShareTree *tree, int64_t now_ms)
{
    weigh(tree, &tree->root, now_ms);
    lay_out(&tree->root, 0, tree->root.width);
}

/* ---- For people ---- */

static int users_first_by_name(const void *left, const void *right)
{
    const Branch *one = *(Branch *const *)left;
    const Branch *other = *(Branch *const *)right;
    if (!one->user != !other->user) {
        return one->user ? -1 : 1;
    }
    return one->user ? strcmp(one->user, other->user)
                     : strcmp(one->project->name, other->project->name);
}

static double part_of(double part, double whole)
{
    return whole > 0 ? MIN(part / whole, 1) : 0;
}

static void add_views(const ShareTree *tree, const Branch *branch, ShareView view, int64_t now_ms,
                      ShareViewList *views)
{
    int64_t half_life_s = tree->cluster->policy.half_life_s;
    view.project = branch->project ? (char *)branch->project->name : NULL;
    view.user = branch->user;
    view.shares = branch->shares;
    view.usage = meter_read(branch->billed, now_ms, half_life_s);
    view.slot_seconds = meter_read(branch->slots, now_ms, half_life_s);
    view.level_usage = part_of(view.usage, views->len ? views->val[view.parent].usage : view.usage);
    view.total_usage = part_of(view.usage, views->len ? views->val[0].usage : view.usage);
    view.factor = branch->user ? branch->factor : 0;
    view.running = branch->running;
    uint32_t own = views->len;
    *WIRE_PUSH(views) = view;
    if (branch->user) {
        return;
    }
    g_autoptr(GPtrArray) children = g_ptr_array_copy(branch->children, NULL, NULL);
    g_ptr_array_sort(children, users_first_by_name);
    double shares = 0;
    for (guint i = 0; i < children->len; i++) {
        shares += (double)((Branch *)children->pdata[i])->shares;
    }
    for (guint i = 0; i < children->len; i++) {
        double part = part_of((double)((Branch *)children->pdata[i])->shares, shares);
        add_views(tree, children->pdata[i],
                  (ShareView){own, .level_share = part, .total_share = part * view.total_share},
                  now_ms, views);
    }
}

ShareViewList shares_view(ShareTree *tree, int64_t now_ms)
{
    ShareViewList views = {0};
    add_views(tree, &tree->root, (ShareView){.level_share = 1, .total_share = 1}, now_ms, &views);
    return views;
}

bool shares_clear(ShareTree *tree, const ShareNode *node)
{
    const Project *project = CLUSTER_FIND(&tree->cluster->projects, node->project);
    if (!project && text_is_set(node->project)) {
        return false;
    }
    const Branch *top = branch_of(tree, project);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tree->past->records);
    for (UsageRecord *record = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&record);) {
        const Branch *branch = shares_find(tree, record->user, record->project)->parent;
        while (!text_is_set(node->user) && branch && branch != top) {
            branch = branch->parent;
        }
        if (branch == top && g_str_equal(record->user, text_or(node->user, record->user))) {
            record->billed_s = record->slot_s = 0;
            g_hash_table_add(tree->past->unsaved, record);
        }
    }
    return true;
}
