#include "qmaster/sched/order/past.h"

#include "common/text.h"

/* A few trial runs of seconds say nothing of the work that follows them. */
enum { REMEMBERED_SHAPES = 32, LEAST_EVIDENCE_S = 600 };

/* How much the last job counts against all before it. */
static const double recency = 0.8;

/* Run times spread over orders of magnitude, so their logarithms are averaged. */
struct Habits {
    double log_s;
    double total_s;
    guint count; /* of shapes that it has seen */
    struct {
        guint shape;
        double log_s;
    } shapes[REMEMBERED_SHAPES];
};

static void record_free(void *record)
{
    wire_clear(WIRE(UsageRecord), record);
    g_free(record);
}

Past *past_new(void)
{
    Past *past = g_new(Past, 1);
    *past = (Past){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, record_free),
                   g_hash_table_new(NULL, NULL),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return past;
}

void past_free(Past *past)
{
    g_hash_table_unref(past->habits);
    g_hash_table_unref(past->unsaved);
    g_hash_table_unref(past->records);
    g_free(past);
}

UsageRecord *past_record(Past *past, const char *user, const char *project, const char *class)
{
    project = text_or(project, "");
    class = text_or(class, "");
    g_autofree char *key = g_strjoin("/", user, project, class, NULL);
    UsageRecord *record = g_hash_table_lookup(past->records, key);
    if (!record) {
        record = g_new(UsageRecord, 1);
        *record = (UsageRecord){0, g_strdup(user), g_strdup(project), g_strdup(class)};
        g_hash_table_insert(past->records, g_steal_pointer(&key), record);
    }
    return record;
}

void past_add(Past *past, UsageRecord *record, Meter billed, Meter slots, int64_t now_ms,
              int64_t half_life_s)
{
    meter_add(&billed, (Meter){record->billed_s, 0, record->as_of_ms}, now_ms, half_life_s);
    meter_add(&slots, (Meter){record->slot_s, 0, record->as_of_ms}, now_ms, half_life_s);
    record->billed_s = billed.value;
    record->slot_s = slots.value;
    record->as_of_ms = now_ms;
    g_hash_table_add(past->unsaved, record);
}

Habits *past_habits(Past *past, const char *user)
{
    Habits *habits = g_hash_table_lookup(past->habits, user);
    if (!habits) {
        habits = g_new0(Habits, 1);
        g_hash_table_insert(past->habits, g_strdup(user), habits);
    }
    return habits;
}

static int find_shape(const Habits *habits, guint shape)
{
    for (guint i = 0; i < MIN(habits->count, REMEMBERED_SHAPES); i++) {
        if (habits->shapes[i].shape == shape) {
            return (int)i;
        }
    }
    return -1;
}

void habits_learn(Habits *habits, guint shape, double runtime_s)
{
    double log_s = log(MAX(runtime_s, 1));
    habits->log_s += (log_s - habits->log_s) * (habits->count > 0 ? recency : 1);
    habits->total_s += runtime_s;
    int known = find_shape(habits, shape);
    guint place = known < 0 ? habits->count++ % REMEMBERED_SHAPES : (guint)known;
    habits->shapes[place].shape = shape;
    habits->shapes[place].log_s +=
        (log_s - habits->shapes[place].log_s) * (known < 0 ? 1 : recency);
}

double habits_predict_s(const Habits *habits, guint shape)
{
    if (habits->total_s < LEAST_EVIDENCE_S) {
        return INFINITY;
    }
    int known = find_shape(habits, shape);
    return exp(known < 0 ? habits->log_s : (2 * habits->shapes[known].log_s + habits->log_s) / 3);
}
