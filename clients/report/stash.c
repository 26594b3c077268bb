#include "clients/report/stash.h"

#include "common/wire.h"

#include <stdio.h>
#include <stdio_ext.h>

/* From this size on, glibc grows a block by mapping, and copies nothing. */
enum { FIRST_SIZE = 1 << 20 };

struct Stash {
    FILE *output; /* the real one, while the stash is open */
    GString *text;
    LIST_OF(size_t) ends;
};

static ssize_t keep(void *text, const char *bytes, size_t size)
{
    g_string_append_len(text, bytes, (gssize)size);
    return (ssize_t)size;
}

Stash *stash_open(void)
{
    Stash *stash = g_new(Stash, 1);
    *stash = (Stash){stdout, g_string_sized_new(FIRST_SIZE)};
    FILE *stream = fopencookie(stash->text, "w", (cookie_io_functions_t){.write = keep});
    g_assert(stream);
    stdout = stream;
    return stash;
}

void stash_close(Stash *stash)
{
    if (stash->output) {
        fclose(stdout);
        stdout = g_steal_pointer(&stash->output);
    }
}

void stash_free(Stash *stash)
{
    if (stash) {
        stash_close(stash);
        g_string_free(stash->text, TRUE);
        g_free(stash->ends.val);
        g_free(stash);
    }
}

guint stash_cut(Stash *stash)
{
    *WIRE_PUSH(&stash->ends) = stash->text->len + __fpending(stdout);
    return stash->ends.len - 1;
}

void stash_show(const Stash *stash, guint piece)
{
    size_t start = piece > 0 ? stash->ends.val[piece - 1] : 0;
    fwrite_unlocked(stash->text->str + start, 1, stash->ends.val[piece] - start, stdout);
}
