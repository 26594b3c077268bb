#include "clients/listing.h"

static void free_page(void *page)
{
    wire_clear(WIRE(JobPage), page);
    g_free(page);
}

/* Appends one page's rows, and moves the query's cursor on. */
static bool fetch_page(Listing *listing, Client *client, uint32_t procedure, JobQuery *query,
                       GError **error)
{
    if (!listing->pages) {
        listing->pages = g_ptr_array_new_with_free_func(free_page);
    }
    JobPage *page = g_new0(JobPage, 1);
    g_ptr_array_add(listing->pages, page);
    if (!client_call(client, procedure, query, page, error)) {
        return false;
    }
    WIRE_EACH (view, &page->rows) {
        if (view->spec >= page->specs.len) {
            return error_set(error, ROTA_ERROR_INVALID, "the qmaster's listing is malformed");
        }
        *WIRE_PUSH(listing) = (JobRow){view, &page->specs.val[view->spec]};
    }
    query->cursor = page->cursor;
    return true;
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

bool listing_walk(Client *client, uint32_t procedure, const JobQuery *query,
                  void (*visit)(const JobRow *row, void *data), void *data, GError **error)
{
    JobQuery next = *query;
    do {
        g_auto(Listing) page = {0};
        if (!fetch_page(&page, client, procedure, &next, error)) {
            return false;
        }
        WIRE_EACH (row, &page) {
            visit(row, data);
        }
    } while (next.cursor != 0);
    return true;
}

void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->pages, g_ptr_array_unref);
    g_clear_pointer(&listing->val, g_free);
    listing->len = 0;
}
