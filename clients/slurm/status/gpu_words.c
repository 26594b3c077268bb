#include "clients/slurm/status/gpu_words.h"

#include "common/text.h"

static const char *const kinds[GPU_USES + 1] = {"gpu", "shard", "mps"};

bool gpu_is_gres(const char *name)
{
    return g_strv_contains(kinds, name) || g_str_equal(name, "cuda");
}

static bool are_alike(const GpuGrant *one, const GpuGrant *other)
{
    return one->use == other->use && g_str_equal(one->type, other->type);
}

static void write_groups(GString *text, const GpuGrantList *all, bool with_ids)
{
    WIRE_EACH (first, all) {
        bool is_first = true;
        uint64_t amount = 0;
        g_auto(TextList) ids = {0};
        WIRE_EACH (gpu, all) {
            if (are_alike(first, gpu)) {
                is_first = is_first && gpu >= first;
                amount += gpu->amount;
                text_list_add_split(&ids, gpu->amount ? gpu->id : NULL, " ");
            }
        }
        g_autofree char *list = text_list_join(&ids, ",");
        if (is_first && (guint)first->use < GPU_USES) {
            g_string_append_printf(text, "%s%s:%s:%" G_GUINT64_FORMAT, text->len ? "," : "",
                                   kinds[first->use], first->type, amount);
        }
        if (is_first && with_ids) {
            g_string_append_printf(text, "(IDX:%s)", text_or(list, "N/A"));
        }
    }
}

void gpu_write_node(GString *text, const HostView *host, bool used)
{
    GpuGrantList all = {0};
    for (GpuUse use = 0; use < GPU_USES; use++) {
        WIRE_EACH (gpu, &host->gpus) {
            if (gpu->parts[use] > 0) {
                *WIRE_PUSH(&all) =
                    (GpuGrant){gpu->id, gpu->type, use, used ? gpu->used[use] : gpu->parts[use]};
            }
        }
    }
    write_groups(text, &all, used);
    g_free(all.val);
}

void gpu_write_node_tres(GString *text, const HostView *host, bool used)
{
    for (GpuUse use = 0; use < GPU_USES; use++) {
        guint count = 0;
        WIRE_EACH (gpu, &host->gpus) {
            count += used ? gpu->used[use] : gpu->parts[use];
        }
        if (count > 0) {
            g_string_append_printf(text, ",gres/%s=%u", kinds[use], count);
        }
    }
}

void gpu_write_share(GString *text, const Share *share)
{
    write_groups(text, &share->gpus, true);
}

static void count(TresList *list, const char *name, int64_t amount)
{
    WIRE_EACH (tres, list) {
        if (tres->name == name) {
            tres->count += amount;
            return;
        }
    }
    *WIRE_PUSH(list) = (Tres){"gres", name, amount};
}

void gpu_add_tres(TresList *list, const Placement *placement)
{
    WIRE_EACH (share, &placement->shares) {
        WIRE_EACH (gpu, &share->gpus) {
            const char *kind = kinds[MIN(gpu->use, GPU_MPS)];
            g_autofree char *typed = g_strjoin(":", kind, gpu->type, NULL);
            count(list, kind, gpu->amount);
            count(list, g_intern_string(typed), gpu->amount);
        }
    }
}
