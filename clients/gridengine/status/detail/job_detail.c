#include "clients/gridengine/status/detail/job_detail.h"

#include "clients/gridengine/status/json.h"
#include "clients/gridengine/status/survey.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

/* To anyone but the owner and the managers, a job has no environment. */
static bool fetch_environment(Client *client, JobDetail *job, GError **error)
{
    g_auto(Payload) payload = {0};
    g_autoptr(GError) refusal = NULL;
    if (!client_call(client, PROC_GET_PAYLOAD, &job->val->view->job, &payload, &refusal) &&
        refusal->code != ROTA_ERROR_DENIED && refusal->code != ROTA_ERROR_NO_JOB) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    const Environment *entries = &payload.environment;
    for (size_t at = 0; at < entries->len;) {
        char *entry = g_strndup(entries->val + at, strnlen(entries->val + at, entries->len - at));
        *WIRE_PUSH(&job->environment) = entry;
        at += strlen(entry) + 1;
    }
    return true;
}

static bool follows_by_task(const JobRow *successor, uint32_t job)
{
    const Waiting *waiting = successor->view->waiting;
    for (guint i = 0; waiting && i < waiting->awaited.len; i++) {
        if (waiting->awaited.val[i].job == job &&
            dependency_is_by_task(waiting->awaited.val[i].kind)) {
            return true;
        }
    }
    return false;
}

/* Only the successors of an array know in which way they follow it. */
static bool fetch_successors(Client *client, JobDetail *job, GError **error)
{
    const JobView *view = job->val->view;
    g_auto(Listing) successors = {0};
    if (view->successors.len > 0 && job->val->spec->tasks.len > 0 &&
        !listing_fetch(&successors, client, PROC_LIST, &(JobQuery){.jobs = view->successors},
                       error)) {
        return false;
    }
    g_autoptr(GHashTable) by_task = g_hash_table_new(g_int_hash, g_int_equal);
    WIRE_EACH (row, &successors) {
        if (follows_by_task(row, view->job)) {
            g_hash_table_add(by_task, (void *)&row->view->job);
        }
    }
    WIRE_EACH (id, &view->successors) {
        text_list_add(g_hash_table_contains(by_task, id) ? &job->array_successors
                                                         : &job->successors,
                      brief("%u", *id).text);
    }
    return true;
}

static void detail_list_clear(DetailList *jobs)
{
    WIRE_EACH (job, jobs) {
        wire_clear_TextList(&job->environment);
        predecessors_clear(&job->jobs);
        predecessors_clear(&job->arrays);
        wire_clear_TextList(&job->successors);
        wire_clear_TextList(&job->array_successors);
    }
    g_free(jobs->val);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DetailList, detail_list_clear)

static bool is_named(const JobRow *row, const void *names)
{
    WIRE_EACH (name, (const TextList *)names) {
        uint32_t id = 0;
        if (job_id_parse(*name, &id)
                ? row->view->job == id || (row->view->running && row->view->running->alias == id)
                : pattern_match(*name, row->spec->name)) {
            return true;
        }
    }
    return false;
}

static bool fetch_named(Client *client, const TextList *names, const TextList *users,
                        Listing *listing, GError **error)
{
    g_auto(IdList) ids = {0};
    WIRE_EACH (name, names) {
        uint32_t id = 0;
        if (job_id_parse(*name, &id)) {
            *WIRE_PUSH(&ids) = id;
        }
    }
    JobQuery query = {.jobs = ids.len == names->len ? ids : (IdList){0}, .users = *users};
    if (!listing_fetch(listing, client, PROC_LIST, &query, error)) {
        return false;
    }
    if (names->len > 0) {
        listing_filter(listing, is_named, names);
    }
    return true;
}

static bool report_unknown(const TextList *names, DetailForm form, GError **error)
{
    if (form == DETAIL_TEXT) {
        g_autofree char *joined = text_list_join(names, ", ");
        return complain(error, "Following jobs do not exist: \n%s", joined);
    }
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    Xml xml = {" ", .sink = form == DETAIL_JSON ? &json_sink : NULL, .sink_data = objects};
    xml_open(&xml, "unknown_jobs", NULL);
    xml_each(&xml, form == DETAIL_JSON ? "unknown jobs" : "ST_name", names);
    xml_close(&xml);
    return true;
}

static bool gather(Client *client, const Listing *listing, DetailList *jobs, GError **error)
{
    WIRE_EACH (row, listing) {
        if (row == listing->val || row[-1].view->job != row->view->job) {
            WIRE_PUSH(jobs)->val = row;
        }
        jobs->val[jobs->len - 1].len++;
    }
    for (guint i = 0; !jobs->only_reasons && i < jobs->len; i++) {
        JobDetail *job = &jobs->val[i];
        job_predecessors(&job->val[job->len - 1], false, &job->jobs);
        job_predecessors(&job->val[job->len - 1], true, &job->arrays);
        if (!fetch_environment(client, job, error) || !fetch_successors(client, job, error)) {
            return false;
        }
    }
    return true;
}

bool job_detail_print(Client *client, const DetailQuery *query, GError **error)
{
    static void (*const printers[])(const DetailList *) = {[DETAIL_TEXT] = details_print_text,
                                                           [DETAIL_XML] = details_print_xml,
                                                           [DETAIL_JSON] = details_print_json};
    g_auto(TextList) names = {0};
    g_auto(Listing) listing = {0};
    g_auto(Survey) survey = {0};
    text_list_add_split(&names, query->jobs, ", ");
    if (!fetch_named(client, &names, &query->users, &listing, error) ||
        (query->form != DETAIL_TEXT && !survey_fetch_job_config(&survey, client, error))) {
        return false;
    }
    if (names.len > 0 && listing.len == 0) {
        return report_unknown(&names, query->form, error);
    }
    g_auto(DetailList) jobs = {.only_reasons = names.len == 0,
                               .no_binding = query->no_binding,
                               .config = &survey.config,
                               .complexes = survey.complexes};
    g_auto(Consumption) consumption = {0};
    if (!gather(client, &listing, &jobs, error) ||
        (names.len > 0 && query->form != DETAIL_JSON &&
         !consumption_fetch(&consumption, client, &listing, false, error))) {
        return false;
    }
    WIRE_EACH (job, &jobs) {
        job->consumption = &consumption;
    }
    printers[query->form](&jobs);
    return true;
}
