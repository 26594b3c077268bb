/* PROC_GET_SHARES and PROC_CLEAR_USAGE. */
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/reconfigure.h"
#include "qmaster/requests/requests.h"

bool handle_get_shares(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    int64_t now_ms = units_now_ms();
    ShareViewList views =
        shares_view(scheduler_shares(request->qmaster->scheduler, now_ms), now_ms);
    request_answer(request, &views);
    g_free(views.val);
    return true;
}

bool handle_clear_usage(const Incoming *request, GError **error)
{
    const ShareNode *node = request->call->arguments;
    if (!shares_clear(scheduler_shares(request->qmaster->scheduler, units_now_ms()), node)) {
        return error_set_about(error, ROTA_ERROR_NO_PROJECT, node->project,
                               "there is no project \"%s\"", node->project);
    }
    g_autofree char *detail =
        g_strdup_printf("project=\"%s\", user=\"%s\"", node->project, node->user);
    audit_note(request, "clear", "usage", detail);
    reconfigure_anew(request->qmaster);
    return request_answer(request, NULL);
}
