#include "clients/slurm/launch/srun/fences.h"

typedef struct {
    guint arrived;
    GByteArray *data;
} Meeting;

struct Fences {
    GHashTable *meetings; /* by key */
};

static void meeting_free(void *data)
{
    g_byte_array_unref(((Meeting *)data)->data);
    g_free(data);
}

Fences *fences_new(void)
{
    Fences *fences = g_new(Fences, 1);
    fences->meetings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, meeting_free);
    return fences;
}

void fences_free(Fences *fences)
{
    if (fences) {
        g_hash_table_unref(fences->meetings);
        g_free(fences);
    }
}

static bool send_to(Step *step, uint32_t host, const Frame *frame)
{
    return host < step->receipt.parts.len && link_send(&step->links[host], frame);
}

static bool meet(Fences *fences, Step *step, const Fence *fence)
{
    Meeting *meeting = g_hash_table_lookup(fences->meetings, fence->key);
    if (!meeting) {
        meeting = g_new(Meeting, 1);
        *meeting = (Meeting){0, g_byte_array_new()};
        g_hash_table_insert(fences->meetings, g_strdup(fence->key), meeting);
    }
    GByteArray *data =
        g_byte_array_append(meeting->data, (uint8_t *)fence->data.val, fence->data.len);
    guint count = fence->hosts.len ? fence->hosts.len : step->receipt.parts.len;
    bool fits = data->len <= MAX_FRAME;
    if (fits && ++meeting->arrived == count) {
        const Frame all = {FRAME_FENCE,
                           {.fence = {fence->key, .data = {data->len, (char *)data->data}}}};
        for (guint i = 0; i < count && fits; i++) {
            fits = send_to(step, fence->hosts.len ? fence->hosts.val[i] : i, &all);
        }
        g_hash_table_remove(fences->meetings, fence->key);
    }
    return fits;
}

bool fences_receive(Fences *fences, Step *step, const Frame *frame, GError **error)
{
    const RankList *hosts = &step->wishes.plan.task_hosts;
    const Lookup *lookup = &frame->Frame_u.lookup;
    bool sent = frame->kind == FRAME_FENCE ? meet(fences, step, &frame->Frame_u.fence)
                : frame->kind == FRAME_ANSWER
                    ? send_to(step, lookup->asker, frame)
                    : frame->kind == FRAME_QUESTION && lookup->task < hosts->len &&
                          send_to(step, hosts->val[lookup->task], frame);
    return sent || error_set(error, ROTA_ERROR_LIMIT,
                             "the tasks have published more than the limit of %d bytes", MAX_FRAME);
}
