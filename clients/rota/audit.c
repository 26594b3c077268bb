/* rota audit - prints who changed what. */

#include "clients/rota/commands.h"
#include "common/rpc/client.h"
#include "common/text.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

WIRE_DEFINE_AUTO(AuditPage)
WIRE_DEFINE_AUTO(AuditQuery)

static bool parse_time(const char *option, const char *text, int64_t *time_ms)
{
    if (!text) {
        return true;
    }
    const size_t length = strlen(text);
    g_autofree char *whole = g_strconcat(text,
                                         length == strlen("2031-01-31")         ? "T00:00:00"
                                         : length == strlen("2031-01-31T09:30") ? ":00"
                                                                                : "",
                                         NULL);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, zone);
    if (!time) {
        command_misused("%s takes a time like 2031-01-31 or 2031-01-31T09:30, not \"%s\"", option,
                        text);
        return false;
    }
    *time_ms = MAX(g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000, 1);
    return true;
}

static char *format_time(int64_t time_ms, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(time_ms / 1000);
    return time ? g_date_time_format(time, format) : g_strdup("?");
}

static void print_line(const AuditEntry *entry)
{
    g_autofree char *time = format_time(entry->time_ms, "%FT%T");
    g_autofree char *pass = entry->pass ? g_strdup_printf("/token%u", entry->pass) : g_strdup("");
    g_autofree char *line = g_strdup_printf(
        "%s %s@%s%s %s%s %s%s%s", time, entry->user, text_or(entry->address, "local"), pass,
        entry->refused ? "REFUSED " : "", entry->action, entry->object,
        text_is_set(entry->detail) ? ": " : "", entry->detail);
    g_autofree char *shown = text_printable(line);
    puts(shown);
}

static json_t *json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static void print_json(const AuditEntry *entry)
{
    g_autofree char *time = format_time(entry->time_ms, "%FT%T%:z");
    json_auto_t *object = json_pack(
        "{ss sI so sI so sb so so so}", "time", time, "time_ms", (json_int_t)entry->time_ms, "user",
        json_text(entry->user), "uid", (json_int_t)entry->uid, "address", json_text(entry->address),
        "refused", entry->refused, "action", json_text(entry->action), "object",
        json_text(entry->object), "detail", json_text(entry->detail));
    if (entry->pass != 0) {
        json_object_set_new(object, "token", json_integer(entry->pass));
    }
    json_dumpf(object, stdout, JSON_ENSURE_ASCII);
    putchar('\n');
}

static bool print_all(AuditQuery *query, void (*print)(const AuditEntry *entry), GError **error)
{
    g_autoptr(Client) client = client_new();
    do {
        g_auto(AuditPage) page = {0};
        if (!client_call(client, PROC_GET_AUDIT, query, &page, error)) {
            return false;
        }
        WIRE_EACH (entry, &page.entries) {
            print(entry);
        }
        query->cursor = page.cursor;
    } while (query->cursor != 0 && !ferror(stdout));
    return true;
}

int rota_audit_main(int argc, char **argv)
{
    g_auto(GStrv) users = NULL;
    g_autofree char *since = NULL;
    g_autofree char *until = NULL;
    gboolean json = false;
    const GOptionEntry entries[] = {
        {"user", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &users, "only what these did; * and ? match",
         "NAME,..."},
        {"since", 0, 0, G_OPTION_ARG_FILENAME, &since, "only from this time on",
         "DATE[THH:MM[:SS]]"},
        {"until", 0, 0, G_OPTION_ARG_FILENAME, &until, "only before this time",
         "DATE[THH:MM[:SS]]"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "print one JSON object on each line", NULL},
        {0},
    };
    g_auto(AuditQuery) query = {0};
    if (!command_parse(&argc, &argv, NULL, entries) ||
        !parse_time("--since", since, &query.since_ms) ||
        !parse_time("--until", until, &query.until_ms)) {
        return EXIT_USAGE;
    }
    for (char **list = users; list && *list; list++) {
        text_list_add_split(&query.users, *list, ",");
    }
    if (users && query.users.len == 0) {
        return command_misused("--user names no one");
    }
    g_autoptr(GError) error = NULL;
    return print_all(&query, json ? print_json : print_line, &error) ? EXIT_SUCCESS
                                                                     : command_fail(error);
}
