/* id_map.h - maps ids to pointers, in the order of the ids. Neighbours share a page. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct IdMap IdMap;

IdMap *id_map_new(void);
void id_map_free(IdMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IdMap, id_map_free)

/* NULL takes the id out. */
void id_map_set(IdMap *map, uint32_t id, void *item);
void *id_map_get(const IdMap *map, uint32_t id);

/* The item with the lowest id that is at least `id`, or NULL. */
void *id_map_next(const IdMap *map, uint32_t id);

guint id_map_size(const IdMap *map);
