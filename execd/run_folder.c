#include "execd/run_folder.h"

#include "common/hostlist.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool run_is_plain(const Launch *launch)
{
    const QueueSetup *setup = &launch->setup;
    const char *const hooks[] = {
        setup->prolog,         setup->epilog,        setup->pe_start,        setup->pe_stop,
        setup->suspend_method, setup->resume_method, setup->terminate_method};
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++) {
        if (text_is_set(hooks[i])) {
            return false;
        }
    }
    return !launch->step && !launch->spec.attachment;
}

const Share *run_share(const Launch *launch, const char *host)
{
    WIRE_EACH (share, &launch->placement.shares) {
        if (launch->step && hostlist_same_host(share->host, host)) {
            return share;
        }
    }
    return launch->placement.shares.val;
}

const Share *run_own_share(const Launch *launch, const char *host)
{
    return launch->step_share ? launch->step_share : run_share(launch, host);
}

const GpuGrant *run_gpu_grant(const Share *share, const Gpu *gpu)
{
    WIRE_EACH (grant, &share->gpus) {
        if (g_str_equal(grant->id, gpu->id)) {
            return grant;
        }
    }
    return NULL;
}

char *run_folder_name(const RunId *run)
{
    return g_strdup_printf("%u.%u.%u", run->job, run->task, run->attempt);
}

bool run_folder_parse_name(const char *name, RunId *run)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", -1);
    uint32_t *fields[] = {&run->job, &run->task, &run->attempt};
    if (g_strv_length(parts) != G_N_ELEMENTS(fields)) {
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        *fields[i] = g_ascii_strtoull(parts[i], NULL, 10);
    }
    g_autofree char *again = run_folder_name(run);
    return g_str_equal(name, again);
}

int run_folder_open(const char *folder, const char *name, int flags, mode_t mode, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = open(path, flags | O_CLOEXEC, mode);
    if (fd < 0) {
        error_fill_errno(error, "can't open %s", path);
    }
    return fd;
}

RecordState run_folder_read_record(const char *folder, RunRecord *record)
{
    g_autofree char *path = g_build_filename(folder, RUN_FILE_RECORD, NULL);
    g_autofree char *content = NULL;
    size_t size = 0;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &content, &size, &error)) {
        return error->code == G_FILE_ERROR_NOENT ? RECORD_MISSING : RECORD_DAMAGED;
    }
    if (size == 0) {
        return RECORD_MISSING;
    }
    uint32_t format = 0;
    bool read = wire_decode(WIRE(uint32_t), content, MIN(size, sizeof format), &format) &&
                format - 1 < WIRE_FORMAT &&
                wire_decode_format(WIRE(RunRecord), format, content, size, record);
    return read ? RECORD_READ : RECORD_DAMAGED;
}

/* A record only grows, and is written over in place: a full disk can't lose the outcome, and
 * within a page a kill can't tear the write. */
bool run_folder_write_record(const char *folder, const RunRecord *record, GError **error)
{
    int fd = run_folder_open(folder, RUN_FILE_RECORD, O_WRONLY | O_CREAT, 0600, error);
    if (fd < 0) {
        return false;
    }
    g_autoptr(GBytes) bytes = wire_encode(WIRE(RunRecord), record);
    bool written = run_file_write(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) ||
                   error_set_errno(error, "can't write the record in %s", folder);
    close(fd);
    return written;
}

static char *draft_of(const char *path)
{
    return g_strconcat(path, ".new", NULL);
}

/* GLib would allocate blocks for it at once, and freeing those may wait for the disk. */
void run_folder_save(const char *folder, const char *name, WireType type, const void *value)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *draft = draft_of(path);
    g_autoptr(GBytes) bytes = wire_encode(type, value);
    int fd = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        return;
    }
    if (run_file_fill(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))) {
        rename(draft, path);
    }
    close(fd);
}

/* A saved file becomes the draft of the next, as a new one would cost more. */
bool run_folder_wipe(const char *folder)
{
    const char *const saved[] = {RUN_FILE_CORES, RUN_FILE_GPUS};
    for (size_t i = 0; i < G_N_ELEMENTS(saved); i++) {
        g_autofree char *path = g_build_filename(folder, saved[i], NULL);
        g_autofree char *draft = draft_of(path);
        if (rename(path, draft) != 0 && errno != ENOENT) {
            return false;
        }
    }
    int record = run_folder_open(folder, RUN_FILE_RECORD, O_WRONLY | O_TRUNC, 0, NULL);
    return record >= 0 && close(record) == 0;
}

/* It has no format number, but its size fits only one format. */
bool run_folder_load(const char *folder, const char *name, WireType type, void *value)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *content = NULL;
    size_t size = 0;
    uint32_t format = g_file_get_contents(path, &content, &size, NULL) ? WIRE_FORMAT : 0;
    while (format > 0 && !wire_decode_format(type, format, content, size, value)) {
        format--;
    }
    return format > 0;
}

bool run_file_write(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)data + done, size - done);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        done += MAX(count, 0);
    }
    return true;
}

/* Emptied first, a file would be written to disk when it is closed, as on ext4 and XFS. */
bool run_file_fill(int fd, const void *data, size_t size)
{
    struct stat status;
    return run_file_write(fd, data, size) && fstat(fd, &status) == 0 &&
           ((size_t)status.st_size == size || ftruncate(fd, (off_t)size) == 0);
}
