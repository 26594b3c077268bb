#include "qmaster/jobs/id_map.h"

enum { PAGE_IDS = 64 };

typedef struct {
    uint32_t number;
    guint count;
    void **items;
} Page;

/* A search stays in the processor's cache, as that of a tree would not. */
struct IdMap {
    GArray *pages; /* by number */
    guint size;
};

static Page *page_at(const IdMap *map, guint index)
{
    return &g_array_index(map->pages, Page, index);
}

/* The index of the id's page, or of the next one. */
static guint seek(const IdMap *map, uint32_t id)
{
    guint low = 0;
    for (guint high = map->pages->len; low < high;) {
        guint middle = low + (high - low) / 2;
        bool is_before = page_at(map, middle)->number < id / PAGE_IDS;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low;
}

static bool holds(const IdMap *map, guint index, uint32_t id)
{
    return index < map->pages->len && page_at(map, index)->number == id / PAGE_IDS;
}

static void page_clear(void *page)
{
    g_free(((Page *)page)->items);
}

IdMap *id_map_new(void)
{
    GArray *pages = g_array_new(FALSE, FALSE, sizeof(Page));
    g_array_set_clear_func(pages, page_clear);
    return g_memdup2(&(IdMap){pages}, sizeof(IdMap));
}

void id_map_free(IdMap *map)
{
    g_array_unref(map->pages);
    g_free(map);
}

void id_map_set(IdMap *map, uint32_t id, void *item)
{
    guint index = seek(map, id);
    if (!holds(map, index, id)) {
        const Page empty = {id / PAGE_IDS, 0, g_new0(void *, PAGE_IDS)};
        g_array_insert_val(map->pages, index, empty);
    }
    Page *page = page_at(map, index);
    int change = (item != NULL) - (page->items[id % PAGE_IDS] != NULL);
    page->items[id % PAGE_IDS] = item;
    page->count += change;
    map->size += change;
    if (page->count == 0) {
        g_array_remove_index(map->pages, index);
    }
}

void *id_map_get(const IdMap *map, uint32_t id)
{
    guint index = seek(map, id);
    return holds(map, index, id) ? page_at(map, index)->items[id % PAGE_IDS] : NULL;
}

void *id_map_next(const IdMap *map, uint32_t id)
{
    for (guint index = seek(map, id); index < map->pages->len; index++) {
        void *const *items = page_at(map, index)->items;
        for (guint i = holds(map, index, id) ? id % PAGE_IDS : 0; i < PAGE_IDS; i++) {
            if (items[i]) {
                return items[i];
            }
        }
    }
    return NULL;
}

guint id_map_size(const IdMap *map)
{
    return map->size;
}
