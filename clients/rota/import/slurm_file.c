#include "clients/rota/import/slurm_file.h"

#include "clients/dialect/script.h"
#include "clients/dialect/values.h"
#include "common/text.h"

enum { MAX_DEPTH = 16, MAX_FILES = 4096, MAX_MEBIBYTES = 16 };

typedef struct {
    ConfigObjectList *lines;
    ConfigObjectList defaults; /* one of each kind */
    char *folder;              /* of the first file, where a relative Include starts */
    char *cluster;             /* for %c */
    int files;
    size_t bytes;
} Reading;

const char *slurm_line_get(const ConfigObject *line, const char *key)
{
    const char *value = NULL;
    WIRE_EACH (word, &line->attributes) {
        value = g_ascii_strcasecmp(word->name, key) == 0 ? word->value : value;
    }
    return value;
}

char *slurm_line_take(ConfigObject *line, const char *key)
{
    char *value = g_strdup(slurm_line_get(line, key));
    guint kept = 0;
    WIRE_EACH (word, &line->attributes) {
        if (g_ascii_strcasecmp(word->name, key) == 0) {
            wire_clear(WIRE(Attribute), word);
        } else {
            line->attributes.val[kept++] = *word;
        }
    }
    line->attributes.len = kept;
    return value;
}

bool slurm_line_blame(const ConfigObject *line, GError **error)
{
    g_prefix_error(error, "%s: ", line->origin);
    return false;
}

bool slurm_line_take_number(ConfigObject *line, const char *key, int64_t *number, GError **error)
{
    g_autofree char *text = slurm_line_take(line, key);
    if (text && !value_parse_integer(text, 0, G_MAXUINT32, number, error)) {
        g_prefix_error(error, "%s: ", key);
        return slurm_line_blame(line, error);
    }
    return true;
}

static bool split_words(const char *text, ConfigObject *line, GError **error)
{
    g_autoptr(GRegex) word = g_regex_new("([\\w.]+)\\s*=\\s*(?|\"([^\"]*)\"|(\\S*))\\s*",
                                         G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    for (int length = 0; *text; text += length) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(word, text, 0, &match) || line->attributes.len == MAX_ITEMS) {
            return error_set(error, ROTA_ERROR_INVALID, "\"%.40s\" is not like KEY=VALUE", text);
        }
        Attribute pair = {g_match_info_fetch(match, 1), g_match_info_fetch(match, 2)};
        g_free(slurm_line_take(line, pair.name));
        *WIRE_PUSH(&line->attributes) = pair;
        g_match_info_fetch_pos(match, 0, NULL, &length);
    }
    return true;
}

static bool add_line(Reading *reading, const char *text, const char *origin, GError **error)
{
    g_auto(ConfigObject) line = {.origin = g_strdup(origin)};
    if (!split_words(text, &line, error)) {
        return slurm_line_blame(&line, error);
    }
    line.kind = g_ascii_strdown(line.attributes.val->name, -1);
    bool is_default = value_is_one_of(line.kind, "nodename|partitionname") &&
                      value_is_one_of(line.attributes.val->value, "default");
    if (slurm_line_get(&line, "ClusterName")) {
        g_free(reading->cluster);
        reading->cluster = g_ascii_strdown(slurm_line_get(&line, "ClusterName"), -1);
    }
    ConfigObject *defaults = config_objects_find(&reading->defaults, line.kind, NULL);
    defaults = defaults ? defaults : config_objects_add(&reading->defaults, line.kind, NULL);
    WIRE_EACH (word, &defaults->attributes) {
        if (!slurm_line_get(&line, word->name)) {
            attributes_set(&line.attributes, word->name, word->value);
        }
    }
    ConfigObject *place = is_default ? defaults : WIRE_PUSH(reading->lines);
    wire_clear_ConfigObject(place);
    *place = line;
    line = (ConfigObject){0};
    return true;
}

static bool read_file(Reading *reading, const char *path, int depth, GError **error);

static bool include(Reading *reading, const char *name, const char *origin, int depth,
                    GError **error)
{
    if (depth == MAX_DEPTH || ++reading->files > MAX_FILES) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "%s: Include passes the limit of %d levels or %d files; does a file "
                         "include itself?",
                         origin, MAX_DEPTH, MAX_FILES);
    }
    g_autoptr(GString) filled = g_string_new(name);
    g_string_replace(filled, "%c", text_or(reading->cluster, "%c"), 0);
    g_autofree char *path =
        *name == '/' ? g_strdup(filled->str) : g_build_filename(reading->folder, filled->str, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        return error_set(error, ROTA_ERROR_INVALID, "%s: there is no file %s", origin, path);
    }
    return read_file(reading, path, depth + 1, error);
}

/* Appends a line without its comment. Returns true if the next line continues it. */
static bool append_part(GString *whole, const char *part)
{
    for (; *part && *part != '#'; part++) {
        part += part[0] == '\\' && part[1] == '#';
        g_string_append_c(whole, *part);
    }
    while (whole->len > 0 && g_ascii_isspace(whole->str[whole->len - 1])) {
        g_string_truncate(whole, whole->len - 1);
    }
    bool continues = whole->len > 0 && whole->str[whole->len - 1] == '\\';
    g_string_truncate(whole, whole->len - continues);
    return continues;
}

static bool read_file(Reading *reading, const char *path, int depth, GError **error)
{
    g_autofree char *text = script_read(path, error);
    if (!text) {
        return false;
    }
    reading->bytes += strlen(text);
    if (reading->bytes > MAX_MEBIBYTES << 20) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "%s: the included files pass the limit of %d MiB in all", path,
                         MAX_MEBIBYTES);
    }
    g_auto(GStrv) parts = g_strsplit(text, "\n", -1);
    for (guint i = 0; parts[i]; i++) {
        g_autofree char *origin = g_strdup_printf("%s:%u", path, i + 1);
        g_autoptr(GString) whole = g_string_new(NULL);
        while (append_part(whole, parts[i]) && parts[i + 1]) {
            i++;
        }
        g_auto(GStrv) included =
            g_regex_split_simple("^include\\s+\"?([^=\"]+)\"?$", g_strchug(whole->str),
                                 G_REGEX_RAW | G_REGEX_CASELESS, 0);
        if (g_strv_length(included) > 1
                ? !include(reading, included[1], origin, depth, error)
                : *whole->str && !add_line(reading, whole->str, origin, error)) {
            return false;
        }
    }
    return true;
}

bool slurm_file_read(const char *path, ConfigObjectList *lines, GError **error)
{
    Reading reading = {lines, .folder = g_path_get_dirname(path)};
    bool read = read_file(&reading, path, 0, error);
    wire_clear_ConfigObjectList(&reading.defaults);
    g_free(reading.folder);
    g_free(reading.cluster);
    return read;
}
