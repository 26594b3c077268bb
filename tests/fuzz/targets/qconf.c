/* qconf.c - the files that hold a configuration or a history, of Rota or of another system. */
#include "clients/gridengine/accounting/record.h"
#include "clients/gridengine/qconf/form.h"
#include "clients/rota/config_xml.h"
#include "qmaster/config/edit.h"
#include "simulator/swf.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

static void form(const Input *input)
{
    g_auto(AttributeList) lines = {0};
    form_parse(input->text, &lines);
    WIRE_EACH (line, &lines) {
        g_autoptr(GError) error = NULL;
        g_auto(AttributeList) scopes = {0};
        if (fuzz_took(value_split_scopes(line->value, &scopes, &error), &error)) {
            g_free(value_join_scopes(&scopes));
        }
        g_autofree char *shown = text_printable(line->value);
        g_autoptr(GString) text = g_string_new(NULL);
        form_append_line(text, "key ", line->value, 4, input->size % 2);
        g_auto(AttributeList) again = {0};
        form_parse(text->str, &again);
        /* The syntax has no way to write a backslash at a line's end, or a space after a break. */
        require(strchr(shown, '\\') || strstr(shown, ", ") ||
                (again.len == 1 && g_str_equal(again.val->value, shown)));
    }
}

static void xml(const Input *input)
{
    g_autoptr(GError) error = NULL;
    g_auto(ConfigEdit) edit = {0};
    files_offer_bytes(input->text, input->size);
    if (!fuzz_took(config_xml_read("site.xml", &edit.objects, &error), &error)) {
        return;
    }
    g_auto(ConfigChangeList) changes = {0};
    stage_call(AS_MANAGER, PROC_EDIT_CONFIG, &edit, &changes, NULL);

    g_autofree char *text = config_xml_format(&edit.objects);
    g_auto(ConfigObjectList) again = {0};
    files_offer_bytes(text, strlen(text));
    require(config_xml_read("site.xml", &again, NULL));
    config_forget_origins(&edit.objects);
    config_forget_origins(&again);
    require(wire_equal(WIRE(ConfigObjectList), &edit.objects, &again));
}

static void import(const Input *input)
{
    const bool is_slurm = g_str_equal(input->parser, "slurm.conf");
    files_offer(input->text);
    command_run("rota-import", !is_slurm                   ? "gridengine\n--qconf=qconf"
                               : strchr(input->text, '\f') ? "slurm\n--gres=gres.conf\n/slurm.conf"
                                                           : "slurm\n/slurm.conf");
}

static void require_rereads(const Record *record, G_GNUC_UNUSED void *data)
{
    g_autoptr(GString) line = g_string_new(NULL);
    record_append(record, line);
    Record again = {0};
    require(record_parse(g_strchomp(line->str), &again));
    require(again.numbers[FIELD_JOB] == (double)(int64_t)record->numbers[FIELD_JOB]);
}

static void accounting(const Input *input)
{
    files_offer_bytes(input->text, input->size);
    records_from_file("accounting", require_rereads, NULL, NULL);
    files_offer_bytes(input->text, input->size);
    command_run("qacct", input->size % 2 ? "-f\naccounting\n-j" : "-f\naccounting\n-o");
    files_offer_bytes(input->text, input->size);
    if (command_run("rota-import", "accounting\n--id-offset=100\naccounting") == 0) {
        command_run("qacct", "-j");
        command_run("sacct", "-a\n-l\n-S\n1970-01-02");
    }
}

static void trace(const Input *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Workload) workload = workload_new();
    files_offer_bytes(input->text, input->size);
    fuzz_took(swf_read("trace.swf", workload, &error), &error);
}

const Parser fuzz_qconf[] = {
    {"qconf", command_parse_input},
    {"form", form},
    {"xml", xml},
    {"slurm.conf", import},
    {"gridengine", import},
    {"accounting", accounting},
    {"swf", trace},
    {"sensor", host_parse_sensor},
    {0},
};
