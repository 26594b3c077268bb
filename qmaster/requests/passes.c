/* The procedures that issue, list and revoke passes, and PROC_WHO_AM_I. */
#include "common/text.h"
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/figures/notices.h"

enum { USUAL_LIFETIME_S = 24 * 3600, MAX_PASSES_PER_USER = 1000 };

static void audit(const Incoming *request, const char *action, const Pass *pass)
{
    g_autofree char *object = g_strdup_printf("token %u", pass->id);
    g_autofree char *detail =
        g_strdup_printf("owner=\"%s\", note=\"%s\", lifetime=\"%s\"", pass->owner.user, pass->note,
                        units_time((pass->expires_ms - pass->issued_ms) / 1000).text);
    audit_note(request, action, object, detail);
}

static bool check_room(const Incoming *request, GError **error)
{
    guint count = 0;
    EACH_PASS (record, request->qmaster->passes) {
        count += record->pass.owner.uid == request->account->owner.uid;
    }
    return count < MAX_PASSES_PER_USER ||
           error_set(error, ROTA_ERROR_LIMIT,
                     "you have the limit of %d tokens; revoke some, or use one many times",
                     MAX_PASSES_PER_USER);
}

bool handle_issue_pass(const Incoming *request, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    const PassOrder *order = request->call->arguments;
    const Owner *owner = &request->account->owner;
    const PassRecord *earlier = passes_find_secret(qmaster->passes, order->secret);
    if (earlier) {
        return earlier->pass.owner.uid == owner->uid
                   ? request_answer(request, &earlier->pass)
                   : error_set(error, ROTA_ERROR_DENIED, "that secret is another user's");
    }
    const int64_t most_s =
        MIN(value_from_limit(qmaster_cluster(qmaster)->settings.max_pass_lifetime_s),
            UNITS_MAX_SECONDS);
    const int64_t lifetime_s =
        order->lifetime_s ? order->lifetime_s : MIN(USUAL_LIFETIME_S, most_s);
    if (lifetime_s < 0 || lifetime_s > most_s) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "this site's limit on a token's lifetime is %s (max-token-lifetime)",
                         units_time(most_s).text);
    }
    if (!journal_check_room(qmaster->journal, error) || !check_room(request, error)) {
        return false;
    }
    const int64_t now_ms = units_now_ms();
    const PassRecord model = {{++journal_counters(qmaster->journal)->last_pass, *owner, order->note,
                               now_ms, now_ms + lifetime_s * 1000},
                              .may_administer = request->is_operator};
    const PassRecord *record =
        passes_add(qmaster->passes, journal_batch(qmaster->journal), &model, order->secret);
    audit(request, "add", &record->pass);
    return request_answer(request, &record->pass);
}

static bool is_chosen(const Incoming *request, const Pass *pass)
{
    const PassChoice *choice = request->call->arguments;
    if (choice->id != 0) {
        return pass->id == choice->id;
    }
    return text_is_set(choice->user)
               ? g_str_equal(choice->user, "*") || g_str_equal(choice->user, pass->owner.user)
               : pass->owner.uid == request->account->owner.uid;
}

/* Appends copies. */
static bool choose(const Incoming *request, PassList *chosen, GError **error)
{
    const PassChoice *choice = request->call->arguments;
    const Owner *caller = &request->account->owner;
    bool are_own = !text_is_set(choice->user) || g_str_equal(choice->user, caller->user);
    const int64_t now_ms = units_now_ms();
    EACH_PASS (record, request->qmaster->passes) {
        if (is_chosen(request, &record->pass) && passes_check(record, now_ms, NULL)) {
            wire_copy(WIRE(Pass), &record->pass, WIRE_PUSH(chosen));
            are_own = are_own && record->pass.owner.uid == caller->uid;
        }
    }
    return (are_own || request->is_manager || request_refuse_non_manager(caller, error)) &&
           (choice->id == 0 || chosen->len > 0 ||
            error_set(error, ROTA_ERROR_INVALID, "there is no token %u", choice->id));
}

bool handle_get_passes(const Incoming *request, GError **error)
{
    g_auto(PassList) chosen = {0};
    return choose(request, &chosen, error) && request_answer(request, &chosen);
}

bool handle_revoke_passes(const Incoming *request, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    g_auto(PassList) chosen = {0};
    if (!choose(request, &chosen, error)) {
        return false;
    }
    WIRE_EACH (pass, &chosen) {
        audit(request, "revoke", pass);
        passes_remove(qmaster->passes, journal_batch(qmaster->journal), pass->id);
    }
    /* Whoever waits with one of them must call again, and is then refused. */
    notices_tell(qmaster, chosen.len > 0);
    return request_answer(request, &chosen);
}

bool handle_who_am_i(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    const Account *account = request->account;
    const PassRecord *record =
        request->pass ? passes_find(request->qmaster->passes, request->pass) : NULL;
    return request_answer(request, &(Bearer){account->owner, account->home, account->groups,
                                             request->is_operator, request->is_manager,
                                             record ? (Pass *)&record->pass : NULL});
}
