#include "clients/listing.h"

typedef struct {
    JobPage sent;
    JobView *twins; /* they borrow from the rows that they are like */
} Page;

static void page_free(void *data)
{
    Page *page = data;
    wire_clear(WIRE(JobPage), &page->sent);
    g_free(page->twins);
    g_free(page);
}

static bool add_row(Listing *listing, const JobPage *page, const JobView *view)
{
    if (view->spec >= page->specs.len) {
        return false;
    }
    *WIRE_PUSH(listing) = (JobRow){view, &page->specs.val[view->spec]};
    return true;
}

static bool add_rows(Listing *listing, Page *page)
{
    const JobPage *sent = &page->sent;
    page->twins = g_new(JobView, sent->twins.len);
    for (guint rows = 0, twins = 0; rows < sent->rows.len || twins < sent->twins.len;) {
        const JobTwin *twin = twins < sent->twins.len ? &sent->twins.val[twins] : NULL;
        JobView *view = NULL;
        if (twin && twin->after == rows && twin->like < rows) {
            view = &page->twins[twins++];
            *view = sent->rows.val[twin->like];
            view->job = twin->job;
            view->spec = twin->spec;
            view->submit_ms = twin->submit_ms;
            view->score = twin->score;
        } else if (rows < sent->rows.len) {
            view = &sent->rows.val[rows++];
        }
        if (!view || !add_row(listing, sent, view)) {
            return false;
        }
    }
    return true;
}

/* Appends one page's rows, and moves the query's cursor on. */
static bool fetch_page(Listing *listing, Client *client, uint32_t procedure, JobQuery *query,
                       GError **error)
{
    if (!listing->pages) {
        listing->pages = g_ptr_array_new_with_free_func(page_free);
    }
    Page *page = g_new0(Page, 1);
    g_ptr_array_add(listing->pages, page);
    query->twins = query->jobs.len == 0;
    if (!client_call(client, procedure, query, &page->sent, error)) {
        return false;
    }
    query->cursor = page->sent.cursor;
    if (query->cursor != 0 && !query->follow) {
        client_ask_early(client, procedure, query);
    }
    return add_rows(listing, page) ||
           error_set(error, ROTA_ERROR_INVALID, "the qmaster's listing is malformed");
}

bool listing_fetch(Listing *listing, Client *client, uint32_t procedure, const JobQuery *query,
                   GError **error)
{
    JobQuery next = *query;
    do {
        if (!fetch_page(listing, client, procedure, &next, error)) {
            return false;
        }
    } while (next.cursor != 0);
    return true;
}

bool listing_walk_pages(Client *client, uint32_t procedure, const JobQuery *query,
                        PageVisitor *visit, void *data, GError **error)
{
    JobQuery next = *query;
    do {
        g_auto(Listing) page = {0};
        if (!fetch_page(&page, client, procedure, &next, error) || !visit(&page, data, error)) {
            return false;
        }
    } while (next.cursor != 0);
    return true;
}

typedef struct {
    void (*visit)(const JobRow *row, void *data);
    void *data;
} RowVisitor;

static bool visit_rows(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    const RowVisitor *visitor = data;
    WIRE_EACH (row, page) {
        visitor->visit(row, visitor->data);
    }
    return true;
}

bool listing_walk(Client *client, uint32_t procedure, const JobQuery *query,
                  void (*visit)(const JobRow *row, void *data), void *data, GError **error)
{
    return listing_walk_pages(client, procedure, query, visit_rows, &(RowVisitor){visit, data},
                              error);
}

void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->pages, g_ptr_array_unref);
    g_clear_pointer(&listing->val, g_free);
    listing->len = 0;
}
