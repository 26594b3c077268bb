#include "qmaster/sched/model/classes.h"

#include "common/text.h"
#include "common/units.h"

static bool admits_user(const Cluster *cluster, const JobClass *class, const Bitmap *membership)
{
    bool is_owner = bitmap_overlaps(cluster->owner_sets, membership);
    return class->users == CLASS_FOR_ALL || (class->users == CLASS_FOR_OWNERS) == is_owner;
}

static const JobClass *find_admitting(const Cluster *cluster, const Bitmap *membership,
                                      int64_t runtime_s, bool by_default)
{
    WIRE_EACH (class, &cluster->classes) {
        if ((class->is_default || !by_default) && admits_user(cluster, class, membership) &&
            runtime_s <= value_from_limit(class->max_runtime_s)) {
            return class;
        }
    }
    return NULL;
}

bool class_choose(const Cluster *cluster, const char *name, const Bitmap *membership,
                  int64_t runtime_s, const JobClass **chosen, GError **error)
{
    const JobClass *class = *chosen = text_is_set(name)
                                          ? CLUSTER_FIND(&cluster->classes, name)
                                          : find_admitting(cluster, membership, 0, true);
    if (!class && text_is_set(name)) {
        return error_set_about(error, ROTA_ERROR_NO_CLASS, name, "there is no class \"%s\"", name);
    }
    if (cluster->classes.len == 0) {
        return true;
    }

    const JobClass *other = find_admitting(cluster, membership, runtime_s, false);
    const JobClass *usual = find_admitting(cluster, membership, 0, true);
    bool needless =
        text_is_set(name) && usual && runtime_s <= value_from_limit(usual->max_runtime_s);
    g_autofree char *way_out =
        needless ? g_strconcat("!", name, NULL) : g_strdup(other ? other->name : NULL);
    if (!class) {
        return error_set_about(error, ROTA_ERROR_NOT_ADMITTED, way_out,
                               "none of the default classes is open to you%s",
                               other ? "" : "; ask the cluster's admins for access");
    }
    if (!admits_user(cluster, class, membership)) {
        return error_set_about(error, ROTA_ERROR_NOT_ADMITTED, way_out,
                               "class %s is for %s of a group that owns hosts", class->name,
                               class->users == CLASS_FOR_OWNERS ? "members"
                                                                : "those who are not members");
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
