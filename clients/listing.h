/* listing.h - all the rows that the qmaster has for a query, however many pages they take. */
#pragma once

#include "common/rpc/client.h"

typedef struct {
    const JobView *view;
    const JobSpec *spec;
} JobRow;

/* The rows may be sorted or filtered in place. Unless the query names jobs, their views may share
 * what they point to. */
typedef struct {
    JobRow *val;
    guint len;
    GPtrArray *pages;
} Listing;

/* Appends the rows of PROC_LIST or PROC_HISTORY to a listing, which starts zeroed. */
bool listing_fetch(Listing *listing, Client *client, uint32_t procedure, const JobQuery *query,
                   GError **error);

/* Visits those rows, and keeps only one page of them at a time. */
bool listing_walk(Client *client, uint32_t procedure, const JobQuery *query,
                  void (*visit)(const JobRow *row, void *data), void *data, GError **error);

/* The same for a page at a time, which the visitor may filter. */
typedef bool PageVisitor(Listing *page, void *data, GError **error);
bool listing_walk_pages(Client *client, uint32_t procedure, const JobQuery *query,
                        PageVisitor *visit, void *data, GError **error);

void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)
