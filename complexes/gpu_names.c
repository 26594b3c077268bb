#include "complexes/gpu_names.h"

typedef struct {
    Demand whole; /* the largest of those that count */
    const GpuType *type;
    const GpuType *rival; /* a second type */
    bool type_is_needed;  /* no flag is left to pick the hosts */
    bool wants_any;
    bool has_number;
} Wish;

const GpuType *gpu_names_find_type(const GpuNames *names, const char *name)
{
    for (guint i = 0; i < names->types->len; i++) {
        const GpuType *type = names->types->pdata[i];
        if (g_ascii_strcasecmp(type->name, name) == 0) {
            return type;
        }
    }
    return NULL;
}

bool gpu_names_count_whole(const GpuNames *names, const Complex *complex)
{
    bool counts = complex == names->counters[GPU_WHOLE] || complex == names->synonym;
    for (guint i = 0; i < names->types->len; i++) {
        counts = counts || complex == ((const GpuType *)names->types->pdata[i])->counter;
    }
    return counts && names->types->len > 0 && complex->consumable != SCOPE_NONE;
}

/* Returns true if the job asks for some. A boolean stays, as a site may force jobs to name it. */
static bool note(Wish *wish, Demands *demands, const Complex *complex)
{
    const Demand *found = demands_find(demands, complex);
    if (!found || found->value.number == 0) {
        return false;
    }
    wish->wants_any = true;
    if (complex->type != VALUE_BOOL) {
        const Demand amount = demands_take(demands, complex);
        wish->has_number = wish->has_number || (amount.value.text && !amount.implicit);
        wish->whole = amount.value.number > wish->whole.value.number ? amount : wish->whole;
    }
    return true;
}

static void note_type(Wish *wish, const GpuType *type, bool is_needed)
{
    wish->rival = wish->type && wish->type != type ? wish->type : wish->rival;
    wish->type = type;
    wish->type_is_needed = wish->type_is_needed || is_needed;
    wish->wants_any = true;
}

static Wish gather(const GpuNames *names, Demands *demands)
{
    const Complex *counter = names->counters[GPU_WHOLE];
    Wish wish = {{counter, counter->name, .scope = counter->consumable, .implicit = true}};
    note(&wish, demands, counter);
    note(&wish, demands, names->synonym);
    for (guint i = 0; i < names->types->len; i++) {
        const GpuType *type = names->types->pdata[i];
        if (note(&wish, demands, type->counter)) {
            note_type(&wish, type, true);
        }
        if (note(&wish, demands, type->flag)) {
            note_type(&wish, type, false);
        }
    }
    /* A pattern stays, and picks among the hosts that have one type. */
    const Demand *named = demands_find(demands, names->type);
    const GpuType *type = named ? gpu_names_find_type(names, named->value.text) : NULL;
    if (type) {
        demands_take(demands, names->type);
        note_type(&wish, type, true);
    }
    return wish;
}

bool gpu_names_settle(const GpuNames *names, Demands *demands, GError **error)
{
    if (names->types->len == 0) {
        return true;
    }
    Wish wish = gather(names, demands);
    guint parts = 0;
    WIRE_EACH (demand, demands) {
        if (demand->value.number > 0 && (demand->complex == names->counters[GPU_SHARDS] ||
                                         demand->complex == names->counters[GPU_MPS])) {
            demand->gpu_type = wish.type;
            parts++;
        }
    }
    if (wish.wants_any && parts == 0) {
        Demand whole = wish.whole;
        whole.complex = names->counters[GPU_WHOLE];
        whole.value.number = MAX(whole.value.number, 1);
        whole.gpu_type = wish.type;
        demands_take(demands, whole.complex);
        *WIRE_PUSH(demands) = whole;
        if (wish.type) {
            whole.complex = wish.type->counter;
            whole.name = wish.type->name;
            whole.implicit = !wish.type_is_needed;
            demands_take(demands, whole.complex);
            *WIRE_PUSH(demands) = whole;
        }
    }
    const char *subject = names->counters[GPU_WHOLE]->name;
    if (wish.rival) {
        return error_set_about(error, ROTA_ERROR_BAD_REQUEST, subject,
                               "a job gets GPUs of one type; ask for either %s or %s",
                               wish.rival->name, wish.type->name);
    }
    return parts + wish.has_number <= 1 ||
           error_set_about(error, ROTA_ERROR_BAD_REQUEST, subject,
                           "a job gets whole GPUs, shards or an MPS share; ask for one of these");
}
