#include "clients/slurm/launch/srun/wishes.h"

#include "clients/dialect/script.h"
#include "clients/dialect/values.h"
#include "clients/slurm/launch/file_names.h"
#include "clients/slurm/launch/srun/programs.h"
#include "common/hostlist.h"
#include "common/ranges.h"
#include "common/text.h"

#include <unistd.h>

enum { MAX_PROCESSOR = 65535, MAX_MASKS = STEP_MAX_TASKS_PER_HOST * 8 };

typedef bool WishReader(Wishes *wishes, const char *value, GError **error);

static bool is_word(const char *text, const char *word)
{
    return g_ascii_strcasecmp(text, word) == 0;
}

/* ---- Streams ---- */

static bool read_route(Wishes *wishes, int stream, const char *value, GError **error)
{
    Route *route = &wishes->plan.routes[stream];
    route->task = is_word(value, "none") ? MAX_RUNS : EVERY_TASK;
    if (value_is_number(value)) {
        return value_parse_count(value, 0, &route->task, error);
    }
    if (!is_word(value, "none") && !is_word(value, "all")) {
        text_set(file_name_varies(value) ? &route->pattern : &wishes->files[stream], value);
    }
    return value[0] != '\0' || error_set(error, ROTA_ERROR_INVALID, "the name is empty");
}

static bool read_input(Wishes *wishes, const char *value, GError **error)
{
    return read_route(wishes, STDIN_FILENO, value, error);
}

static bool read_output(Wishes *wishes, const char *value, GError **error)
{
    return read_route(wishes, STDOUT_FILENO, value, error);
}

static bool read_errors(Wishes *wishes, const char *value, GError **error)
{
    return read_route(wishes, STDERR_FILENO, value, error);
}

/* ---- Processors ---- */

/* One processor's number, or a mask in hexadecimal, as a list like "0,1,4". */
static char *list_processors(const char *text, bool is_mask)
{
    bool has_prefix = g_ascii_strncasecmp(text, "0x", 2) == 0;
    const char *digits = has_prefix ? text + 2 : text;
    guint64 number = 0;
    if (!is_mask) {
        return g_ascii_string_to_unsigned(digits, has_prefix ? 16 : 10, 0, MAX_PROCESSOR, &number,
                                          NULL)
                   ? g_strdup_printf("%u", (guint)number)
                   : NULL;
    }
    size_t length = strlen(digits);
    bool valid = strspn(digits, "0123456789abcdefABCDEF") == length && length * 4 <= MAX_PROCESSOR;
    GString *list = g_string_new(NULL);
    for (size_t bit = 0; valid && bit < length * 4; bit++) {
        if (g_ascii_xdigit_value(digits[length - 1 - bit / 4]) >> bit % 4 & 1) {
            g_string_append_printf(list, "%s%zu", list->len ? "," : "", bit);
        }
    }
    return g_string_free(list, list->len == 0);
}

/* ITEM or ITEM*TIMES. */
static bool add_masks(Pinning *pinning, const char *item, bool is_mask)
{
    g_auto(GStrv) parts = g_strsplit(item, "*", 2);
    g_autofree char *list = parts[0] ? list_processors(parts[0], is_mask) : NULL;
    int64_t times = 1;
    if (!list || (parts[1] && !value_parse_integer(parts[1], 1, MAX_MASKS, &times, NULL))) {
        return false;
    }
    while (times-- > 0 && pinning->masks.len < MAX_MASKS) {
        text_list_add(&pinning->masks, list);
    }
    return true;
}

static bool read_pinning_word(Pinning *pinning, const char *word)
{
    static const struct {
        const char *word;
        PinKind kind;
    } kinds[] = {{"no", PIN_NOTHING},     {"none", PIN_NOTHING},    {"rank", PIN_THREADS},
                 {"thread", PIN_THREADS}, {"threads", PIN_THREADS}, {"core", PIN_CORES},
                 {"cores", PIN_CORES},    {"socket", PIN_SOCKETS},  {"sockets", PIN_SOCKETS},
                 {"ldom", PIN_BANKS},     {"ldoms", PIN_BANKS},     {"rank_ldom", PIN_BANKS}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (is_word(word, kinds[i].word)) {
            pinning->kind = kinds[i].kind;
            return true;
        }
    }
    bool is_verbose = is_word(word, "v") || is_word(word, "verbose");
    pinning->verbose |= is_verbose;
    return is_verbose || is_word(word, "q") || is_word(word, "quiet");
}

static bool read_pinning(Wishes *wishes, const char *value, GError **error)
{
    Pinning *pinning = &wishes->plan.pinning;
    g_auto(TextList) items = {0};
    text_list_add_split(&items, value, ",:=");
    bool is_mask = false;
    bool valid = items.len > 0;
    WIRE_EACH (item, &items) {
        if (is_word(*item, "map_cpu") || is_word(*item, "mask_cpu")) {
            pinning->kind = PIN_MASKS;
            is_mask = is_word(*item, "mask_cpu");
        } else if (!read_pinning_word(pinning, *item)) {
            valid &= pinning->kind == PIN_MASKS && add_masks(pinning, *item, is_mask);
        }
    }
    return (valid && (pinning->kind != PIN_MASKS || pinning->masks.len > 0)) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not none, threads, cores, sockets, ldoms, rank, map_cpu:0,1,... or "
                     "mask_cpu:0x1,0x2,..., with or without verbose",
                     value);
}

/* ---- The rest ---- */

/* What follows the first level is about sockets and cores, which --cpu-bind settles. */
static bool read_distribution(Wishes *wishes, const char *value, GError **error)
{
    static const char *const inner[] = {"*", "block", "cyclic", "fcyclic", "pack", "nopack", NULL};
    g_autofree char *lower = g_ascii_strdown(value, -1);
    g_auto(GStrv) levels = g_strsplit_set(text_or(lower, "?"), ":,", -1);
    bool valid = true;
    for (char **level = levels + 1; *level; level++) {
        valid &= g_strv_contains(inner, *level);
    }
    if (g_str_has_prefix(levels[0], "plane")) {
        const char *size = levels[0][strlen("plane")] == '=' ? levels[0] + strlen("plane=")
                                                             : g_getenv("SLURM_DIST_PLANESIZE");
        valid &= value_parse_count(text_or(size, ""), 1, &wishes->plane, NULL);
    } else {
        wishes->plane = g_str_equal(levels[0], "cyclic");
        valid &= g_str_equal(levels[0], "arbitrary") || g_strv_contains(inner, levels[0]);
    }
    return valid || error_set(error, ROTA_ERROR_INVALID,
                              "\"%s\" is not block, cyclic, plane=SIZE or arbitrary", value);
}

static bool read_mpi(Wishes *wishes, const char *value, GError **error)
{
    Plan *plan = &wishes->plan;
    plan->serves_pmix = g_str_equal(value, "pmix") || g_str_has_prefix(value, "pmix_v");
    plan->serves_pmi = g_str_equal(value, "pmi2");
    return plan->serves_pmix || plan->serves_pmi || g_str_equal(value, "none") ||
           error_set(error, ROTA_ERROR_DENIED,
                     "\"%s\" is not pmix, pmi2 or none; without the option both are served", value);
}

static bool read_kill(Wishes *wishes, const char *value, GError **error)
{
    int64_t number = 1;
    bool valid = !*value || value_parse_integer(value, 0, 1, &number, error);
    wishes->kills_on_failure = number;
    return valid;
}

static bool read_wait(Wishes *wishes, const char *value, GError **error)
{
    return value_parse_count(value, 0, &wishes->wait_s, error);
}

static bool read_relative(Wishes *wishes, const char *value, GError **error)
{
    return value_parse_count(value, 0, &wishes->first_host, error);
}

static const struct {
    const char *name;
    WishReader *read;
} readers[] = {
    {"cpu-bind", read_pinning}, {"distribution", read_distribution}, {"error", read_errors},
    {"input", read_input},      {"kill-on-bad-exit", read_kill},     {"mpi", read_mpi},
    {"output", read_output},    {"relative", read_relative},         {"wait", read_wait},
};

static bool read_task_hosts(Wishes *wishes, const Settings *settings, GError **error)
{
    const char *method = text_or(settings_value(settings, "distribution"), "");
    const char *named = settings_value(settings, "nodelist");
    const char *file = text_or(settings_value(settings, "nodefile"), g_getenv("SLURM_HOSTFILE"));
    if (g_ascii_strncasecmp(method, "arbitrary", strlen("arbitrary")) != 0) {
        return true;
    }
    if (!named && !file) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "--distribution=arbitrary needs a node for each task, in --nodelist or "
                         "in the file that SLURM_HOSTFILE names");
    }
    g_autofree char *text =
        named && !strchr(named, '/') ? g_strdup(named) : script_read(named ? named : file, error);
    return text && hostlist_expand(text, &wishes->task_hosts, error);
}

static const char *hook_of(const Settings *settings, const char *name)
{
    const char *program = settings_value(settings, name);
    return program && !is_word(program, "none") ? program : NULL;
}

static void start_plan(Plan *plan, const Settings *settings)
{
    /* What is typed at a shell is no task of the step, and must not wait for the others. */
    bool has_terminal = settings_find(settings, "pty");
    uint32_t task = has_terminal ? 0 : EVERY_TASK;
    *plan = (Plan){TASKS_FORMAT,
                   .routes = {{NULL, task}, {NULL, task}, {NULL, task}},
                   .label = settings_find(settings, "label") && !has_terminal,
                   .unbuffered = settings_find(settings, "unbuffered") != NULL,
                   .terminal = has_terminal ? g_new0(WindowSize, 1) : NULL,
                   .serves_pmix = !has_terminal,
                   .serves_pmi = !has_terminal,
                   .task_prolog = g_strdup(hook_of(settings, "task-prolog")),
                   .task_epilog = g_strdup(hook_of(settings, "task-epilog"))};
}

bool wishes_read(Wishes *wishes, const Settings *settings, char **command, GError **error)
{
    Plan *plan = &wishes->plan;
    start_plan(plan, settings);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        const Setting *setting = settings_find(settings, readers[i].name);
        g_autoptr(GError) cause = NULL;
        if (setting && !readers[i].read(wishes, setting->value, &cause)) {
            return error_set_about(error, cause->code, readers[i].name, "%s%s--%s: %s",
                                   text_or(setting->origin, ""), setting->origin ? ": " : "",
                                   readers[i].name, cause->message);
        }
    }
    const char *errors = settings_value(settings, "error");
    const char *output = settings_value(settings, "output");
    if (plan->terminal && (errors || output || settings_find(settings, "input"))) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "with --pty the streams are the terminal; leave out -i, -o and -e");
    }
    wishes->joins_errors =
        output && (errors ? g_str_equal(errors, output) : wishes->files[STDOUT_FILENO] != NULL);
    if (!errors) {
        wire_copy(WIRE(Route), &plan->routes[STDOUT_FILENO], &plan->routes[STDERR_FILENO]);
    }
    return read_task_hosts(wishes, settings, error) &&
           programs_read(plan, command, settings_find(settings, "multi-prog"), error);
}

void wishes_clear(Wishes *wishes)
{
    wire_clear(WIRE(Plan), &wishes->plan);
    wire_clear(WIRE(TextList), &wishes->task_hosts);
    for (size_t i = 0; i < G_N_ELEMENTS(wishes->files); i++) {
        g_free(wishes->files[i]);
    }
}

void wishes_shape(const Wishes *wishes, const Settings *settings, Needs *needs)
{
    const Setting *given = settings_find(settings, "ntasks");
    uint32_t tasks =
        wishes->task_hosts.len ? wishes->task_hosts.len : wishes->plan.task_programs.len;
    if (tasks > 0 && (!given || given->origin) && !settings_find(settings, "ntasks-per-node")) {
        wire_clear(WIRE(RangeList), &needs->task_counts);
        ranges_add(&needs->task_counts, tasks, tasks, 1);
    }
    WIRE_EACH (host, &wishes->task_hosts) {
        if (!text_list_contains(&needs->required_hosts, *host)) {
            text_list_add(&needs->required_hosts, *host);
        }
        needs->min_hosts = needs->max_hosts = needs->required_hosts.len;
    }
}
