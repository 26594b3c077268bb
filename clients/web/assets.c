#include "clients/web/assets.h"

#include "clients/embed.h"

EMBED(openapi_json, "clients/web/openapi.json");
EMBED(api_js, "clients/web/dashboard/api.js");
EMBED(chart_js, "clients/web/dashboard/chart.js");
EMBED(cluster_js, "clients/web/dashboard/cluster.js");
EMBED(dom_js, "clients/web/dashboard/dom.js");
EMBED(hosts_js, "clients/web/dashboard/hosts.js");
EMBED(icon_svg, "clients/web/dashboard/icon.svg");
EMBED(index_html, "clients/web/dashboard/index.html");
EMBED(job_js, "clients/web/dashboard/job.js");
EMBED(jobs_js, "clients/web/dashboard/jobs.js");
EMBED(main_js, "clients/web/dashboard/main.js");
EMBED(owners_js, "clients/web/dashboard/owners.js");
EMBED(parts_js, "clients/web/dashboard/parts.js");
EMBED(session_js, "clients/web/dashboard/session.js");
EMBED(shares_js, "clients/web/dashboard/shares.js");
EMBED(style_css, "clients/web/dashboard/style.css");
EMBED(words_js, "clients/web/dashboard/words.js");

#define SCRIPT "text/javascript; charset=utf-8"

typedef struct {
    const char *path;
    const char *type;
    const char *text;
} Asset;

static const Asset assets[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/openapi.json", "application/json", openapi_json},
    {"/icon.svg", "image/svg+xml", icon_svg},
    {"/style.css", "text/css; charset=utf-8", style_css},
    {"/api.js", SCRIPT, api_js},
    {"/chart.js", SCRIPT, chart_js},
    {"/cluster.js", SCRIPT, cluster_js},
    {"/dom.js", SCRIPT, dom_js},
    {"/hosts.js", SCRIPT, hosts_js},
    {"/job.js", SCRIPT, job_js},
    {"/jobs.js", SCRIPT, jobs_js},
    {"/main.js", SCRIPT, main_js},
    {"/owners.js", SCRIPT, owners_js},
    {"/parts.js", SCRIPT, parts_js},
    {"/session.js", SCRIPT, session_js},
    {"/shares.js", SCRIPT, shares_js},
    {"/words.js", SCRIPT, words_js},
};

static const Asset *find(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (g_str_equal(assets[i].path, path)) {
            return &assets[i];
        }
    }
    return NULL;
}

bool assets_have(const char *path)
{
    return find(path) != NULL;
}

bool get_asset(Exchange *exchange, G_GNUC_UNUSED GError **error)
{
    const Asset *asset = find(exchange->path);
    return exchange_reply_text(exchange, asset->type, g_string_new(asset->text));
}
