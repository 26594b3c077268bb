#include "common/process.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, counted from the one after the program's name. */
enum {
    FIELD_STATE = 0,
    FIELD_PARENT = 1,
    FIELD_GROUP = 2,
    FIELD_MAJOR_FAULTS = 9,
    FIELD_USER = 11,
    FIELD_SYSTEM = 12,
    FIELD_THREADS = 17,
    FIELD_START = 19,
    FIELD_RESIDENT = 21
};

static gint64 sum(char **fields, int own, int children)
{
    return strtoll(fields[own], NULL, 10) + strtoll(fields[children], NULL, 10);
}

static bool read_process(pid_t pid, Process *process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *line = NULL;
    /* The name may hold anything, brackets too. */
    const char *name_end = g_file_get_contents(path, &line, NULL, NULL) ? strrchr(line, ')') : NULL;
    if (!name_end) {
        return false;
    }
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", FIELD_RESIDENT + 2);
    if (g_strv_length(fields) <= FIELD_RESIDENT) {
        return false;
    }
    *process = (Process){
        .pid = pid,
        .parent = strtol(fields[FIELD_PARENT], NULL, 10),
        .group = strtol(fields[FIELD_GROUP], NULL, 10),
        /* The state is only the first thread's. */
        .zombie = fields[FIELD_STATE][0] == 'Z' && g_str_equal(fields[FIELD_THREADS], "1"),
        .start_ticks = strtoull(fields[FIELD_START], NULL, 10),
        .user_ticks = sum(fields, FIELD_USER, FIELD_USER + 2),
        .system_ticks = sum(fields, FIELD_SYSTEM, FIELD_SYSTEM + 2),
        .major_faults = sum(fields, FIELD_MAJOR_FAULTS, FIELD_MAJOR_FAULTS + 1),
        .resident_pages = strtoll(fields[FIELD_RESIDENT], NULL, 10),
    };
    return true;
}

GArray *process_list(void)
{
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(Process));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        Process process;
        if (g_ascii_isdigit(name[0]) && read_process(strtol(name, NULL, 10), &process)) {
            g_array_append_val(processes, process);
        }
    }
    return processes;
}

bool process_signal(const Process *process, int signal)
{
    int handle = pidfd_open(process->pid, 0);
    if (handle < 0) {
        return false;
    }
    Process now;
    bool sent = read_process(process->pid, &now) && now.start_ticks == process->start_ticks &&
                pidfd_send_signal(handle, signal, NULL, 0) == 0;
    close(handle);
    return sent;
}

GArray *process_descendants(pid_t ancestor)
{
    g_autoptr(GArray) processes = process_list();
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Process));
    g_autoptr(GHashTable) family = g_hash_table_new(NULL, NULL);
    g_hash_table_add(family, GINT_TO_POINTER(ancestor));
    /* Once ids have wrapped, a child can come before its parent. */
    for (guint known = 0; known < g_hash_table_size(family);) {
        known = g_hash_table_size(family);
        for (guint i = 0; i < processes->len; i++) {
            const Process *process = &g_array_index(processes, Process, i);
            if (g_hash_table_contains(family, GINT_TO_POINTER(process->parent)) &&
                g_hash_table_add(family, GINT_TO_POINTER(process->pid))) {
                g_array_append_vals(found, process, 1);
            }
        }
    }
    return found;
}

void process_signal_descendants(int signal, pid_t spared_group)
{
    g_autoptr(GArray) family = process_descendants(getpid());
    for (guint i = 0; i < family->len; i++) {
        const Process *process = &g_array_index(family, Process, i);
        if (!spared_group || process->group != spared_group) {
            process_signal(process, signal);
        }
    }
}

static gint64 find_count(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;
    return at ? strtoll(at + strlen(label), NULL, 10) : 0;
}

/* Returns how many bytes that took. */
static gint64 read_traffic(int fd, ProcessTraffic *traffic)
{
    enum { BLOCK_BYTES = 512 };
    char text[512];
    ssize_t size = pread(fd, text, sizeof text - 1, 0);
    text[MAX(size, 0)] = '\0';
    *traffic = (ProcessTraffic){find_count(text, "rchar:"), find_count(text, "wchar:"),
                                find_count(text, "\nread_bytes:") / BLOCK_BYTES,
                                find_count(text, "\nwrite_bytes:") / BLOCK_BYTES};
    return MAX(size, 0);
}

static int open_traffic(pid_t pid, bool of_thread)
{
    g_autofree char *path = of_thread ? g_strdup_printf("/proc/%d/task/%d/io", pid, pid)
                                      : g_strdup_printf("/proc/%d/io", pid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

ProcessTraffic process_traffic(pid_t pid)
{
    ProcessTraffic traffic;
    int fd = open_traffic(pid, false);
    read_traffic(fd, &traffic);
    close(fd);
    return traffic;
}

ReapedTraffic process_reaped_open(pid_t pid)
{
    return (ReapedTraffic){open_traffic(pid, true), open_traffic(pid, false), pid == getpid()};
}

ProcessTraffic process_reaped_read(const ReapedTraffic *reaped)
{
    ProcessTraffic own;
    ProcessTraffic all;
    gint64 size = read_traffic(reaped->own, &own);
    read_traffic(reaped->all, &all);
    own.read_bytes += reaped->is_self ? size : 0;
    return (ProcessTraffic){all.read_bytes - own.read_bytes, all.written_bytes - own.written_bytes,
                            all.blocks_in - own.blocks_in, all.blocks_out - own.blocks_out};
}

void process_reaped_close(const ReapedTraffic *reaped)
{
    close(reaped->own);
    close(reaped->all);
}

char *process_program_folder(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &error);
    if (!program) {
        g_error("%s; is /proc mounted?", error->message);
    }
    return g_path_get_dirname(program);
}

bool process_find_user(const char *user, uid_t *uid, gid_t *gid, GError **error)
{
    guint64 number = 0;
    bool is_number = g_ascii_string_to_unsigned(user, 10, 0, UINT32_MAX - 1, &number, NULL);
    const struct passwd *entry = is_number ? getpwuid(number) : getpwnam(user);
    *uid = entry ? entry->pw_uid : number;
    *gid = entry ? entry->pw_gid : number;
    return entry || is_number ||
           error_set(error, ROTA_ERROR_INVALID,
                     "there is no user \"%s\" to run as; make one with \"adduser --system %s\", or "
                     "name another with --user",
                     user, user);
}

bool process_become(const char *user, uid_t uid, gid_t gid, GError **error)
{
    return uid == geteuid() ||
           (setgroups(0, NULL) == 0 && setresgid(gid, gid, gid) == 0 &&
            setresuid(uid, uid, uid) == 0) ||
           error_set_errno(error, "can't become user %s", user);
}

void process_allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}
