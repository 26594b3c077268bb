/* PROC_BACKUP. */
#include "qmaster/audit.h"
#include "qmaster/requests/requests.h"
#include "spool/dump.h"

struct Backup {
    Connection *connection;
    uint32_t calls;
    Call *call; /* while the journal's thread has the rest */
    SpoolDump *dump;
    GBytes *bundle;
};

static void end_backup(Qmaster *qmaster)
{
    g_autofree Backup *backup = g_steal_pointer(&qmaster->backup);
    connection_unref(backup->connection);
    g_clear_pointer(&backup->dump, spool_dump_free);
}

void backup_tend(Qmaster *qmaster)
{
    const Backup *backup = qmaster->backup;
    if (backup && !backup->call && !connection_is_open(backup->connection)) {
        end_backup(qmaster);
    }
}

static bool read_bundle(Spool *spool, void *data, GError **error)
{
    Backup *backup = ((Qmaster *)data)->backup;
    if (!backup->dump) {
        backup->dump = spool_dump_new(spool);
    }
    backup->bundle = spool_dump_next(backup->dump, error);
    return backup->bundle != NULL;
}

static void on_bundle(void *data, const GError *error)
{
    Backup *backup = ((Qmaster *)data)->backup;
    Call *call = g_steal_pointer(&backup->call);
    g_autoptr(GBytes) bundle = g_steal_pointer(&backup->bundle);
    size_t size = 0;
    if (error) {
        call_refuse(call, error);
    } else {
        char *bytes = (char *)g_bytes_get_data(bundle, &size);
        call_answer(call, &(Bundle){size, bytes});
    }
    if (size == 0) {
        end_backup(data);
    }
}

bool handle_backup(const Incoming *request, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    Call *call = request->call;
    const uint32_t count = *(const uint32_t *)call->arguments;
    backup_tend(qmaster);
    if (count == 0 && qmaster->backup) {
        return error_set(error, ROTA_ERROR_CONFLICT,
                         "another backup or check is under way; try again after it");
    }
    if (count == 0) {
        audit_note(request, "copy", "spool", NULL);
        qmaster->backup = g_memdup2(&(Backup){connection_ref(call->connection)}, sizeof(Backup));
    }
    Backup *backup = qmaster->backup;
    if (!backup || backup->connection != call->connection || backup->call ||
        backup->calls != count) {
        return error_set(error, ROTA_ERROR_CONFLICT,
                         "the connection to the qmaster broke off; start again");
    }
    backup->calls++;
    backup->call = call;
    journal_read(qmaster->journal, read_bundle, on_bundle, qmaster);
    return true;
}
