#include "clients/gridengine/accounting/logbook.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int Descriptor;

static void descriptor_close(Descriptor *fd)
{
    if (*fd >= 0) {
        close(g_steal_fd(fd));
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Descriptor, descriptor_close)

/* Its text has a fixed size and lies in one sector, so it is replaced whole in place. */
typedef struct {
    uint64_t cursor;
    uint64_t inode;
    uint64_t offset;
} Mark;

enum { MARK_DIGITS = 20, MARK_SIZE = 3 * (MARK_DIGITS + 1) };

struct Logbook {
    char *path;
    const char *header;
    int mark_fd;
    Mark mark;
};

static bool read_mark(Logbook *book)
{
    char text[MARK_SIZE + 1] = "";
    ssize_t size = pread(book->mark_fd, text, sizeof text, 0);
    uint64_t *numbers[] = {&book->mark.cursor, &book->mark.inode, &book->mark.offset};
    bool valid = size == MARK_SIZE;
    for (size_t i = 0; valid && i < G_N_ELEMENTS(numbers); i++) {
        char *digits = text + i * (MARK_DIGITS + 1);
        digits[MARK_DIGITS] = '\0';
        valid = g_ascii_string_to_unsigned(digits, 10, 0, UINT64_MAX, numbers[i], NULL);
    }
    return valid || size == 0;
}

/* A mark that is lost in a crash only makes the next start compare more, if it is in the same file
 * as the one before. */
static bool write_mark(Logbook *book, Mark mark, GError **error)
{
    char text[MARK_SIZE + 1];
    g_snprintf(text, sizeof text, "%020" PRIu64 " %020" PRIu64 " %020" PRIu64 "\n", mark.cursor,
               mark.inode, mark.offset);
    bool has_jumped = mark.cursor == book->mark.cursor;
    if (pwrite(book->mark_fd, text, MARK_SIZE, 0) != MARK_SIZE ||
        (has_jumped && fdatasync(book->mark_fd) != 0)) {
        return error_set_errno(error, "can't write %s.cursor", book->path);
    }
    book->mark = mark;
    return true;
}

static bool write_all(const Logbook *book, int fd, const char *text, size_t size, GError **error)
{
    while (size > 0) {
        ssize_t count = write(fd, text, size);
        if (count < 0) {
            return error_set_errno(error, "can't write %s", book->path);
        }
        text += count;
        size -= count;
    }
    return true;
}

/* Opens the current file so that a line can start at its end. Returns -1 on failure. */
static int open_current(const Logbook *book, struct stat *status, GError **error)
{
    g_auto(Descriptor) fd = open(book->path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    char last = '\n';
    if (fd < 0 || fstat(fd, status) != 0 ||
        (status->st_size > 0 && pread(fd, &last, 1, status->st_size - 1) < 0)) {
        error_fill_errno(error, "can't open %s", book->path);
        return -1;
    }
    const char *start = status->st_size == 0 ? book->header : last == '\n' ? "" : "\n";
    status->st_size += (off_t)strlen(start);
    return write_all(book, fd, start, strlen(start), error) ? g_steal_fd(&fd) : -1;
}

static int open_if_marked(const Logbook *book, const char *path)
{
    struct stat status;
    bool is_marked =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == book->mark.inode;
    return is_marked ? open(path, O_RDWR | O_APPEND | O_CLOEXEC) : -1;
}

/* The file that the mark is in, which may have been renamed in its folder. Returns -1 if none. */
static int open_marked(const Logbook *book)
{
    int fd = open_if_marked(book, book->path);
    g_autofree char *folder = g_path_get_dirname(book->path);
    g_autoptr(GDir) entries = fd < 0 ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; fd < 0 && entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        fd = open_if_marked(book, path);
    }
    return fd;
}

/* How much of the lines stands after the mark already; 0 if something else does. */
static size_t count_written(const Logbook *book, int fd, const GString *lines)
{
    g_autofree char *found = g_malloc(lines->len);
    ssize_t size = fd < 0 ? 0 : pread(fd, found, lines->len, (off_t)book->mark.offset);
    return size > 0 && memcmp(found, lines->str, size) == 0 ? size : 0;
}

bool logbook_append(Logbook *book, const GString *lines, uint64_t next_cursor, GError **error)
{
    if (lines->len == 0) {
        /* So that what was passed over, such as an import, is not read again at each start. */
        return next_cursor == book->mark.cursor ||
               write_mark(book, (Mark){next_cursor, book->mark.inode, book->mark.offset}, error);
    }
    /* An append that was cut short is finished in the file where it began. */
    g_auto(Descriptor) fd = open_marked(book);
    size_t written = count_written(book, fd, lines);
    if (written == 0) {
        struct stat status;
        descriptor_close(&fd);
        if ((fd = open_current(book, &status, error)) < 0) {
            return false;
        }
        Mark end = {book->mark.cursor, status.st_ino, status.st_size};
        if (memcmp(&end, &book->mark, sizeof end) != 0 && !write_mark(book, end, error)) {
            return false;
        }
    }
    return write_all(book, fd, lines->str + written, lines->len - written, error) &&
           (fdatasync(fd) == 0 || error_set_errno(error, "can't write %s", book->path)) &&
           write_mark(book, (Mark){next_cursor, book->mark.inode, book->mark.offset + lines->len},
                      error);
}

/* A power loss can leave the file's new length without its data, which then reads as zeros. */
static bool trim_zeros(const Logbook *book, GError **error)
{
    g_auto(Descriptor) fd = open_marked(book);
    const off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    off_t end = size;
    for (char last = 0; end > 0 && pread(fd, &last, 1, end - 1) == 1 && last == '\0';) {
        end--;
    }
    return end == size || ftruncate(fd, end) == 0 ||
           error_set_errno(error, "can't write %s", book->path);
}

Logbook *logbook_open(const char *path, const char *header, GError **error)
{
    g_autofree char *mark_path = g_strconcat(path, ".cursor", NULL);
    g_autoptr(Logbook) book = g_new0(Logbook, 1);
    *book = (Logbook){g_strdup(path), header,
                      open(mark_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)};
    if (book->mark_fd < 0 || flock(book->mark_fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK) {
            error_fill(error, ROTA_ERROR_CONFLICT, NULL, "another process writes %s", path);
        } else {
            error_fill_errno(error, "can't open %s", mark_path);
        }
        return NULL;
    }
    if (!read_mark(book)) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "%s is damaged; remove it, and move %s away, to write all records again",
                   mark_path, path);
        return NULL;
    }
    if (!trim_zeros(book, error)) {
        return NULL;
    }
    /* A file that is there may end in the middle of a line, which the first append completes. */
    struct stat status;
    bool exists = stat(path, &status) == 0;
    g_auto(Descriptor) fd = exists ? -1 : open_current(book, &status, error);
    return exists || fd >= 0 ? g_steal_pointer(&book) : NULL;
}

void logbook_free(Logbook *book)
{
    if (book) {
        descriptor_close(&book->mark_fd);
        g_free(book->path);
        g_free(book);
    }
}

uint64_t logbook_cursor(const Logbook *book)
{
    return book->mark.cursor;
}
