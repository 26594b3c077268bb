#include "clients/rota/doctor/findings.h"

#include "clients/console.h"
#include "common/hostlist.h"
#include "common/text.h"

static const char *const check_names[CHECK_COUNT] = {"hosts", "munge",   "clocks", "names",
                                                     "ports", "cgroups", "users",  "disks"};

void findings_clear(Findings *findings)
{
    WIRE_EACH (finding, findings) {
        g_free(finding->fault);
        wire_clear(WIRE(TextList), &finding->hosts);
    }
    g_free(findings->val);
}

static Finding *find_or_add(Findings *findings, const Cure *remedy, const char *fault)
{
    WIRE_EACH (finding, findings) {
        if (finding->remedy == remedy && g_str_equal(finding->fault, fault)) {
            return finding;
        }
    }
    Finding *finding = WIRE_PUSH(findings);
    *finding = (Finding){remedy, g_strdup(fault)};
    return finding;
}

void findings_add(Findings *findings, const char *host, const Cure *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    TextList *hosts = &find_or_add(findings, remedy, fault)->hosts;
    if (!text_list_contains(hosts, host)) {
        text_list_add(hosts, host);
    }
}

/* All faults that have this remedy, and then the remedy. */
static void print_alike(const Findings *findings, const Cure *remedy, FILE *stream)
{
    WIRE_EACH (finding, findings) {
        if (finding->remedy == remedy) {
            g_autofree char *hosts = hostlist_fold(&finding->hosts);
            console_say(stream, "%-8s %s: %s", check_names[remedy->check], hosts, finding->fault);
        }
    }
    console_say(stream, "%-8s To mend: %s.", "", remedy->text);
}

void findings_print(const Findings *findings, bool complete, FILE *stream)
{
    for (Check check = 0; check < CHECK_COUNT; check++) {
        g_autoptr(GHashTable) printed = g_hash_table_new(NULL, NULL);
        WIRE_EACH (finding, findings) {
            if (finding->remedy->check == check &&
                g_hash_table_add(printed, (void *)finding->remedy)) {
                print_alike(findings, finding->remedy, stream);
            }
        }
        if (complete && g_hash_table_size(printed) == 0) {
            console_say(stream, "%-8s ok", check_names[check]);
        }
    }
}
