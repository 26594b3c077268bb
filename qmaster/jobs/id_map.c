#include "qmaster/jobs/id_map.h"

enum { PAGE_IDS = 64 };

typedef struct {
    guint count;
    void *items[PAGE_IDS];
} Page;

struct IdMap {
    GTree *pages;
    guint size;
};

static int by_number(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return (one > other) - (one < other);
}

static void *key_of(uint32_t id)
{
    return GUINT_TO_POINTER(id / PAGE_IDS);
}

IdMap *id_map_new(void)
{
    return g_memdup2(&(IdMap){g_tree_new_full(by_number, NULL, NULL, g_free)}, sizeof(IdMap));
}

void id_map_free(IdMap *map)
{
    g_tree_unref(map->pages);
    g_free(map);
}

void id_map_set(IdMap *map, uint32_t id, void *item)
{
    Page *page = g_tree_lookup(map->pages, key_of(id));
    if (!page) {
        page = g_new0(Page, 1);
        g_tree_insert(map->pages, key_of(id), page);
    }
    int change = (item != NULL) - (page->items[id % PAGE_IDS] != NULL);
    page->items[id % PAGE_IDS] = item;
    page->count += change;
    map->size += change;
    if (page->count == 0) {
        g_tree_remove(map->pages, key_of(id));
    }
}

void *id_map_get(const IdMap *map, uint32_t id)
{
    const Page *page = g_tree_lookup(map->pages, key_of(id));
    return page ? page->items[id % PAGE_IDS] : NULL;
}

void *id_map_next(const IdMap *map, uint32_t id)
{
    for (GTreeNode *node = g_tree_lower_bound(map->pages, key_of(id)); node;
         node = g_tree_node_next(node)) {
        const Page *page = g_tree_node_value(node);
        for (guint i = g_tree_node_key(node) == key_of(id) ? id % PAGE_IDS : 0; i < PAGE_IDS; i++) {
            if (page->items[i]) {
                return page->items[i];
            }
        }
    }
    return NULL;
}

guint id_map_size(const IdMap *map)
{
    return map->size;
}
