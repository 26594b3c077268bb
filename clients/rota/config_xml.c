#include "clients/rota/config_xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILE_MIB = 4, MAX_FILE_BYTES = MAX_FILE_MIB << 20 };

typedef enum { IN_DOCUMENT, IN_CLUSTER, IN_OBJECT, IN_CHILD } Depth;

/* How libxml2 hands over an attribute. */
typedef struct {
    const char *name;
    const char *prefix;
    const char *uri;
    const char *value;
    const char *value_end;
} RawAttribute;

typedef struct {
    const char *path;
    xmlParserCtxt *parser;
    ConfigObjectList *objects;
    Depth depth;
    GError *error;
    const char *unread;
    size_t unread_size;
} Reader;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlBuffer, xmlBufferFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

/* ---- Reading ---- */

static int current_line(const Reader *reader)
{
    return MAX(xmlSAX2GetLineNumber(reader->parser), 1);
}

/* Keeps the first cause only. */
G_GNUC_PRINTF(3, 4) static void refuse_at(Reader *reader, int line, const char *format, ...)
{
    if (!reader->error) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *cause = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        error_fill(&reader->error, ROTA_ERROR_INVALID, NULL, "%s:%d: %s", reader->path, line,
                   cause);
    }
}

#define refuse(reader, ...) refuse_at(reader, current_line(reader), __VA_ARGS__)

static void take_attributes(Reader *reader, AttributeList *list, const RawAttribute *raw, int count)
{
    for (int i = 0; i < count && !reader->error; i++) {
        size_t length = raw[i].value_end - raw[i].value;
        if (raw[i].prefix) {
            refuse(reader, "%s:%s: the configuration has no namespaces", raw[i].prefix,
                   raw[i].name);
        } else if (i == MAX_ITEMS) {
            refuse(reader, "an element has more attributes than the limit of %d", MAX_ITEMS);
        } else if (strlen(raw[i].name) > MAX_NAME) {
            refuse(reader, "an attribute's name is longer than the limit of %d bytes", MAX_NAME);
        } else if (length > MAX_TEXT) {
            refuse(reader, "%s is longer than the limit of %d bytes", raw[i].name, MAX_TEXT);
        } else {
            *WIRE_PUSH(list) = (Attribute){g_strdup(raw[i].name), g_strndup(raw[i].value, length)};
        }
    }
}

static void take_element(Reader *reader, const char *kind, const RawAttribute *raw, int count)
{
    ConfigObjectList *objects = reader->objects;
    ConfigObject *parent = reader->depth == IN_OBJECT ? &objects->val[objects->len - 1] : NULL;
    if ((parent ? parent->children.len : objects->len) == MAX_LIST) {
        refuse(reader, "there are more elements than the limit of %d", MAX_LIST);
        return;
    }
    char *origin = g_strdup_printf("%s:%d", reader->path, current_line(reader));
    if (parent) {
        ConfigChild *child = WIRE_PUSH(&parent->children);
        *child = (ConfigChild){.kind = g_strdup(kind), .origin = origin};
        take_attributes(reader, &child->attributes, raw, count);
    } else {
        ConfigObject *object = config_objects_add(objects, kind, NULL);
        object->origin = origin;
        take_attributes(reader, &object->attributes, raw, count);
    }
}

static void on_start(void *data, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                     const xmlChar *uri, G_GNUC_UNUSED int namespace_count,
                     G_GNUC_UNUSED const xmlChar **namespaces, int count,
                     G_GNUC_UNUSED int defaulted_count, const xmlChar **attributes)
{
    Reader *reader = data;
    const char *kind = (const char *)name;
    const RawAttribute *raw = (const RawAttribute *)attributes;
    if (strlen(kind) > MAX_NAME) {
        refuse(reader, "an element's name is longer than the limit of %d bytes", MAX_NAME);
    } else if (uri) {
        refuse(reader, "<%s> is in a namespace, and the configuration has none; remove xmlns",
               kind);
    } else if (reader->depth == IN_CHILD) {
        refuse(reader,
               "<%s> is nested too deeply, past the limit of 3; does an element before it lack its "
               "\"/>\"?",
               kind);
    } else if (reader->depth != IN_DOCUMENT) {
        take_element(reader, kind, raw, count);
    } else if (!g_str_equal(kind, "cluster")) {
        refuse(reader, "the outermost element is <%s>; put <cluster> around it", kind);
    } else if (count > 0) {
        refuse(reader, "<cluster> takes no attributes; remove %s", raw->name);
    }
    reader->depth++;
    if (reader->error) {
        xmlStopParser(reader->parser);
    }
}

static void on_end(void *data, G_GNUC_UNUSED const xmlChar *name,
                   G_GNUC_UNUSED const xmlChar *prefix, G_GNUC_UNUSED const xmlChar *uri)
{
    ((Reader *)data)->depth--;
}

static void on_text(void *data, const xmlChar *characters, int length)
{
    g_autofree char *copy = g_strndup((const char *)characters, length);
    char *text = g_strchug(copy);
    if (*text) {
        /* The parser stands at the end of the text. */
        int line = current_line(data);
        for (const char *at = text; *at; at++) {
            line -= *at == '\n';
        }
        text[strcspn(text, "\n")] = '\0';
        refuse_at(data, MAX(line, 1),
                  "unexpected text \"%.40s\"; values go in attributes, and notes in <!-- -->",
                  text);
    }
}

static void on_doctype(void *data, G_GNUC_UNUSED const xmlChar *name,
                       G_GNUC_UNUSED const xmlChar *public_id,
                       G_GNUC_UNUSED const xmlChar *system_id)
{
    Reader *reader = data;
    refuse(reader, "DTDs and entities are not read; remove the DOCTYPE");
    xmlStopParser(reader->parser);
}

static void on_error(void *data, xmlError *problem)
{
    if (problem->level >= XML_ERR_ERROR) {
        g_autofree char *cause = g_strdelimit(g_strdup(problem->message), "\n", ' ');
        refuse(data, "%s", g_strchomp(cause));
    }
}

/* libxml2 compares each attribute of a tag with every other before it hands over any, which takes
 * minutes for a huge tag. So it gets the text in pieces, and no more once a tag has too many. */
static int feed(void *data, char *buffer, int room)
{
    enum { POINTERS_EACH = 5, SLACK = 4 }; /* its table of them grows by doubling */
    Reader *reader = data;
    const xmlParserCtxt *parser = reader->parser;
    if (parser && MAX(parser->maxatts / POINTERS_EACH, parser->nsNr) > SLACK * MAX_ITEMS) {
        refuse(reader, "an element has more attributes than the limit of %d", MAX_ITEMS);
    }
    const size_t size = reader->error ? 0 : MIN((size_t)room, reader->unread_size);
    memcpy(buffer, reader->unread, size);
    reader->unread += size;
    reader->unread_size -= size;
    return (int)size;
}

/* Gives up to one byte more than the limit. */
static GBytes *read_file(const char *path, GError **error)
{
    g_autoptr(FILE) file = fopen(g_str_equal(path, "-") ? "/dev/stdin" : path, "re");
    g_autofree char *content = g_malloc(MAX_FILE_BYTES + 1);
    size_t size = file ? fread(content, 1, MAX_FILE_BYTES + 1, file) : 0;
    if (!file || ferror(file)) {
        error_fill_errno(error, "%s", path);
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&content), size);
}

bool config_xml_read(const char *path, ConfigObjectList *objects, GError **error)
{
    g_autoptr(GBytes) content = read_file(path, error);
    if (!content) {
        return false;
    }
    size_t size = g_bytes_get_size(content);
    if (size == 0) {
        return error_set(error, ROTA_ERROR_INVALID, "%s:1: the file is empty; it needs a <cluster>",
                         path);
    }
    if (size > MAX_FILE_BYTES) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "%s: the file is larger than the limit of %d MiB; split it", path,
                         MAX_FILE_MIB);
    }

    Reader reader = {path, .objects = objects, .unread = g_bytes_get_data(content, NULL),
                     .unread_size = size};
    g_autoptr(xmlParserCtxt) parser =
        xmlCreateIOParserCtxt(NULL, NULL, feed, NULL, &reader, XML_CHAR_ENCODING_NONE);
    reader.parser = parser;
    /* With no DTD, the only entities to replace are XML's own, such as &amp;. */
    xmlCtxtUseOptions(parser, XML_PARSE_NONET | XML_PARSE_NOENT);
    *parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                   .startElementNs = on_start,
                                   .endElementNs = on_end,
                                   .characters = on_text,
                                   .cdataBlock = on_text,
                                   .internalSubset = on_doctype};
    parser->userData = &reader;
    xmlSetStructuredErrorFunc(&reader, (xmlStructuredErrorFunc)on_error);
    if (xmlParseDocument(parser) != 0) {
        refuse(&reader, "this is not well-formed XML");
    }
    xmlSetStructuredErrorFunc(NULL, NULL);
    if (reader.error) {
        g_propagate_error(error, reader.error);
    }
    return !reader.error;
}

/* ---- Writing ---- */

static xmlNode *add_element(xmlNode *parent, const char *kind, const AttributeList *attributes)
{
    xmlNode *element = xmlNewChild(parent, NULL, BAD_CAST kind, NULL);
    WIRE_EACH (attribute, attributes) {
        xmlNewProp(element, BAD_CAST attribute->name, BAD_CAST attribute->value);
    }
    return element;
}

static xmlDoc *make_document(const ConfigObjectList *objects)
{
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    document->encoding = xmlStrdup(BAD_CAST "UTF-8");
    xmlNode *root = xmlNewDocNode(document, NULL, BAD_CAST "cluster", NULL);
    xmlDocSetRootElement(document, root);
    WIRE_EACH (object, objects) {
        xmlNode *element = add_element(root, object->kind, &object->attributes);
        WIRE_EACH (child, &object->children) {
            add_element(element, child->kind, &child->attributes);
        }
    }
    return document;
}

static char *format_element(xmlNode *element)
{
    g_autoptr(xmlBuffer) buffer = xmlBufferCreate();
    xmlNodeDump(buffer, element->doc, element, 0, 1);
    return g_strdup((const char *)xmlBufferContent(buffer));
}

char *config_xml_format(const ConfigObjectList *objects)
{
    g_autoptr(xmlDoc) document = make_document(objects);
    g_autofree char *cluster = format_element(xmlDocGetRootElement(document));
    return g_strdup_printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n%s\n", cluster);
}

char *config_xml_format_object(const ConfigObject *object)
{
    const ConfigObjectList one = {1, (ConfigObject *)object};
    g_autoptr(xmlDoc) document = make_document(&one);
    return format_element(xmlDocGetRootElement(document)->children);
}
