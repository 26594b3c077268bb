/* reservations.c - scontrol's keywords that create, change and delete reservations. */
#include "clients/dialect/slurm/gres.h"
#include "clients/dialect/slurm/setters.h"
#include "clients/dialect/slurm/shape.h"
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/listing.h"
#include "clients/report/print.h"
#include "clients/slurm/scontrol/settings.h"
#include "common/text.h"

#include <pwd.h>

WIRE_DEFINE_AUTO(Reservation)
WIRE_DEFINE_AUTO(ReservationList)

enum { ENDLESS_S = 365 * 24 * 3600 };

/* The needs are read into a draft by sbatch's own options. */
typedef struct {
    Client *client;
    Reserving reserving;
    Draft draft;
    char sign; /* of KEY+= or KEY-=, or 0 */
} Plan;

static void plan_clear(Plan *plan)
{
    wire_clear(WIRE(Reserving), &plan->reserving);
    draft_clear(&plan->draft);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

typedef bool Take(Plan *plan, const char *value, GError **error);

/* ---- The keys ---- */

static bool take_name(Plan *plan, const char *value, G_GNUC_UNUSED GError **error)
{
    text_set(&plan->reserving.spec.name, value);
    return true;
}

static bool take_start(Plan *plan, const char *value, GError **error)
{
    return slurm_parse_moment(value, &plan->reserving.spec.start_ms, error);
}

static bool take_end(Plan *plan, const char *value, GError **error)
{
    plan->reserving.spec.duration_s = 0;
    return slurm_parse_moment(value, &plan->reserving.spec.end_ms, error);
}

static bool take_duration(Plan *plan, const char *value, GError **error)
{
    ReservationSpec *spec = &plan->reserving.spec;
    int64_t seconds = 0;
    bool valid = slurm_parse_duration(value, &seconds, error);
    seconds = seconds == UNLIMITED ? ENDLESS_S : seconds;
    spec->duration_s =
        !plan->sign ? seconds : spec->duration_s + (plan->sign == '+' ? seconds : -seconds);
    spec->end_ms = 0;
    return valid &&
           (spec->duration_s > 0 ||
            error_set(error, ROTA_ERROR_INVALID, "taking off %s would leave it no time", value));
}

static void put_word(TextList *list, const char *word, bool present)
{
    g_auto(TextList) before = *list;
    *list = (TextList){0};
    WIRE_EACH (old, &before) {
        if (!g_str_equal(*old, word)) {
            text_list_add(list, *old);
        }
    }
    if (present) {
        text_list_add(list, word);
    }
}

/* Splits the value, and empties the list that it replaces. */
static TextList start_list(const Plan *plan, TextList *list, const char *value)
{
    if (!plan->sign) {
        wire_clear(WIRE(TextList), list);
    }
    TextList words = {0};
    text_list_add_split(&words, value, ",");
    return words;
}

static bool take_reserved_users(Plan *plan, const char *value, GError **error)
{
    TextList *users = &plan->reserving.spec.users;
    g_auto(TextList) words = start_list(plan, users, value);
    WIRE_EACH (word, &words) {
        if (!getpwnam(*word + (**word == '-'))) {
            return error_set(error, ROTA_ERROR_DENIED, "there is no user \"%s\"", *word);
        }
        if (**word == '-') {
            **word = '!';
            put_word(users, "*", true);
        }
        put_word(users, *word, plan->sign != '-');
    }
    return true;
}

static bool take_accounts(Plan *plan, const char *value, GError **error)
{
    TextList *projects = &plan->reserving.spec.projects;
    g_auto(TextList) words = start_list(plan, projects, value);
    g_auto(Config) config = {0};
    if (!client_call(plan->client, PROC_GET_CONFIG, &(ConfigQuery){0}, &config, error)) {
        return false;
    }
    WIRE_EACH (word, &words) {
        if (plan->sign != '-' && !config_objects_find(&config.objects, "project", *word)) {
            return error_set(error, ROTA_ERROR_NO_PROJECT, "there is no project \"%s\"", *word);
        }
        put_word(projects, *word, plan->sign != '-');
    }
    return true;
}

static bool take_flags(Plan *plan, const char *value, GError **error)
{
    g_autofree char *upper = g_ascii_strup(value, -1);
    g_auto(TextList) words = {0};
    text_list_add_split(&words, upper, ",");
    WIRE_EACH (word, &words) {
        const char *flag = *word + (**word == '-');
        flag = g_str_equal(flag, "MAINTENANCE") ? "MAINT" : flag;
        if (!value_is_one_of(flag, "MAINT|IGNORE_JOBS|OVERLAP|STATIC_ALLOC")) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "Error parsing flags %s: Rota has MAINT, IGNORE_JOBS, OVERLAP and "
                             "STATIC_ALLOC",
                             value);
        }
        put_word(&plan->reserving.spec.notes, flag, plan->sign != '-' && **word != '-');
    }
    return true;
}

static bool take_nodes(Plan *plan, const char *value, GError **error)
{
    Needs *needs = &plan->draft.spec.needs;
    g_auto(TextList) words = start_list(plan, &needs->required_hosts, "");
    if (!expand_nodes(plan->client, value, &words, error)) {
        return false;
    }
    WIRE_EACH (word, &words) {
        put_word(&needs->required_hosts, *word, plan->sign != '-');
    }
    needs->min_hosts = needs->max_hosts = 0;
    put_word(&plan->reserving.spec.notes, "SPEC_NODES", needs->required_hosts.len > 0);
    put_word(&plan->reserving.spec.notes, "ALL_NODES", value_is_one_of(value, "all"));
    return true;
}

static const struct {
    const char *key;
    size_t least;
    Take *take;
    OptionApply *apply; /* in its place */
    bool adds;
} keys[] = {
    {"ReservationName", 3, take_name},
    {"StartTime", 1, take_start},
    {"EndTime", 1, take_end},
    {"Duration", 1, take_duration, .adds = true},
    {"Users", 1, take_reserved_users, .adds = true},
    {"Accounts", 1, take_accounts, .adds = true},
    {"Flags", 2, take_flags, .adds = true},
    {"Nodes", 5, take_nodes, .adds = true},
    {"NodeCnt", 5, NULL, slurm_set_nodes},
    {"NodeCount", 5, NULL, slurm_set_nodes},
    {"CoreCnt", 1, NULL, slurm_set_tasks},
    {"Features", 2, NULL, slurm_set_constraint},
    {"Licenses", 1, NULL, slurm_set_licenses},
    {"PartitionName", 1, NULL, slurm_set_partition},
};

static bool take_word(Plan *plan, const char *word, GError **error)
{
    g_autofree char *plain = g_strdup(word);
    char *equals = strchr(plain, '=');
    plan->sign = '\0';
    if (equals && equals > plain && strchr("+-", equals[-1])) {
        plan->sign = equals[-1];
        memmove(equals - 1, equals, strlen(equals) + 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = word_value(plain, keys[i].key, keys[i].least);
        if (value && (keys[i].adds || !plan->sign)) {
            return keys[i].take ? keys[i].take(plan, value, error)
                                : keys[i].apply(&plan->draft, value, error);
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "Unknown parameter %s; man scontrol lists a reservation's keys", word);
}

/* ---- The keywords ---- */

static const Reservation *find_named(const ReservationList *all, const char *name)
{
    WIRE_EACH (reservation, all) {
        if (g_str_equal(text_or(reservation->spec.name, brief("%u", reservation->id).text), name)) {
            return reservation;
        }
    }
    return NULL;
}

static bool take_words(const Call *call, Plan *plan, GError **error)
{
    for (guint i = 0; i < call->count; i++) {
        if (!take_word(plan, call->words[i], error)) {
            return false;
        }
    }
    ReservationSpec *spec = &plan->reserving.spec;
    Needs *needs = &plan->draft.spec.needs;
    needs->default_queue = needs->required_hosts.len == 0;
    needs->exclusive =
        needs->task_counts.len == 0 && needs->min_hosts + needs->required_hosts.len > 0;
    spec->needs = *needs;
    *needs = (Needs){0};
    static const char *const flags[] = {"MAINT",      "OVERLAP",   "IGNORE_JOBS",
                                        "SPEC_NODES", "ALL_NODES", "STATIC_ALLOC"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) { /* into the order that Slurm lists them in */
        put_word(&spec->notes, flags[i], text_list_contains(&spec->notes, flags[i]));
    }
    spec->regardless = text_list_contains(&spec->notes, "MAINT") ||
                       text_list_contains(&spec->notes, "IGNORE_JOBS") ||
                       text_list_contains(&spec->notes, "OVERLAP");
    return true;
}

static const char *find_lack(const ReservationSpec *spec)
{
    const Needs *needs = &spec->needs;
    return spec->start_ms == 0                          ? "A start time must be given"
           : spec->end_ms == 0 && spec->duration_s == 0 ? "An end time or duration must be given"
           : !needs->exclusive && !needs->task_counts.len
               ? "CoreCnt, Nodes or NodeCnt must be specified"
           : spec->users.len + spec->projects.len == 0
               ? "Either Users/Groups and/or Accounts must be specified"
               : NULL;
}

static bool send_plan(Plan *plan, GError **error)
{
    g_auto(Reservation) made = {0};
    g_autoptr(GError) cause = NULL;
    client_make_token(plan->reserving.token);
    if (client_call(plan->client, PROC_RESERVE, &plan->reserving, &made, &cause)) {
        return true;
    }
    if (cause->code == ROTA_ERROR_IMPOSSIBLE) {
        command_warn("scontrol: error: %s", cause->message);
        return complain(error, "Requested nodes are busy");
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Its first account or user, and a number. */
static void choose_name(ReservationSpec *spec, const ReservationList *all)
{
    const char *first = spec->projects.len ? spec->projects.val[0] : spec->users.val[0];
    for (guint number = all->len + 1; !text_is_set(spec->name) || find_named(all, spec->name);
         number++) {
        g_free(spec->name);
        spec->name = g_strdup_printf("%s_%u", g_str_equal(first, "*") ? "resv" : first, number);
    }
}

bool create_reservation(const Call *call, GError **error)
{
    static const char *const failure = "Error creating the reservation";
    g_auto(Plan) plan = {call->client};
    g_auto(ReservationList) all = {0};
    ReservationSpec *spec = &plan.reserving.spec;
    if (!take_words(call, &plan, error) ||
        !client_call(call->client, PROC_GET_RESERVATIONS, NULL, &all, error)) {
        return complain_as_slurm(error, failure);
    }
    if (find_lack(spec)) {
        return error_set(error, ROTA_ERROR_INVALID, "%s.  No reservation created.",
                         find_lack(spec));
    }
    if (text_is_set(spec->name) && find_named(&all, spec->name)) {
        return complain(error, "%s: Duplicate reservation name", failure);
    }
    choose_name(spec, &all);
    if (!send_plan(&plan, error)) {
        return complain_as_slurm(error, failure);
    }
    console_say(stdout, "Reservation created: %s", spec->name);
    return true;
}

static const Reservation *fetch_named(const Call *call, ReservationList *all, GError **error)
{
    const char *name = call_value(call, "ReservationName", 3);
    if (!client_call(call->client, PROC_GET_RESERVATIONS, NULL, all, error)) {
        return NULL;
    }
    const Reservation *found = find_named(all, name);
    if (!found) {
        error_fill(error, ROTA_ERROR_NO_RESERVATION, name, "there is no reservation \"%s\"", name);
    }
    return found;
}

bool update_reservation(const Call *call, GError **error)
{
    g_auto(Plan) plan = {call->client};
    g_auto(ReservationList) all = {0};
    const Reservation *found = fetch_named(call, &all, error);
    if (found) {
        ReservationSpec *spec = &plan.reserving.spec;
        wire_copy(WIRE(ReservationSpec), &found->spec, spec);
        plan.reserving.replaces = found->id;
        plan.draft.spec.needs = spec->needs;
        spec->needs = (Needs){0};
        spec->end_ms = 0; /* a new start keeps the duration */
    }
    if (!found || !take_words(call, &plan, error) || !send_plan(&plan, error)) {
        return complain_as_slurm(error, "Error updating the reservation");
    }
    return puts("Reservation updated.") != EOF;
}

/* The qmaster would cancel its jobs. */
static bool check_unused(Listing *page, void *id, GError **error)
{
    WIRE_EACH (row, page) {
        if (row->spec->needs.reservation == *(const uint32_t *)id) {
            return complain(error, "Requested reservation is in use");
        }
    }
    return true;
}

bool delete_reservation(const Call *call, GError **error)
{
    g_autofree char *prefix = g_strconcat("delete_reservation ", call->words[0], NULL);
    g_auto(ReservationList) all = {0};
    const Reservation *found = fetch_named(call, &all, error);
    return (found &&
            listing_walk_pages(call->client, PROC_LIST, &(JobQuery){0}, check_unused,
                               &(uint32_t){found->id}, error) &&
            client_call(call->client, PROC_DELETE_RESERVATION, &found->id, NULL, error)) ||
           complain_as_slurm(error, prefix);
}
