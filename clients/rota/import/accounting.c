/* accounting.c - sends the lines of Grid Engine's accounting files to the qmaster's history. */
#include "clients/console.h"
#include "clients/gridengine/accounting/record.h"
#include "clients/rota/import/import.h"
#include "clients/rota/import/past_run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_LINE = 64 << 10, BATCH_BYTES = 1 << 20, MAX_COMPLAINTS = 100 };

WIRE_DEFINE_AUTO(ImportVerdictList)

typedef struct {
    Client *client;
    Owners *owners;
    uint32_t id_offset;
    const char *path;
    Import batch;
    size_t lines[MAX_IMPORT]; /* of the batch's runs */
    size_t bytes;
    size_t added, known, refused;
} Sender;

static void refuse_line(Sender *sender, size_t line, const char *why)
{
    if (++sender->refused <= MAX_COMPLAINTS) {
        console_say(stderr, "%s:%zu: %s", sender->path, line, why);
    } else if (sender->refused == MAX_COMPLAINTS + 1) {
        console_say(stderr, "further lines that are left out are only counted");
    }
}

static bool flush(Sender *sender, GError **error)
{
    static const char *const reasons[] = {
        [IMPORT_ID_TAKEN] = "another job has this id here; import the file again with --id-offset",
        [IMPORT_ID_TOO_HIGH] = "its job id passes the limit of 1,000,000,000",
        [IMPORT_IN_FUTURE] = "it ends in the future",
    };
    g_auto(ImportVerdictList) verdicts = {0};
    bool sent = client_call(sender->client, PROC_IMPORT, &sender->batch, &verdicts, error);
    for (guint i = 0; i < MIN(verdicts.len, sender->batch.runs.len); i++) {
        ImportVerdict verdict = verdicts.val[i];
        sender->added += verdict == IMPORT_ADDED;
        sender->known += verdict == IMPORT_KNOWN;
        if (verdict > IMPORT_KNOWN) {
            refuse_line(sender, sender->lines[i],
                        verdict < G_N_ELEMENTS(reasons) ? reasons[verdict] : "it is refused");
        }
    }
    wire_clear(WIRE(Import), &sender->batch);
    sender->bytes = 0;
    return sent;
}

static bool take_line(Sender *sender, char *line, size_t number, GError **error)
{
    g_strchomp(line += g_str_has_prefix(line, "\xef\xbb\xbf") ? 3 : 0);
    if (*line == '#' || *line == '\0') {
        return true;
    }
    sender->bytes += strlen(line);
    Record record = {0};
    PastRun run = {0};
    const char *fault = record_parse(line, &record)
                            ? past_run_read(&record, sender->owners, &run)
                            : "this is not a record of 45 fields, with numbers where they belong";
    if (fault) {
        refuse_line(sender, number, fault);
        wire_clear(WIRE(PastRun), &run);
        return true;
    }
    run.view.job = run.former_job + sender->id_offset;
    sender->lines[sender->batch.runs.len] = number;
    *WIRE_PUSH(&sender->batch.runs) = run;
    return (sender->batch.runs.len < MAX_IMPORT && sender->bytes < BATCH_BYTES) ||
           flush(sender, error);
}

/* Returns the line's whole length, or -1 after the last. It keeps what fits, and no NUL. */
static gssize read_line(gzFile file, char *line)
{
    gssize length = 0;
    int byte = 0;
    for (; (byte = gzgetc(file)) >= 0 && byte != '\n'; length++) {
        if (length < MAX_LINE) {
            line[length] = (char)(byte ? byte : ':');
        }
    }
    line[MIN(length, MAX_LINE)] = '\0';
    int failure = Z_OK;
    gzerror(file, &failure);
    return byte < 0 && (length == 0 || failure != Z_OK) ? -1 : length;
}

/* zlib passes a file that is not compressed as it is. */
static bool send_file(Sender *sender, GError **error)
{
    gzFile file = g_str_equal(sender->path, "-") ? gzdopen(dup(STDIN_FILENO), "r")
                                                 : gzopen(sender->path, "re");
    if (!file) {
        return error_set_errno(error, "can't read %s", sender->path);
    }
    g_autofree char *line = g_malloc(MAX_LINE + 1);
    bool sent = true;
    size_t number = 1;
    for (gssize length = 0; sent && (length = read_line(file, line)) >= 0; number++) {
        if (length > MAX_LINE) {
            refuse_line(sender, number, "this line passes the limit of 64 KiB");
        } else {
            sent = take_line(sender, line, number, error);
        }
    }
    int failure = Z_OK;
    const char *why = gzerror(file, &failure);
    sent = sent && flush(sender, error) &&
           (failure == Z_OK ||
            error_set(error, ROTA_ERROR_SYSTEM, "%s:%zu: can't read on: %s", sender->path, number,
                      strrchr(why, ':') ? strrchr(why, ':') + 2 : why));
    gzclose(file);
    return sent;
}

bool import_accounting(char **paths, uint32_t id_offset, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_autoptr(GHashTable) owners = owners_new();
    Sender sender = {client, owners, id_offset};
    if (!flush(&sender, error)) { /* so that a refusal comes before the reading */
        return false;
    }
    bool sent = true;
    for (char **path = paths; sent && *path; path++) {
        sender.path = *path;
        sent = send_file(&sender, error);
    }
    if (sent || !g_error_matches(*error, ROTA_ERROR, ROTA_ERROR_UNREACHABLE)) {
        sender.batch.is_last = true;
        sent = flush(&sender, sent ? error : NULL) && sent;
    }
    printf("%zu imported, %zu already there, %zu left out\n", sender.added, sender.known,
           sender.refused);
    return sent && sender.refused == 0;
}
