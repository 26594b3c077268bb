#include "execd/shepherd/files.h"

#include "common/job_spec.h"
#include "common/path_template.h"
#include "execd/shepherd/dialects/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- In the run's folder ---- */

static void remove_file(const Job *job, const char *name)
{
    g_autofree char *path = g_build_filename(job->folder, name, NULL);
    unlink(path);
}

/* The user's last run in this folder may have left it. Returns -1 unless it is as that got it. */
static int find_file(const Job *job, const char *name, mode_t mode)
{
    int fd = run_folder_open(job->folder, name, O_WRONLY | O_NONBLOCK, 0, NULL);
    if (fd < 0 && errno == ENOENT) {
        return -1;
    }
    struct stat found;
    if (fd >= 0 && fstat(fd, &found) == 0 && found.st_mode == (S_IFREG | mode) &&
        found.st_uid == job->account->uid && found.st_nlink == 1) {
        return fd;
    }
    close(fd);
    remove_file(job, name);
    return -1;
}

/* Returns a file that only the owner can read, open for run_file_fill(), or -1. */
static int make_file(const Job *job, const char *name, mode_t mode, GError **error)
{
    int fd = find_file(job, name, mode);
    if (fd >= 0) {
        return fd;
    }
    fd = run_folder_open(job->folder, name, O_WRONLY | O_CREAT | O_EXCL, mode, error);
    if (fd >= 0 && geteuid() == 0 && fchown(fd, job->account->uid, job->account->gid) != 0) {
        error_fill_errno(error, "can't give %s/%s to the job's owner", job->folder, name);
        close(fd);
        return -1;
    }
    return fd;
}

static bool write_file(const Job *job, const char *name, mode_t mode, const char *data, size_t size,
                       GError **error)
{
    int fd = make_file(job, name, mode, error);
    if (fd < 0) {
        return false;
    }
    bool written = run_file_fill(fd, data, size) ||
                   error_set_errno(error, "can't write %s/%s", job->folder, name);
    close(fd);
    return written;
}

bool files_write(const Job *job, int *environment_fd, GError **error)
{
    const Script *script = &job->launch->payload.script;
    const QueueSetup *setup = &job->launch->setup;
    if (!job_has_script(job)) {
        remove_file(job, RUN_FILE_SCRIPT);
    } else if (!write_file(job, RUN_FILE_SCRIPT, 0500, script->val, script->len, error)) {
        return false;
    }
    bool has_hooks = text_is_set(setup->prolog) || text_is_set(setup->epilog);
    if (!job_speaks(job, DIALECT_GRIDENGINE) && !has_hooks &&
        !text_is_set(job->launch->placement.pe)) {
        remove_file(job, RUN_FILE_HOSTS);
        remove_file(job, RUN_FILE_ENVIRONMENT);
        return true;
    }
    g_autofree char *hosts = variables_format_hosts(job);
    return write_file(job, RUN_FILE_HOSTS, 0400, hosts, strlen(hosts), error) &&
           (*environment_fd = make_file(job, RUN_FILE_ENVIRONMENT, 0600, error)) >= 0;
}

/* ---- The user's own ---- */

static char *fill_path(const Job *job, const char *base, const char *template)
{
    const Launch *launch = job->launch;
    const PathValues values = {.job = launch->run.job,
                               .alias = launch->alias,
                               .is_array = job_spec_is_array(&launch->spec),
                               .task = &launch->run.task,
                               .name = launch->spec.name,
                               .host = job->host,
                               .user = job->account->user,
                               .home = job->account->home};
    g_autofree char *path = path_template_fill(template, &values);
    return g_path_is_absolute(path) ? g_steal_pointer(&path) : g_build_filename(base, path, NULL);
}

bool files_enter_workdir(const Job *job, Scene *scene, GError **trouble, GError **error)
{
    const JobSpec *spec = &job->launch->spec;
    char *path = fill_path(job, spec->submit_dir, text_or(spec->workdir, "{home}"));
    scene->workdir = path;
    if (chdir(path) == 0) {
        return true;
    }
    error_fill_errno(spec->workdir_optional ? trouble : error, "can't enter the working folder %s",
                     path);
    return spec->workdir_optional &&
           (chdir("/tmp") == 0 || error_set_errno(error, "can't enter %s, nor /tmp", path));
}

static char *stream_path(const Job *job, const Scene *scene, Stream stream, bool for_pe)
{
    const char *template = job_choose(job, &stream.host_paths, stream.path);
    if (!text_is_set(template) && !text_is_set(stream.file_name)) {
        return g_strdup("/dev/null");
    }
    g_autofree char *path = fill_path(job, scene->workdir, template);
    bool is_folder = !text_is_set(template) || g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_folder || !text_is_set(stream.file_name)) {
        return g_steal_pointer(&path);
    }
    g_autofree char *pe_name = for_pe ? variables_pe_file_name(stream.file_name) : NULL;
    return fill_path(job, path, for_pe ? pe_name : stream.file_name);
}

void files_find_streams(const Job *job, Scene *scene, bool for_pe)
{
    const JobSpec *spec = &job->launch->spec;
    scene->input = stream_path(job, scene, spec->input, false);
    scene->output = stream_path(job, scene, spec->output, for_pe);
    scene->error = spec->join_output ? scene->output : stream_path(job, scene, spec->error, for_pe);
}

bool files_redirect(int target, const char *path, int flags, GError **error)
{
    static const char *const names[] = {"input", "output", "error"};
    int fd = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd >= 0 && flags & O_NONBLOCK) {
        fcntl(fd, F_SETFL, flags & ~O_NONBLOCK);
    }
    return (fd >= 0 && dup2(fd, target) >= 0) ||
           error_set_errno(error, "can't open the %s file %s", names[target], path);
}

bool files_open_outputs(const Scene *scene, int flags, GError **error)
{
    /* Always appending, tasks that share a file don't write over each other. */
    flags |= O_WRONLY | O_CREAT | O_APPEND;
    if (!files_redirect(STDOUT_FILENO, scene->output, flags, error)) {
        return false;
    }
    dup2(STDOUT_FILENO, STDERR_FILENO);
    return g_str_equal(scene->error, scene->output) ||
           files_redirect(STDERR_FILENO, scene->error, flags, error);
}
