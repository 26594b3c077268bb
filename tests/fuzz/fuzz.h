/* fuzz.h - what the fuzz targets share.
 *
 * A target is a table of parsers, and an input's first byte picks the row. Whole commands run here
 * too, so all that would reach outside the process has a stand-in. The linker puts each function
 * named __wrap_NAME in the place of NAME.
 */
#pragma once

#include "common/error.h"
#include "common/text.h"
#include "common/wire.h"

#define STANDS_IN_FOR(name) __typeof__(name) __wrap_##name, __real_##name

/* The bytes after the first. A NUL follows them, so a parser of text needs no size. */
typedef struct {
    const char *text;
    size_t size;
    const char *parser; /* its name */
} Input;

typedef struct {
    const char *name; /* by which the kept inputs know it */
    void (*parse)(const Input *input);
} Parser;

/* Each ends with a zeroed row. */
extern const Parser fuzz_directives[], fuzz_options[], fuzz_units[], fuzz_hostlists[],
    fuzz_expressions[], fuzz_qconf[], fuzz_rpc[], fuzz_spool[], fuzz_web[];

typedef struct {
    const char *name;
    const Parser *parsers;
} FuzzTarget;

extern const FuzzTarget fuzz_targets[];

/* Ends the process if there is none of that name. */
const FuzzTarget *fuzz_target(const char *name);
const Parser *fuzz_parser(const FuzzTarget *target, uint8_t first_byte);
void fuzz_run(const FuzzTarget *target, const uint8_t *data, size_t size);

/* Gives the process a fixed clock and environment, and no output. fuzz_run() does so itself. */
void fuzz_start(void);

/* A property that no input may break. */
#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
G_NORETURN void fuzz_fail(const char *file, int line, const char *what);

/* Whether a parser took its input. One that did not must have said why. Clears the error. */
bool fuzz_took(bool taken, GError **error);

/* Requires that a value can be sent, and is then the same. */
void fuzz_require_sendable(WireType type, const void *value);

/* Decodes a value, and requires that of it. */
void fuzz_decode(WireType type, uint32_t format, const void *data, size_t size);

/* ---- files.c: each file that is opened, and each program's output, is the next of a list ---- */

/* Form feeds part the files of a text. */
void files_offer(const char *text);
void files_offer_bytes(const void *data, size_t size);

/* Makes a file of that name seem to lie in the home folder. */
void files_offer_defaults(const char *name);

/* Until the next offer, files are real again. */
void files_withdraw(void);

/* ---- commands.c ---- */

/* Runs a command against the stage, with a word on each line of `words`, and returns its status. */
int command_run(const char *name, const char *words);

/* The same for the input's parser. A form feed starts its files. */
void command_parse_input(const Input *input);

/* Runs one of the commands that show the cluster. */
void command_look(guint choice);

/* ---- targets/tasks.c ---- */

void tasks_parse_frames(const Input *input);
void tasks_parse_pmi(const Input *input);

/* ---- host.c: the parsers of the execd and its shepherds, whose names clash with the qmaster's
 * ---- */

void host_read_launch(const Launch *launch, const char *hook);
void host_parse_hook(const Input *input);
void host_parse_cpus(const Input *input);
void host_parse_sensor(const Input *input);
void host_parse_message(const Input *input);
void host_parse_run_folder(const Input *input);
