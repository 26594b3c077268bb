#include "clients/slurm/status/reservation_facts.h"

#include "common/job_spec.h"
#include "common/text.h"

int64_t write_reservation_name(GString *text, const Reservation *reservation)
{
    return write_text(text, text_or(reservation->spec.name, brief("%u", reservation->id).text));
}

bool reservation_is_maintenance(const Reservation *reservation)
{
    WIRE_EACH (note, &reservation->spec.notes) {
        if (g_ascii_strcasecmp(*note, "maint") == 0) {
            return true;
        }
    }
    return false;
}

static int64_t write_users(GString *text, const Reservation *reservation)
{
    const ReservationSpec *spec = &reservation->spec;
    if (spec->users.len + spec->projects.len == 0) {
        return write_text(text, reservation->owner.user);
    }
    WIRE_EACH (user, &spec->users) {
        if (!g_str_equal(*user, "*")) {
            g_string_append_printf(text, "%s%s%s", text->len ? "," : "", **user == '!' ? "-" : "",
                                   *user + (**user == '!'));
        }
    }
    return 0;
}

int64_t reservation_write_fact(const void *context, const void *item, int fact, GString *text)
{
    const NodeContext *nodes = context;
    const Reservation *reservation = item;
    const ReservationSpec *spec = &reservation->spec;
    switch (fact) {
    case RESERVATION_NAME:
        return write_reservation_name(text, reservation);
    case RESERVATION_STATE:
        return write_text(text, reservation_is_active(reservation, nodes->now_ms) ? "ACTIVE"
                                                                                  : "INACTIVE");
    case RESERVATION_START:
        return write_moment(text, &nodes->notation, spec->start_ms);
    case RESERVATION_END:
        return write_moment(text, &nodes->notation, spec->end_ms);
    case RESERVATION_DURATION:
        return write_duration(text, &(Notation){.full_durations = true}, spec->duration_s);
    case RESERVATION_NODES:
        return write_placement(text, &reservation->placement);
    case RESERVATION_NODE_COUNT:
        return write_number(text, reservation->placement.shares.len);
    case RESERVATION_CPUS:
        return write_number(text, placement_slots(&reservation->placement));
    case RESERVATION_FEATURES:
        return write_text(text, spec->needs.constraint);
    case RESERVATION_PARTITION:
        return spec->needs.required_hosts.len > 0 && spec->needs.queues.len == 0
                   ? 0
                   : write_text(text, reservation->placement.queue);
    case RESERVATION_FLAGS:
        return write_list(text, &spec->notes);
    case RESERVATION_USERS:
        return write_users(text, reservation);
    case RESERVATION_ACCOUNTS:
        return write_list(text, &spec->projects);
    case RESERVATION_LICENSES:
        return write_licenses(text, &nodes->cluster, &spec->needs);
    default:
        return 0;
    }
}
