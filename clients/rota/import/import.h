/* import.h - the parts of `rota import`. */
#pragma once

#include "common/config_object.h"
#include "common/error.h"

/* A configuration that is being carried over. */
typedef struct {
    ConfigEdit edit; /* only its objects */
    TextList losses; /* all that is not carried over as it was, in plain words */
} Cargo;

void cargo_clear(Cargo *cargo);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cargo, cargo_clear)

/* The object, which is added if it is new. The pointer lasts until the next is added. */
ConfigObject *cargo_object(Cargo *cargo, const char *kind, const char *name);

#define cargo_lose(cargo, ...) (*WIRE_PUSH(&(cargo)->losses) = g_strdup_printf(__VA_ARGS__))

/* Takes out, as losses, the least that a qmaster would refuse, and brings the rest to normal form.
 * `complete`, which may be NULL, gets it with the built-in objects and the defaults. */
bool cargo_vet(Cargo *cargo, Config *complete, GError **error);

/* `qconf` is NULL for the first on PATH that is not Rota's. */
bool import_gridengine(const char *qconf, Cargo *cargo, GError **error);

/* `gres` is NULL for the gres.conf beside slurm.conf, if there is one. */
bool import_slurm(const char *path, const char *gres, Cargo *cargo, GError **error);

/* Fails with no error if it has only left lines out, and said so. */
bool import_accounting(char **paths, uint32_t id_offset, GError **error);
