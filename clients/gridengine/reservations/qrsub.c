/* qrsub - make an advance reservation, in Grid Engine's dialect. */
#include "clients/console.h"
#include "clients/dialect/draft.h"
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/gridengine/values.h"
#include "clients/gridengine/submit/defaults.h"
#include "clients/gridengine/submit/refusal.h"
#include "common/job_spec.h"
#include "common/rpc/client.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>

WIRE_DEFINE_AUTO(Reservation)
WIRE_DEFINE_AUTO(Reserving)

static bool read_window(const Settings *settings, ReservationSpec *spec, GError **error)
{
    const char *end = settings_value(settings, "e");
    const char *duration = settings_value(settings, "d");
    if (duration &&
        (!units_parse_time(duration, &spec->duration_s, NULL) || spec->duration_s <= 0)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "Wrong time format \"%s\" specified to -d option; write seconds or H:M:S",
                         duration);
    }
    return end ? gridengine_parse_moment(end, &spec->end_ms, error)
               : duration || error_set(error, ROTA_ERROR_INVALID,
                                       "give the end with -e, or the duration with -d");
}

/* The options that a job has too are read as a job's. */
static bool read_request(Draft *draft, Reserving *request, GError **error)
{
    ReservationSpec *spec = &request->spec;
    if (!draft_apply(draft, error) || !job_spec_check(&draft->spec, error) ||
        !read_window(&draft->settings, spec, error)) {
        return false;
    }
    WIRE_EACH (setting, &draft->settings) {
        if (g_str_equal(setting->option->name, "u")) {
            text_list_add_split(&spec->users, setting->value, ", ");
        }
    }
    spec->name = g_strdup(draft->spec.name);
    spec->account = g_strdup(draft->spec.account);
    spec->start_ms = draft->spec.begin_ms;
    wire_copy(WIRE(Needs), &draft->spec.needs, &spec->needs);
    request->dry_run = draft->dry_run;
    client_make_token(request->token);
    return true;
}

static int reserve(const Reserving *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    g_auto(Reservation) granted = {0};
    if (client_call(client, PROC_RESERVE, request, &granted, &error)) {
        if (request->dry_run) {
            puts("verification: found suitable queue(s)");
        } else {
            printf("Your advance reservation %u has been granted\n", granted.id);
        }
        return EXIT_SUCCESS;
    }
    if (error->code == ROTA_ERROR_IMPOSSIBLE) {
        printf("%s: no suitable queues\n",
               request->dry_run ? "verification" : "advance_reservation");
        console_say(stderr, "qrsub: %s", error->message);
    } else if (error->code == ROTA_ERROR_DENIED) {
        console_say(stdout, "denied: \"%s\" must be manager or in userset \"arusers\"",
                    g_get_user_name());
    } else {
        g_autofree char *reason = gridengine_refusal(error);
        console_say(error->code == ROTA_ERROR_UNREACHABLE ? stderr : stdout, "%s", reason);
    }
    return EXIT_FAILURE;
}

static int run(char **words)
{
    const OptionPlace place = {&gridengine_options, ON_RESERVATION};
    g_autoptr(GError) error = NULL;
    g_auto(Draft) draft = {0};
    g_auto(Reserving) request = {0};
    bool read = defaults_read_with_line(&place, "sge_ar_request", words, &draft.settings, &error);
    if (read && settings_find(&draft.settings, "help")) {
        return console_help("qrsub [options]", &gridengine_options, ON_RESERVATION);
    }
    if (!read || !read_request(&draft, &request, &error)) {
        console_say(stderr, "qrsub: %s", error->message);
        return EXIT_FAILURE;
    }
    return reserve(&request);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
