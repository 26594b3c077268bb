/* conversions.c - the lines of the policy whose values the core keeps in another measure. */
#include "clients/gridengine/qconf/form.h"
#include "clients/report/print.h"
#include "clients/report/ranking.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

#define DECIMAL "(\\d{1,12}(\\.\\d*)?|\\.\\d+)"
#define USAGE_WEIGHT "(cpu|wallclock|mem|io)=" DECIMAL

/* Grid Engine's default of 3,600,000 is then 3.6. */
static const double deadline_scale = 1e6;

static double number_of(const ConfigObject *object, const char *attribute)
{
    return g_ascii_strtod(text_or(attributes_get(&object->attributes, attribute), "0"), NULL);
}

static Brief in_full(double number)
{
    return brief("%.9f", number);
}

/* ---- fshare: while it is not set, the shares in the tree count ---- */

static char *show_functional(const FormLine *line, const ConfigObject *object)
{
    return g_strdup(text_or(attributes_get(&object->attributes, line->attribute),
                            attributes_get(&object->attributes, "shares")));
}

static void store_plainly(const FormLine *line, const char *value, ConfigObject *object)
{
    attributes_set(&object->attributes, line->attribute, value);
}

const Conversion functional_shares = {"\\d+", "100", show_functional, store_plainly};

/* ---- halftime: hours, with 0 for no decay ---- */

static char *show_half_life(const FormLine *line, const ConfigObject *object)
{
    int64_t seconds = 0;
    units_parse_time(text_or(attributes_get(&object->attributes, line->attribute), "0"), &seconds,
                     NULL);
    return g_strdup_printf("%" G_GINT64_FORMAT, seconds > 0 ? (seconds + 3599) / 3600 : 0);
}

static void store_half_life(const FormLine *line, const char *value, ConfigObject *object)
{
    int64_t hours = g_ascii_strtoll(value, NULL, 10);
    store_plainly(line, units_time(hours ? hours * 3600 : UNLIMITED).text, object);
}

const Conversion half_life = {"\\d{1,9}", "168", show_half_life, store_half_life};

/* ---- usage_weight_list: what is billed for other complexes stays ---- */

static double weight_in(const char *list, const char *name)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, list, ", ");
    double weight = 0;
    WIRE_EACH (item, &items) {
        if (g_str_has_prefix(*item, name)) {
            weight += g_ascii_strtod(*item + strlen(name), NULL);
        }
    }
    return weight;
}

static char *show_billing(const FormLine *line, const ConfigObject *object)
{
    const char *billing = attributes_get(&object->attributes, line->attribute);
    return g_strdup_printf("cpu=%f,mem=%f,io=0.000000", weight_in(billing, "slots="),
                           weight_in(billing, "h_data="));
}

static void store_billing(const FormLine *line, const char *value, ConfigObject *object)
{
    g_autoptr(GString) billing = g_string_new(NULL);
    g_string_printf(billing, "slots=%.9g",
                    weight_in(value, "cpu=") + weight_in(value, "wallclock="));
    if (weight_in(value, "mem=") > 0) {
        g_string_append_printf(billing, " h_data=%.9g", weight_in(value, "mem="));
    }
    g_auto(TextList) items = {0};
    text_list_add_split(&items, attributes_get(&object->attributes, line->attribute), " ");
    WIRE_EACH (item, &items) {
        if (!g_str_has_prefix(*item, "slots=") && !g_str_has_prefix(*item, "h_data=")) {
            g_string_append_printf(billing, " %s", *item);
        }
    }
    store_plainly(line, billing->str, object);
}

const Conversion usage_weights = {USAGE_WEIGHT "([, ]+" USAGE_WEIGHT ")*", "cpu=1,mem=0.25,io=0",
                                  show_billing, store_billing};

/* ---- weight_waiting_time and weight_deadline ---- */

static char *show_weight(const FormLine *line, const ConfigObject *object)
{
    return g_strdup_printf("%f", number_of(object, line->attribute));
}

/* With no weight for waiting, the one for short jobs would starve the long ones. */
static void store_age_weight(const FormLine *line, const char *value, ConfigObject *object)
{
    if (g_ascii_strtod(value, NULL) == 0) {
        attributes_set(&object->attributes, "weight-size", "0");
    } else if (number_of(object, line->attribute) == 0 && number_of(object, "weight-size") == 0) {
        attributes_set(&object->attributes, "weight-size", NULL);
    }
    store_plainly(line, value, object);
}

const Conversion age_weight = {DECIMAL, "0.1", show_weight, store_age_weight};

static char *show_deadline_weight(const FormLine *line, const ConfigObject *object)
{
    return g_strdup_printf("%f", number_of(object, line->attribute) * deadline_scale);
}

static void store_deadline_weight(const FormLine *line, const char *value, ConfigObject *object)
{
    store_plainly(line, in_full(g_ascii_strtod(value, NULL) / deadline_scale).text, object);
}

const Conversion deadline_weight = {DECIMAL, "3600000", show_deadline_weight,
                                    store_deadline_weight};

/* ---- Tickets: weight_ticket is split between fair share and functional shares as their tickets
 * are. Three numbers become two, so a note keeps the three. ---- */

#define TICKETS_NOTE "tickets"

enum { SHARE, FUNCTIONAL, WEIGHT, TICKET_LINES };

typedef struct {
    double of[TICKET_LINES];
} Tickets;

static const char *const weight_names[] = {"weight-fair-share", "weight-functional"};

static double weight_for(Tickets tickets, int pool)
{
    double all = tickets.of[SHARE] + tickets.of[FUNCTIONAL];
    return all > 0 ? tickets.of[WEIGHT] * tickets.of[pool] / all : 0;
}

static Tickets implied_tickets(const ConfigObject *object)
{
    double share = number_of(object, weight_names[SHARE]);
    double functional = number_of(object, weight_names[FUNCTIONAL]);
    return (Tickets){{(double)to_points(share), (double)to_points(functional), share + functional}};
}

static Brief spell(Tickets tickets)
{
    return brief("%.0f %.0f %f", tickets.of[SHARE], tickets.of[FUNCTIONAL], tickets.of[WEIGHT]);
}

static Tickets read_tickets(const ConfigObject *object)
{
    char *note = (char *)config_object_note(object, TICKETS_NOTE);
    Tickets noted = {0};
    for (int i = 0; note && i < TICKET_LINES; i++) {
        noted.of[i] = g_ascii_strtod(note, &note);
    }
    for (int pool = SHARE; pool <= FUNCTIONAL; pool++) {
        double weight = number_of(object, weight_names[pool]);
        if (!G_APPROX_VALUE(weight_for(noted, pool), weight, 1e-5 * MAX(weight, 0.1))) {
            return implied_tickets(object);
        }
    }
    return noted;
}

static int ticket_line(const FormLine *line)
{
    return g_str_has_suffix(line->key, "_share")        ? SHARE
           : g_str_has_suffix(line->key, "_functional") ? FUNCTIONAL
                                                        : WEIGHT;
}

static char *show_tickets(const FormLine *line, const ConfigObject *object)
{
    int index = ticket_line(line);
    return g_strdup_printf(index == WEIGHT ? "%f" : "%.0f", read_tickets(object).of[index]);
}

static void store_tickets(const FormLine *line, const char *value, ConfigObject *object)
{
    Tickets tickets = read_tickets(object);
    tickets.of[ticket_line(line)] = g_ascii_strtod(value, NULL);
    for (int pool = SHARE; pool <= FUNCTIONAL; pool++) {
        attributes_set(&object->attributes, weight_names[pool],
                       in_full(weight_for(tickets, pool)).text);
    }
    Brief note = spell(tickets);
    bool is_implied = g_str_equal(note.text, spell(implied_tickets(object)).text);
    config_object_set_note(object, TICKETS_NOTE, is_implied ? NULL : note.text);
}

const Conversion ticket_pool = {"\\d{1,10}", "10000", show_tickets, store_tickets};
const Conversion ticket_weight = {DECIMAL, "0.1", show_tickets, store_tickets};
