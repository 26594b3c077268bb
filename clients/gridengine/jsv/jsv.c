#include "clients/gridengine/jsv/jsv.h"

#include "clients/console.h"
#include "clients/dialect/values.h"
#include "clients/gridengine/jsv/child.h"
#include "clients/gridengine/jsv/parameters.h"
#include "common/config_object.h"
#include "common/job_spec.h"
#include "common/text.h"

#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_PATIENCE_S = 10, QUIT_PATIENCE_MS = 1000, MAX_ANSWER = 8 << 20 };

struct Jsv {
    char *path;
    void (*log)(const char *text);
    Child *child;
    struct timespec changed; /* its file, when the child was started */
};

/* One job's turn. */
typedef struct {
    Jsv *jsv;
    int64_t deadline_us;
    size_t heard;
    bool wants_environment;
    GHashTable *parameters; /* that the JSV has set */
    GHashTable *variables;  /* likewise; NULL for one that it has deleted */
} Hearing;

static void hearing_clear(Hearing *hearing)
{
    g_hash_table_unref(hearing->parameters);
    g_hash_table_unref(hearing->variables);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hearing, hearing_clear)

Jsv *jsv_new(const char *url, void (*log)(const char *text))
{
    const char *path = url + (g_str_has_prefix(url, "script:") ? strlen("script:") : 0);
    return g_memdup2(&(Jsv){g_strdup(path), log}, sizeof(Jsv));
}

static void stop(Jsv *jsv, int patience_ms)
{
    if (jsv->child) {
        child_say(jsv->child, "QUIT");
        child_end(g_steal_pointer(&jsv->child), patience_ms);
    }
}

void jsv_free(Jsv *jsv)
{
    if (jsv) {
        stop(jsv, QUIT_PATIENCE_MS);
        g_free(jsv->path);
        g_free(jsv);
    }
}

/* ---- What the JSV says ---- */

/* Cuts the first word off the text. */
static char *next_word(char **text)
{
    char *word = *text;
    *text += strcspn(word, " ");
    if (**text) {
        *(*text)++ = '\0';
        *text += strspn(*text, " ");
    }
    return word;
}

/* Returns false if the line is none that may come before the awaited one. */
static bool take_line(Hearing *hearing, const char *command, char *rest)
{
    const char *second = next_word(&rest);
    if (g_str_equal(command, "LOG")) {
        hearing->jsv->log(rest);
    } else if (g_str_equal(command, "SEND") && g_str_equal(second, "ENV")) {
        hearing->wants_environment = true;
    } else if (g_str_equal(command, "PARAM") && *second) {
        g_hash_table_insert(hearing->parameters, g_strdup(second), g_strdup(rest));
    } else if (g_str_equal(command, "ENV") && *rest &&
               g_strv_contains((const char *const[]){"ADD", "MOD", "DEL", NULL}, second)) {
        char *name = g_strdup(next_word(&rest));
        g_hash_table_insert(hearing->variables, name, second[0] == 'D' ? NULL : g_strdup(rest));
    } else {
        return *command == '\0';
    }
    return true;
}

/* Returns the rest of the line that starts with the word. The caller frees it. */
static char *await(Hearing *hearing, const char *word, GError **error)
{
    const char *path = hearing->jsv->path;
    while (hearing->heard <= MAX_ANSWER) {
        g_autofree char *line = child_listen(hearing->jsv->child, hearing->deadline_us, error);
        if (!line) {
            g_prefix_error(error, "got no response from JSV script \"%s\": ", path);
            return NULL;
        }
        hearing->heard += strlen(line) + 1;
        g_autofree char *words = g_strdup(line);
        char *rest = words;
        const char *command = next_word(&rest);
        if (g_str_equal(command, word)) {
            return g_strdup(rest);
        }
        if (!take_line(hearing, command, rest)) {
            error_fill(error, ROTA_ERROR_INVALID, NULL,
                       "JSV script \"%s\" said \"%.200s\" where %s was due", path, line, word);
            return NULL;
        }
    }
    error_fill(error, ROTA_ERROR_LIMIT, NULL, "JSV script \"%s\" says more than the limit of 8 MiB",
               path);
    return NULL;
}

static bool await_result(Hearing *hearing, GError **error)
{
    g_autofree char *result = await(hearing, "RESULT", error);
    if (!result) {
        return false;
    }
    char *rest = result;
    const char *state = next_word(&rest);
    state = g_str_equal(state, "STATE") ? next_word(&rest) : state;
    if (g_str_equal(state, "REJECT") || g_str_equal(state, "REJECT_WAIT")) {
        return error_set(error, ROTA_ERROR_REJECTED, "%.4096s", text_or(rest, "JSV rejected job"));
    }
    /* As in Grid Engine, what was set counts after ACCEPT too. */
    return g_str_equal(state, "ACCEPT") || g_str_equal(state, "CORRECT") ||
           error_set(error, ROTA_ERROR_INVALID,
                     "JSV script \"%s\" gave the unknown result \"%.64s\"", hearing->jsv->path,
                     state);
}

/* ---- What it is told ---- */

static bool greet(Hearing *hearing, GError **error)
{
    child_say(hearing->jsv->child, "START");
    g_autofree char *rest = await(hearing, "STARTED", error);
    return rest != NULL;
}

static bool begin(Hearing *hearing, GError **error)
{
    Jsv *jsv = hearing->jsv;
    struct stat file;
    if (stat(jsv->path, &file) != 0 || !S_ISREG(file.st_mode) || access(jsv->path, X_OK) != 0) {
        return error_set(error, ROTA_ERROR_SYSTEM,
                         "JSV \"%s\" is either not a file or not executable", jsv->path);
    }
    /* One that was kept may have ended since the last job. */
    if (jsv->child && memcmp(&file.st_ctim, &jsv->changed, sizeof jsv->changed) == 0 &&
        greet(hearing, NULL)) {
        return true;
    }
    stop(jsv, QUIT_PATIENCE_MS);
    jsv->changed = file.st_ctim;
    jsv->child = child_start(jsv->path, error);
    return jsv->child && greet(hearing, error);
}

static const char *checking_letter(const Submission *submission)
{
    return !submission ? NULL : submission->dry_run ? "v" : submission->strict ? "e" : NULL;
}

static void describe(const JsvCase *job, AttributeList *parameters)
{
    g_autofree char *id = job->client ? NULL : g_strdup_printf("%u", job->job);
    attributes_set(parameters, "VERSION", "1.0");
    attributes_set(parameters, "CONTEXT", job->client ? "client" : "server");
    attributes_set(parameters, "CLIENT", text_or(job->client, "qmaster"));
    attributes_set(parameters, "USER", job->owner->user);
    attributes_set(parameters, "GROUP", job->owner->group);
    attributes_set(parameters, "JOB_ID", id);
    attributes_set(parameters, "w", checking_letter(job->submission));
    g_autofree char *address = g_strconcat(job->owner->user, "@", job->submit_host, NULL);
    jsv_parameters_describe(job->spec, address, parameters);
}

#define EACH_ENTRY(entry, environment)                                                             \
    for (const char *entry = (environment)->val;                                                   \
         (entry) && (entry) < (environment)->val + (environment)->len;                             \
         (entry) += strlen(entry) + 1)

/* The usual include file for shells hands a variable's name to eval, so only plain ones are sent.
 */
static void send_environment(Child *child, const Environment *environment)
{
    EACH_ENTRY(entry, environment)
    {
        int length = (int)strspn(entry, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
        if (length > 0 && entry[length] == '=' && !g_str_has_prefix(entry, "SGE_O_")) {
            child_say(child, "ENV ADD %.*s %s", length, entry, entry + length + 1);
        }
    }
}

/* ---- What comes of it ---- */

static void correct_environment(GHashTable *variables, Environment *environment)
{
    GString *block = g_string_new(NULL);
    EACH_ENTRY(entry, environment)
    {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (!g_hash_table_contains(variables, name)) {
            g_string_append_len(block, entry, (gssize)strlen(entry) + 1);
        }
    }
    GHashTableIter each;
    void *name = NULL;
    void *value = NULL;
    for (g_hash_table_iter_init(&each, variables); g_hash_table_iter_next(&each, &name, &value);) {
        if (value) {
            g_string_append_printf(block, "%s=%s", (char *)name, (char *)value);
            g_string_append_c(block, '\0');
        }
    }
    g_free(environment->val);
    environment->len = block->len;
    environment->val = g_string_free(block, FALSE);
}

static bool correct(const Hearing *hearing, const JsvCase *job, const AttributeList *parameters,
                    GError **error)
{
    const char *checking = g_hash_table_lookup(hearing->parameters, "w");
    if (checking && job->submission) {
        job->submission->dry_run |= strpbrk(checking, "vp") != NULL;
        job->submission->strict = job->submission->dry_run || g_str_equal(checking, "e");
        g_hash_table_remove(hearing->parameters, "w");
    }
    correct_environment(hearing->variables, job->environment);
    if (!jsv_parameters_apply(parameters, hearing->parameters, job->spec, job->notes, error) ||
        !job_payload_check(&(Payload){.environment = *job->environment}, error)) {
        g_prefix_error(error,
                       "JSV script \"%s\" made a change that is not valid: ", hearing->jsv->path);
        return false;
    }
    return true;
}

static bool hear(Hearing *hearing, const JsvCase *job, const AttributeList *parameters,
                 GError **error)
{
    if (!begin(hearing, error)) {
        return false;
    }
    Child *child = hearing->jsv->child;
    WIRE_EACH (parameter, parameters) {
        child_say(child, "PARAM %s %s", parameter->name, parameter->value);
    }
    if (hearing->wants_environment) {
        send_environment(child, job->environment);
    }
    child_say(child, "BEGIN");
    return await_result(hearing, error);
}

bool jsv_verify(Jsv *jsv, const JsvCase *job, uint32_t patience_s, GError **error)
{
    g_auto(Hearing) hearing = {
        .jsv = jsv,
        .deadline_us = g_get_monotonic_time() + patience_s * G_TIME_SPAN_SECOND,
        .parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_auto(AttributeList) parameters = {0};
    describe(job, &parameters);
    GError *cause = NULL;
    if (hear(&hearing, job, &parameters, &cause)) {
        return correct(&hearing, job, &parameters, error);
    }
    if (cause->code != ROTA_ERROR_REJECTED) {
        stop(jsv, 0);
    }
    g_propagate_error(error, cause);
    return false;
}

/* ---- In a submitting command ---- */

enum { GROUP_ENTRY_BYTES = 4 << 20 };

static void print_log(const char *text)
{
    console_say(stdout, "%s", text);
}

static bool verify_as_client(const char *url, Submission *submission, JsvCaller caller,
                             TextList *notes, GError **error)
{
    uint32_t patience_s = DEFAULT_PATIENCE_S;
    const char *timeout = g_getenv("SGE_JSV_TIMEOUT");
    if (text_is_set(timeout) && !value_parse_count(timeout, 1, &patience_s, error)) {
        g_prefix_error(error, "SGE_JSV_TIMEOUT: ");
        return false;
    }
    g_autofree char *buffer = g_malloc(GROUP_ENTRY_BYTES);
    struct group entry;
    struct group *group = NULL;
    getgrgid_r(getgid(), &entry, buffer, GROUP_ENTRY_BYTES, &group);
    g_autofree char *group_name =
        group ? g_strdup(group->gr_name) : g_strdup_printf("%u", getgid());
    const JsvCase job = {
        .client = caller.name,
        .owner = &(Owner){getuid(), getgid(), (char *)g_get_user_name(), group_name},
        .submit_host = submission->submit_host,
        .spec = &submission->spec,
        .environment = &submission->payload.environment,
        .submission = submission,
        .notes = notes,
    };
    g_autoptr(Jsv) jsv = jsv_new(url, caller.log);
    return jsv_verify(jsv, &job, patience_s, error);
}

bool jsv_verify_submission(const Settings *settings, Submission *submission, TextList *notes,
                           GError **error)
{
    const JsvCaller command = {program_invocation_short_name, print_log};
    return jsv_verify_for(command, settings, submission, notes, error);
}

bool jsv_verify_for(JsvCaller caller, const Settings *settings, Submission *submission,
                    TextList *notes, GError **error)
{
    for (guint i = settings->len; i-- > 0;) {
        const Setting *setting = &settings->val[i];
        if (g_str_equal(setting->option->name, "jsv") &&
            !verify_as_client(setting->value, submission, caller, notes, error)) {
            return false;
        }
    }
    return true;
}
