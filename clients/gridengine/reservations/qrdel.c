/* qrdel - delete advance reservations, in Grid Engine's dialect. */
#include "clients/report/command.h"
#include "clients/report/job_row.h"
#include "common/pattern.h"
#include "common/text.h"

WIRE_DEFINE_AUTO(ReservationList)

typedef struct {
    TextList users;
    bool force;
} Choices;

static const Switch switches[] = {
    {"f", 0, NULL, take_flag, offsetof(Choices, force), "delete at once, which is always so"},
    {"u", 0, "USER,...", take_list, offsetof(Choices, users),
     "whose reservations a name means; with none, all of theirs"},
};
static const Command command = {"qrdel", DIALECT_GRIDENGINE, switches, G_N_ELEMENTS(switches),
                                "ID|NAME..."};

static bool delete_one(Client *client, uint32_t id)
{
    g_autoptr(GError) error = NULL;
    if (client_call(client, PROC_DELETE_RESERVATION, &id, NULL, &error)) {
        console_say(stdout, "%s has deleted advance_reservation %u", g_get_user_name(), id);
        return true;
    }
    console_say(stdout, "denied: %s", error->message);
    return false;
}

/* `name` is an id, a pattern, or NULL for all of the users'. */
static bool delete_named(Client *client, const ReservationList *all, const char *name,
                         const TextList *users)
{
    uint32_t id = 0;
    bool by_id = name && job_id_parse(name, &id);
    bool found = false;
    bool deleted = true;
    WIRE_EACH (reservation, all) {
        if (by_id ? reservation->id == id
                  : pattern_match_list(users, reservation->owner.user) &&
                        (!name || pattern_match(name, reservation->spec.name))) {
            found = true;
            deleted &= delete_one(client, reservation->id);
        }
    }
    if (!found && name) {
        console_say(stdout, "denied: advance_reservation \"%s\" does not exist", name);
    } else if (!found) {
        g_autofree char *names = text_list_join(users, ",");
        console_say(stdout,
                    "There is no advance_reservation registered for the following users: %s",
                    names);
    }
    return found && deleted;
}

static bool delete_all(const TextList *words, TextList *users, GError **error)
{
    g_auto(TextList) names = {0};
    WIRE_EACH (word, words) {
        text_list_add_split(&names, *word, ",");
    }
    if (names.len == 0 && (words->len > 0 || users->len == 0)) {
        return complain(error, "qrdel: no reservation is named; give ids, names or -u USER");
    }
    if (users->len == 0) {
        text_list_add(users, g_get_user_name());
    }
    g_autoptr(Client) client = client_new();
    g_auto(ReservationList) all = {0};
    if (!client_call(client, PROC_GET_RESERVATIONS, NULL, &all, error)) {
        return false;
    }
    bool deleted = names.len > 0 || delete_named(client, &all, NULL, users);
    WIRE_EACH (name, &names) {
        deleted &= delete_named(client, &all, *name, users);
    }
    return deleted;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) words = {0};
    Choices choices = {0};
    bool done = command_parse(&command, argv, &choices, &words, &error) &&
                delete_all(&words, &choices.users, &error);
    wire_clear(WIRE(TextList), &choices.users);
    return command_finish(&command, done, error);
}
