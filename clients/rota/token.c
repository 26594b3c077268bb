/* rota token - issues, lists and revokes the bearer tokens of `rota web`. */

#include "clients/console.h"
#include "clients/pass_text.h"
#include "clients/report/print.h"
#include "clients/rota/commands.h"
#include "common/units.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *lifetime;
    char *note;
    char *user;
    gboolean all;
} Options;

static void options_clear(Options *options)
{
    g_free(options->lifetime);
    g_free(options->note);
    g_free(options->user);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse_lifetime(const char *text, int64_t *seconds)
{
    static const char units[] = "smhd";
    static const int factors[] = {1, 60, 3600, 24 * 3600};
    const size_t length = strlen(text);
    const char *unit = length > 1 ? strchr(units, text[length - 1]) : NULL;
    g_autofree char *number = g_strndup(text, length - (unit != NULL));
    const bool parsed = unit ? g_ascii_string_to_signed(number, 10, 1, INT32_MAX, seconds, NULL)
                             : units_parse_time(number, seconds, NULL);
    *seconds *= unit ? factors[unit - units] : 1;
    return parsed && *seconds > 0;
}

static int issue(Client *client, const Options *options)
{
    int64_t lifetime_s = 0;
    if (options->lifetime && !parse_lifetime(options->lifetime, &lifetime_s)) {
        return command_misused("--lifetime takes a time like 90m, 12h, 30d or 12:00:00");
    }
    g_autoptr(GError) error = NULL;
    g_auto(Pass) pass = {0};
    g_autofree char *text = pass_issue(client, lifetime_s, options->note, &pass, &error);
    if (!text) {
        return command_fail(error);
    }
    puts(text);
    return EXIT_SUCCESS;
}

static int list(Client *client, const Options *options)
{
    g_autoptr(GError) error = NULL;
    g_auto(PassList) passes = {0};
    if (!client_call(client, PROC_GET_PASSES, &(PassChoice){0, options->user}, &passes, &error)) {
        return command_fail(error);
    }
    printf("%-8s %-12s %-20s %-20s %s\n", "ID", "USER", "ISSUED", "EXPIRES", "NOTE");
    WIRE_EACH (pass, &passes) {
        console_say(stdout, "%-8u %-12s %-20s %-20s %s", pass->id, pass->owner.user,
                    brief_time(TIME_ISO, pass->issued_ms).text,
                    brief_time(TIME_ISO, pass->expires_ms).text, pass->note);
    }
    return EXIT_SUCCESS;
}

static bool revoke_chosen(Client *client, const PassChoice *choice, GError **error)
{
    g_auto(PassList) passes = {0};
    const bool revoked = client_call(client, PROC_REVOKE_PASSES, choice, &passes, error);
    WIRE_EACH (pass, &passes) {
        console_say(stdout, "revoked token %u of %s", pass->id, pass->owner.user);
    }
    return revoked;
}

/* Whoever has found a token may revoke it, if it is their own or they are a manager. */
static bool find_id(const char *word, uint32_t *id, GError **error)
{
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(word, 10, 1, UINT32_MAX, &number, NULL)) {
        *id = number;
        return true;
    }
    uint8_t secret[SECRET_SIZE];
    if (!pass_parse(word, secret, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "name a token, or its id as \"rota token list\" shows it");
    }
    g_autoptr(Client) client = client_new();
    g_auto(Bearer) bearer = {0};
    client_set_pass(client, secret);
    const bool known = client_call(client, PROC_WHO_AM_I, NULL, &bearer, error);
    *id = bearer.pass ? bearer.pass->id : UINT32_MAX;
    return known;
}

static int revoke_each(Client *client, const Options *options, char **words)
{
    g_autoptr(GError) error = NULL;
    bool revoked = !options->all || revoke_chosen(client, &(PassChoice){0, options->user}, &error);
    for (PassChoice choice = {0}; revoked && *words; words++) {
        revoked = find_id(*words, &choice.id, &error) && revoke_chosen(client, &choice, &error);
    }
    return revoked ? EXIT_SUCCESS : command_fail(error);
}

int rota_token_main(int argc, char **argv)
{
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        {"lifetime", 0, 0, G_OPTION_ARG_FILENAME, &options.lifetime,
         "how long a new one lasts, like 90m or 30d (default: 24h)", "TIME"},
        {"note", 0, 0, G_OPTION_ARG_FILENAME, &options.note, "what a new one is for", "TEXT"},
        {"user", 0, 0, G_OPTION_ARG_FILENAME, &options.user,
         "list or revoke those of another user, or with * of all; for managers", "NAME"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.all, "revoke all of the user's", NULL},
        {0},
    };
    if (!command_parse(&argc, &argv, "[list | revoke ID|TOKEN...]", entries)) {
        return EXIT_USAGE;
    }
    g_autoptr(Client) client = client_new();
    const bool is_for_new = options.lifetime || options.note;
    if (argc == 1) {
        return options.user || options.all
                   ? command_misused("a new token is your own; --user and --all are for revoke")
                   : issue(client, &options);
    }
    if (g_str_equal(argv[1], "list") && argc == 2 && !is_for_new && !options.all) {
        return list(client, &options);
    }
    if (g_str_equal(argv[1], "revoke") && !is_for_new &&
        (options.all ? argc == 2 : argc > 2 && !options.user)) {
        return revoke_each(client, &options, argv + 2);
    }
    return command_misused("say list [--user NAME], revoke ID..., or revoke --all [--user NAME]");
}
