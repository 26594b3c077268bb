/* scrontab - keeps a user's recurring jobs. */
#include "clients/dialect/crontab.h"
#include "clients/dialect/script.h"
#include "clients/dialect/slurm/refusal.h"
#include "clients/editor.h"
#include "clients/report/command.h"
#include "common/text.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    bool edits;
    bool lists;
    bool removes;
    const char *user;
    Client *client;
} Scrontab;

#define AT(field) offsetof(Scrontab, field)
static const Switch switches[] = {
    {"edit", 'e', NULL, take_flag, AT(edits), "change the crontab in $EDITOR (the default)"},
    {"list", 'l', NULL, take_flag, AT(lists), "print it"},
    {"remove", 'r', NULL, take_flag, AT(removes), "remove it; jobs that have started go on"},
    {"user", 'u', "USER", take_text, AT(user), "list or remove another user's; for admins"},
};

static const Command command = {"scrontab", DIALECT_SLURM, switches, G_N_ELEMENTS(switches),
                                "[FILE|-]"};

static const char example[] =
    "# Each entry is MINUTE HOUR DAY MONTH WEEKDAY COMMAND, after any directives for it.\n"
    "# They start with #SCRON and take sbatch's options, or with #$ and take qsub's.\n"
    "# \"man scrontab\" has the rest.\n"
    "#\n"
    "# #SCRON --time=10 --output=backup.out\n"
    "# 30 2 * * mon-fri $HOME/bin/backup\n";

static bool install(Client *client, const char *path, GError **error)
{
    g_autofree char *text = script_read(path, error);
    g_auto(Bearer) bearer = {0};
    if (!text || !client_call(client, PROC_WHO_AM_I, NULL, &bearer, error)) {
        return false;
    }
    const CrontabSource source = {text_or(path, "standard input"), text,
                                  text_or(bearer.home, g_get_home_dir())};
    g_auto(Timetable) timetable = {0};
    g_auto(TextList) own = {0};
    g_auto(TextList) warnings = {0};
    if (!crontab_read(&source, &timetable, &own, error)) {
        return false;
    }
    g_autoptr(GError) cause = NULL;
    if (!client_call(client, PROC_SET_TIMETABLE, &timetable, &warnings, &cause) &&
        slurm_lacks_usual_qos(cause)) {
        WIRE_EACH (entry, &timetable.entries) {
            if (g_strcmp0(entry->spec.needs.class_name, error_subject(cause)) == 0) {
                text_set(&entry->spec.needs.class_name, "");
            }
        }
        g_clear_error(&cause);
        client_call(client, PROC_SET_TIMETABLE, &timetable, &warnings, &cause);
    }
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    console_warn("scrontab: warning: ", &own);
    console_warn("scrontab: warning: ", &warnings);
    return true;
}

/* Gives "" if there is none. */
static char *fetch(const Scrontab *scrontab, GError **error)
{
    g_auto(Timetable) timetable = {0};
    if (!client_call(scrontab->client, PROC_GET_TIMETABLE, &scrontab->user, &timetable, error)) {
        return NULL;
    }
    WIRE_EACH (entry, &timetable.entries) {
        if (text_is_set(entry->stopped)) {
            command_warn("scrontab: line %u is disabled, as %s", entry->line, entry->stopped);
        }
    }
    return crontab_show(&timetable);
}

static bool list(const Scrontab *scrontab, GError **error)
{
    g_autofree char *text = fetch(scrontab, error);
    /* Another user's text must not steer an admin's terminal. */
    for (char *rest = text; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        g_autofree char *shown = scrontab->user ? text_printable(line) : g_strdup(line);
        puts(shown);
        if (!rest || !*rest) {
            return true;
        }
    }
    return text && complain(error, "no crontab for %s", text_or(scrontab->user, g_get_user_name()));
}

static bool wants_to_retry(const GError *error)
{
    command_warn("scrontab: error: %s", error->message);
    fputs("Edit it again? (y/n) ", stderr);
    char answer[16] = "";
    return fgets(answer, sizeof answer, stdin) && g_ascii_tolower(*answer) == 'y';
}

static bool edit(const Scrontab *scrontab, GError **error)
{
    g_autofree char *before = fetch(scrontab, error);
    g_autofree char *path =
        before ? editor_write_draft("scrontab-XXXXXX", text_or(before, example), error) : NULL;
    while (path && editor_open(path, error)) {
        g_autofree char *after = script_read(path, NULL);
        g_autoptr(GError) cause = NULL;
        const bool is_unchanged = g_strcmp0(after, text_or(before, example)) == 0;
        if (is_unchanged || install(scrontab->client, path, &cause)) {
            fputs(is_unchanged ? "scrontab: no changes made\n" : "", stderr);
            unlink(path);
            return true;
        }
        if (!isatty(STDIN_FILENO) || !wants_to_retry(cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            break;
        }
    }
    if (path) {
        command_warn("scrontab: nothing is changed, and your edits are in %s", path);
    }
    return false;
}

/* An editor would take a piped table for its commands. An empty pipe is a script's idle input. */
static bool is_table_piped(void)
{
    int waiting = 0;
    return !isatty(STDIN_FILENO) && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1) > 0 &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

static bool run(const Scrontab *scrontab, const TextList *operands, GError **error)
{
    if (scrontab->edits + scrontab->lists + scrontab->removes + operands->len > 1) {
        return error_set(error, ROTA_ERROR_INVALID, "give only one of -e, -l, -r and a file");
    }
    if (scrontab->lists) {
        return list(scrontab, error);
    }
    if (scrontab->removes) {
        uint32_t had_one = 0;
        return client_call(scrontab->client, PROC_REMOVE_TIMETABLE, &scrontab->user, &had_one,
                           error) &&
               (had_one ||
                complain(error, "no crontab for %s", text_or(scrontab->user, g_get_user_name())));
    }
    if (scrontab->user && !g_str_equal(scrontab->user, g_get_user_name())) {
        return error_set(error, ROTA_ERROR_DENIED,
                         "-u only lists or removes, as a job runs as whoever submits it; use "
                         "sudo -u %s scrontab",
                         scrontab->user);
    }
    const char *path = operands->len                          ? operands->val[0]
                       : !scrontab->edits && is_table_piped() ? "-"
                                                              : NULL;
    return path ? install(scrontab->client, g_str_equal(path, "-") ? NULL : path, error)
                : edit(scrontab, error);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    g_auto(TextList) operands = {0};
    Scrontab scrontab = {.client = client};
    const bool succeeded = command_parse(&command, argv, &scrontab, &operands, &error) &&
                           run(&scrontab, &operands, &error);
    return command_finish(&command, succeeded, error);
}
