/* rota-verifier - runs the site's JSV for the qmaster, which thus needs to know no dialect. */
#include "clients/console.h"
#include "clients/gridengine/jsv/jsv.h"
#include "common/job_spec.h"
#include "common/log.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* Less than the qmaster waits, so that the user learns the cause. */
enum { PATIENCE_S = 8, MAX_MESSAGE = 8 << 20 };

WIRE_DEFINE_AUTO(Verification)

static void write_log(const char *text)
{
    g_message("JSV: %s", text);
}

static bool receive(Verification *verification)
{
    uint32_t size = 0;
    if (fread(&size, sizeof size, 1, stdin) != 1) {
        return false;
    }
    size = GUINT32_FROM_BE(size);
    g_autofree void *data = size <= MAX_MESSAGE ? g_malloc(size) : NULL;
    if (!data || fread(data, size, 1, stdin) != 1 ||
        !wire_decode(WIRE(Verification), data, size, verification)) {
        g_warning("what came on standard input is no job to verify");
        exit(EXIT_FAILURE);
    }
    return true;
}

static bool answer(const Ruling *ruling)
{
    g_autoptr(GBytes) bytes = wire_encode(WIRE(Ruling), ruling);
    size_t size = 0;
    const void *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    uint32_t header = GUINT32_TO_BE(size);
    return data && fwrite(&header, sizeof header, 1, stdout) == 1 &&
           fwrite(data, size, 1, stdout) == 1 && fflush(stdout) == 0;
}

static bool check_script(const char *url, GError **error)
{
    return url[strcspn(url, "@/")] != '@' ||
           error_set(error, ROTA_ERROR_INVALID,
                     "the JSV \"%s\" names a user, but runs as the qmaster's; give only its path",
                     url);
}

static bool rule(Jsv *jsv, Verification *verification)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) notes = {0};
    const JsvCase job = {.job = verification->job,
                         .owner = &verification->owner,
                         .submit_host = verification->submit_host,
                         .spec = &verification->spec,
                         .environment = &verification->environment,
                         .notes = &notes};
    if (check_script(verification->script, &error) && job_spec_check(job.spec, &error) &&
        job_payload_check(&(Payload){.environment = *job.environment}, &error) &&
        jsv_verify(jsv, &job, PATIENCE_S, &error)) {
        g_autofree char *remarks = text_list_join(&notes, "\n");
        return answer(&(Ruling){false, remarks, verification->spec, verification->environment});
    }
    if (error->code != ROTA_ERROR_REJECTED) {
        g_warning("%s", error->message);
    }
    g_autofree char *message = g_strndup(error->message, MAX_TEXT);
    return answer(&(Ruling){true, message});
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        puts("usage: rota-verifier\nThe qmaster starts it; see rota-verifier(8).");
        return console_finish(g_str_has_suffix(argv[1], "-help") ? EXIT_SUCCESS : 2);
    }
    log_setup("rota-verifier");
    g_autoptr(Jsv) jsv = NULL;
    g_autofree char *script = NULL;
    for (;;) {
        g_auto(Verification) verification = {0};
        if (!receive(&verification)) {
            return EXIT_SUCCESS;
        }
        if (g_strcmp0(script, verification.script) != 0) {
            jsv_free(jsv);
            jsv = jsv_new(verification.script, write_log);
            text_set(&script, verification.script);
        }
        if (!rule(jsv, &verification)) {
            return EXIT_FAILURE;
        }
    }
}
