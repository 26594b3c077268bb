#include "qmaster/sched/model/classes.h"

#include "common/text.h"
#include "common/units.h"

typedef struct {
    const Cluster *cluster;
    const Bitmap *membership;
    const Standing *standing;
} Candidate;

static bool admits_user(const Candidate *user, const JobClass *class)
{
    if (class->users == CLASS_FOR_LISTED) {
        return standing_allows_class(user->standing, class->name, false) ||
               g_strcmp0(standing_default_class(user->standing), class->name) == 0;
    }
    bool is_owner = bitmap_overlaps(user->cluster->owner_sets, user->membership);
    return (class->users == CLASS_FOR_ALL || (class->users == CLASS_FOR_OWNERS) == is_owner) &&
           standing_allows_class(user->standing, class->name, true);
}

/* Classes that are only for listed users bind no one else. */
static bool has_class_rules(const Cluster *cluster)
{
    WIRE_EACH (class, &cluster->classes) {
        if (class->users != CLASS_FOR_LISTED) {
            return true;
        }
    }
    return false;
}

static const JobClass *find_admitting(const Candidate *user, int64_t runtime_s, bool by_default)
{
    WIRE_EACH (class, &user->cluster->classes) {
        if ((class->is_default || !by_default) && admits_user(user, class) &&
            runtime_s <= value_from_limit(class->max_runtime_s)) {
            return class;
        }
    }
    return NULL;
}

bool class_choose(const Cluster *cluster, const char *name, const Bitmap *membership,
                  const Standing *standing, int64_t runtime_s, const JobClass **chosen,
                  GError **error)
{
    static const char *const audiences[] = {
        [CLASS_FOR_OWNERS] = "members of a group that owns hosts",
        [CLASS_FOR_NON_OWNERS] = "those who are not members of a group that owns hosts",
        [CLASS_FOR_LISTED] = "the users and projects that the cluster's admins have given it to"};
    const Candidate user = {cluster, membership, standing};
    const JobClass *usual = CLUSTER_FIND(&cluster->classes, standing_default_class(standing));
    usual = usual ? usual : find_admitting(&user, 0, true);
    const JobClass *class = *chosen =
        text_is_set(name) ? CLUSTER_FIND(&cluster->classes, name) : usual;
    if (!class && text_is_set(name)) {
        return error_set_about(error, ROTA_ERROR_NO_CLASS, name, "there is no class \"%s\"", name);
    }
    if (!class && !has_class_rules(cluster)) {
        return true;
    }

    const JobClass *other = find_admitting(&user, runtime_s, false);
    bool needless =
        text_is_set(name) &&
        (usual ? runtime_s <= value_from_limit(usual->max_runtime_s) : !has_class_rules(cluster));
    g_autofree char *way_out =
        needless ? g_strconcat("!", name, NULL) : g_strdup(other ? other->name : NULL);
    if (!class) {
        return error_set_about(error, ROTA_ERROR_NOT_ADMITTED, way_out,
                               "none of the default classes is open to you%s",
                               other ? "" : "; ask the cluster's admins for access");
    }
    if (!admits_user(&user, class)) {
        return error_set_about(
            error, ROTA_ERROR_NOT_ADMITTED, way_out, "class %s is for %s", class->name,
            audiences[standing_allows_class(standing, class->name, true) ? class->users
                                                                         : CLASS_FOR_LISTED]);
    }
    if (runtime_s > value_from_limit(class->max_runtime_s)) {
        return error_set_about(error, ROTA_ERROR_NOT_ADMITTED, way_out,
                               "a run time of %s is over class %s's limit of %s; ask for less",
                               units_time(value_to_limit(runtime_s)).text, class->name,
                               units_time(class->max_runtime_s).text);
    }
    return true;
}

bool class_may_use(const JobClass *class, const Host *host, const Bitmap *membership)
{
    ClassHosts kinds = CLASS_ON_CAMPUS;
    if (!bitmap_is_empty(host->owners)) {
        kinds =
            CLASS_ON_CONTRIBUTED | (bitmap_overlaps(host->owners, membership) ? CLASS_ON_OWN : 0);
    }
    return !class || (class->hosts & kinds);
}
