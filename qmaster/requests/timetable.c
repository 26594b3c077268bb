/* The procedures that show, set and remove a user's timetable. */
#include "common/job_spec.h"
#include "common/schedule.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/jobs/timetables.h"
#include "qmaster/requests/admission.h"
#include "qmaster/requests/proposal.h"

#include <stddef.h>

static bool names_another(const Incoming *request)
{
    const char *user = *(const char *const *)request->call->arguments;
    return text_is_set(user) && !g_str_equal(user, request->account->owner.user);
}

static const TimetableRecord *find_named(const Incoming *request)
{
    return names_another(request)
               ? timetables_find_user(request->qmaster, *(char *const *)request->call->arguments)
               : timetables_find(request->qmaster, request->account->owner.uid);
}

bool handle_get_timetable(const Incoming *request, GError **error)
{
    if (names_another(request) && !request->is_manager) {
        return request_refuse_non_manager(&request->account->owner, error);
    }
    const TimetableRecord *record = find_named(request);
    return request_answer(request, record ? &record->timetable : &(Timetable){0});
}

static void audit(const Incoming *request, const char *action, const char *user, guint entries)
{
    g_autofree char *object = g_strconcat("timetable of ", user, NULL);
    g_autofree char *detail = g_strdup_printf("entries=\"%u\"", entries);
    audit_note(request, action, object, detail);
}

bool handle_remove_timetable(const Incoming *request, GError **error)
{
    if (names_another(request) && !request->is_operator) {
        return request_refuse_non_manager(&request->account->owner, error);
    }
    const TimetableRecord *record = find_named(request);
    if (record) {
        audit(request, "remove", record->submitter.owner.user, record->timetable.entries.len);
        timetables_replace(request->qmaster, &record->submitter, &(Timetable){0},
                           &request->account->owner);
    }
    return request_answer(request, &(uint32_t){record != NULL});
}

/* ---- Setting one. The entries pass the site's verifier in turn, and then are taken together. ----
 */

static bool blame(const TimetableEntry *entry, GError **error)
{
    g_prefix_error(error, "line %u: ", entry->line);
    return false;
}

static bool check_size(const Timetable *timetable, GError **error)
{
    return xdr_sizeof(WIRE(Timetable).code, (void *)timetable) - 1 < MAX_TIMETABLE_BYTES ||
           error_set(error, ROTA_ERROR_LIMIT,
                     "the timetable's jobs, with their variables, pass the limit of %d MiB",
                     MAX_TIMETABLE_BYTES >> 20);
}

static bool is_unchanged(const TimetableRecord *before, const TimetableEntry *entry)
{
    for (guint i = 0; before && i < before->timetable.entries.len; i++) {
        const TimetableEntry *old = &before->timetable.entries.val[i];
        if (old->job != 0 && timetables_are_alike(entry, old)) {
            return true;
        }
    }
    return false;
}

static bool admit_entries(const Incoming *request, TextList *warnings, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    const Account *account = request->account;
    Timetable *timetable = request->call->arguments;
    const TimetableRecord *before = timetables_find(qmaster, account->owner.uid);
    guint added = timetable->entries.len;
    for (guint i = 0; before && i < before->timetable.entries.len; i++) {
        added -= added > 0 && before->timetable.entries.val[i].job != 0;
    }
    /* A class counts each reference to a group as a job. */
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_unref);
    WIRE_EACH (entry, &timetable->entries) {
        admission_name_requests(qmaster, &entry->spec.needs);
        if (added == 0 && is_unchanged(before, entry)) {
            continue;
        }
        g_autoptr(Group) group =
            qmaster_group(qmaster, &entry->spec, &(Submitter){account->owner, account->groups});
        char *warning = NULL;
        if (!admission_check_newcomer(request, &entry->spec, group,
                                      (Intake){added, entry->strict, &warning}, error)) {
            return blame(entry, error);
        }
        if (warning) {
            *WIRE_PUSH(warnings) = g_strdup_printf("line %u: %.4096s", entry->line, warning);
        }
        if (groups->len + 1 < added) {
            g_ptr_array_add(groups, g_steal_pointer(&group));
        }
    }
    return true;
}

static bool install(const Incoming *request, GError **error)
{
    const Timetable *timetable = request->call->arguments;
    const Account *account = request->account;
    g_auto(TextList) warnings = {0};
    if (!admit_entries(request, &warnings, error) || !check_size(timetable, error)) {
        return false;
    }
    audit(request, "change", account->owner.user, timetable->entries.len);
    timetables_replace(request->qmaster,
                       &(Submitter){account->owner, account->groups, timetable->submit_host},
                       timetable, &account->owner);
    return request_answer(request, &warnings);
}

static TimetableEntry *entry_of(const Proposal *proposal)
{
    return (TimetableEntry *)((char *)proposal->spec - offsetof(TimetableEntry, spec));
}

static bool check_entry(const Proposal *proposal, GError **error)
{
    TimetableEntry *entry = entry_of(proposal);
    return job_spec_check(&entry->spec, error) && job_payload_check(&entry->payload, error) &&
           tasks_normalise(&entry->spec.tasks, error) && timetables_check_spec(&entry->spec, error);
}

static bool propose(const Incoming *request, guint index, GError **error);

static bool go_on(const Proposal *proposal, GError **error)
{
    const Timetable *timetable = proposal->request.call->arguments;
    return propose(&proposal->request, entry_of(proposal) - timetable->entries.val + 1, error);
}

static bool propose(const Incoming *request, guint index, GError **error)
{
    Timetable *timetable = request->call->arguments;
    if (index == timetable->entries.len) {
        return install(request, error);
    }
    TimetableEntry *entry = &timetable->entries.val[index];
    return proposal_prepare((Proposal){*request, &entry->spec, &entry->payload.environment,
                                       timetable->submit_host, &request->account->owner, 0,
                                       check_entry, go_on, entry->line},
                            error);
}

bool handle_set_timetable(const Incoming *request, GError **error)
{
    Timetable *timetable = request->call->arguments;
    if (!journal_check_room(request->qmaster->journal, error) || !check_size(timetable, error)) {
        return false;
    }
    if (timetable->entries.len > 0 && !text_is_set(timetable->text)) {
        return error_set(error, ROTA_ERROR_INVALID, "a timetable with entries needs its text");
    }
    WIRE_EACH (entry, &timetable->entries) {
        admission_choose_project(request->qmaster, request->account->owner.user, &entry->spec);
        if (!check_entry(&(Proposal){.spec = &entry->spec}, error) ||
            !admission_check_rights(request, &(JobSpec){0}, &entry->spec, error) ||
            !schedule_next(&entry->schedule, units_now_ms(), &(int64_t){0}, error)) {
            return blame(entry, error);
        }
    }
    return propose(request, 0, error);
}
