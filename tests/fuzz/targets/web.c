/* web.c - the requests of rota web, from where its HTTP library has taken them apart. */
#include "clients/web/routes.h"
#include "clients/web/slurm/rest.h"
#include "common/config_object.h"
#include "tests/fuzz/fuzz.h"

#define SOME_TOKEN "rota_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

static void require_json(const Exchange *exchange)
{
    size_t size = 0;
    const char *bytes = exchange->reply ? g_bytes_get_data(exchange->reply, &size) : NULL;
    if (exchange->file) {
        rewind(exchange->file);
    }
    json_auto_t *reply =
        exchange->file ? json_loadf(exchange->file, 0, NULL) : json_loadb(bytes, size, 0, NULL);
    require(json_is_object(reply));
    const bool has_error =
        json_object_get(reply, "error") || json_array_size(json_object_get(reply, "errors")) > 0;
    require(has_error == (exchange->status >= HTTP_BAD_REQUEST));
}

/* A body that starts with a brace is sent as JSON. */
static void send_request(const char *method, const char *target, const char *body, size_t size)
{
    g_autoptr(Client) client = client_new();
    g_auto(GStrv) parts = g_strsplit_set(target, "?&", -1);
    g_auto(Exchange) exchange = {client, method, text_or(*parts, "/"),
                                 .body = g_string_new_len(body, (gssize)size)};
    for (char **part = parts + (*parts != NULL); *part; part++) {
        const size_t length = strcspn(*part, "=");
        *WIRE_PUSH(&exchange.query) = (Attribute){
            g_strndup(*part, length), g_strdup(*part + length + ((*part)[length] != '\0'))};
    }
    attributes_set(&exchange.headers, "authorization", "Bearer " SOME_TOKEN);
    attributes_set(&exchange.headers, "content-type",
                   *body == '{' ? "application/json" : "text/plain");
    if (routes_admit(&exchange, false)) {
        routes_respond(&exchange);
    }
    require(exchange.status >= HTTP_OK && exchange.type);
    if (g_str_equal(exchange.type, "application/json")) {
        require_json(&exchange);
    }
}

/* The method, a space and the target make the first line. */
static void request(const Input *input)
{
    const size_t length = strcspn(input->text, "\n");
    const size_t skipped = MIN(length + 1, input->size);
    g_autofree char *method = g_strndup(input->text, length);
    char *target = strchr(method, ' ');
    if (target) {
        *target++ = '\0';
        send_request(method, target, input->text + skipped, input->size - skipped);
    }
}

static void job(const Input *input)
{
    send_request("POST", "/api/v1/jobs", input->text, input->size);
}

static void slurm_job(const Input *input)
{
    send_request("POST", SLURM_API "/job/submit", input->text, input->size);
}

const Parser fuzz_web[] = {{"request", request}, {"job", job}, {"slurm-job", slurm_job}, {0}};
