#include "tests/unit/site.h"

#include "common/config_object.h"
#include "common/text.h"
#include "qmaster/config/compile.h"
#include "qmaster/config/edit.h"
#include "tests/unit/unit.h"

void site_parse(const char *text, ConfigObjectList *objects)
{
    g_auto(TextList) lines = {0};
    text_list_add_split(&lines, text, "\n");
    WIRE_EACH (line, &lines) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        bool is_child = words[0][0] == '>' && objects->len > 0;
        ConfigObject *object = is_child ? &objects->val[objects->len - 1]
                                        : config_objects_add(objects, words[0], NULL);
        ConfigChild *child = is_child ? WIRE_PUSH(&object->children) : NULL;
        if (child) {
            child->kind = g_strdup(words[0] + 1);
        }
        *(child ? &child->origin : &object->origin) =
            g_strdup_printf("site:%td", line - lines.val + 1);
        for (char **word = words + 1; *word; word++) {
            g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
            if (pair[0][0] == '+') {
                config_object_add_resource(object, pair[0] + 1, g_strdelimit(pair[1], ",", ' '));
            } else {
                attributes_set(child ? &child->attributes : &object->attributes, pair[0],
                               g_strdelimit(pair[1], ",", ' '));
            }
        }
    }
}

static const Hardware *same_hardware(G_GNUC_UNUSED const char *host, G_GNUC_UNUSED void *data)
{
    static const Hardware hardware = {"x86_64", "", 1, 4, 4, 4, INT64_C(8) << 30};
    return &hardware;
}

Cluster *site_compile(const char *text, GError **error)
{
    g_auto(ConfigEdit) edit = {0};
    site_parse(text, &edit.objects);
    g_auto(ConfigObjectList) stored = {0};
    return config_edit(&(ConfigObjectList){0}, &edit, &stored, error)
               ? config_compile(&stored, same_hardware, NULL, error)
               : NULL;
}

void site_add_requests(Needs *needs, const char *text)
{
    g_auto(TextList) words = {0};
    text_list_add_split(&words, text, " ");
    WIRE_EACH (word, &words) {
        bool soft = **word == '?';
        g_auto(GStrv) pair = g_strsplit(*word + soft, "=", 2);
        *WIRE_PUSH(&needs->requests) =
            (Request){g_strdup(pair[0]), g_strdup(pair[1] ? pair[1] : "true"), .soft = soft};
    }
}

static uint64_t one_task(G_GNUC_UNUSED const Ticket *ticket, G_GNUC_UNUSED void *data)
{
    return 1;
}

Scheduler *site_scheduler(const char *text, Past **past)
{
    g_autoptr(GError) error = NULL;
    Cluster *cluster = site_compile(text, &error);
    ck_assert_msg(cluster, "%s", error->message);
    *past = past_new();
    Scheduler *scheduler = scheduler_new(cluster, *past, one_task, NULL, 1);
    for (guint host = 0; host < cluster->hosts.len; host++) {
        ledger_set_available(scheduler_ledger(scheduler), host, true);
    }
    return scheduler;
}

void site_scheduler_free(Scheduler *scheduler, Past *past)
{
    scheduler_free(scheduler);
    past_free(past);
}
