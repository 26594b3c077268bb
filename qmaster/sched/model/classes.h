/* classes.h - which class a job is in, and on which hosts that lets it run. */
#pragma once

#include "qmaster/sched/model/standing.h"

/* Gives the class that is named, else the user's own default, else the first default one that
 * admits the user, else NULL where the cluster has no class rules. `runtime_s` is what the job
 * itself asked for: 0, or up to VALUE_INFINITY. */
bool class_choose(const Cluster *cluster, const char *name, const Bitmap *membership,
                  const Standing *standing, int64_t runtime_s, const JobClass **chosen,
                  GError **error);

bool class_may_use(const JobClass *class, const Host *host, const Bitmap *membership);

/* True for a class that runs only on its users' own hosts. The promise is made to its jobs. */
static inline bool class_is_for_own_hosts(const JobClass *class)
{
    return class && class->hosts == CLASS_ON_OWN;
}

/* Either may be NULL. */
static inline bool class_preempts(const JobClass *class, const JobClass *other)
{
    for (guint i = 0; class && i < class->victims.len; i++) {
        if (class->victims.val[i] == other) {
            return true;
        }
    }
    return false;
}
