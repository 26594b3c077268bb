#include "qmaster/sched/window.h"

Window *window_new(const Cluster *cluster, const Reservation *reservation, int64_t now_ms)
{
    Window *window = g_new(Window, 1);
    *window = (Window){reservation, now_ms >= reservation->spec.start_ms,
                       .hosts = bitmap_new(cluster->hosts.len),
                       .resources = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    WIRE_EACH (share, &reservation->placement.shares) {
        const Host *host = cluster_host(cluster, share->host);
        if (host) {
            bitmap_put(window->hosts, cluster_host_number(cluster, host), true);
        }
    }
    return window;
}

void window_free(Window *window)
{
    g_hash_table_unref(window->resources);
    g_free(window->hosts);
    g_free(window);
}

bool window_admits(const Window *window, const Cluster *cluster, const Applicant *applicant)
{
    bool any_named = false;
    bool named = false;
    WIRE_EACH (item, &window->reservation->spec.users) {
        bool excludes = **item == '!';
        const char *name = *item + excludes;
        bool matches = *name == '@' ? cluster_is_member(cluster, applicant->membership, name + 1)
                                    : g_str_equal(name, applicant->user) || g_str_equal(*item, "*");
        if (matches && excludes) {
            return false;
        }
        any_named = any_named || !excludes;
        named = named || matches;
    }
    WIRE_EACH (project, &window->reservation->spec.projects) {
        any_named = true;
        named = named || g_strcmp0(*project, applicant->project) == 0;
    }
    return any_named ? named : g_str_equal(window->reservation->owner.user, applicant->user);
}
