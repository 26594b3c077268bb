#include "clients/listing.h"

static void free_page(void *page)
{
    wire_clear(WIRE(JobPage), page);
    g_free(page);
}

bool listing_fetch(Listing *listing, Client *client, uint32_t procedure, const JobQuery *query,
                   GError **error)
{
    if (!listing->pages) {
        listing->pages = g_ptr_array_new_with_free_func(free_page);
    }

    JobQuery next = *query;
    do {
        JobPage *page = g_new0(JobPage, 1);
        g_ptr_array_add(listing->pages, page);
        if (!client_call(client, procedure, &next, page, error)) {
            return false;
        }
        WIRE_EACH (view, &page->rows) {
            if (view->spec >= page->specs.len) {
                return error_set(error, ROTA_ERROR_INVALID, "the qmaster's listing is malformed");
            }
            *WIRE_PUSH(listing) = (JobRow){view, &page->specs.val[view->spec]};
        }
        next.cursor = page->cursor;
    } while (next.cursor != 0);
    return true;
}

void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->pages, g_ptr_array_unref);
    g_clear_pointer(&listing->val, g_free);
    listing->len = 0;
}
