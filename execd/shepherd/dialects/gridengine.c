/* What a job in Grid Engine's dialect is told, and what the hooks of any job are. */
#include "common/job_spec.h"
#include "common/site.h"
#include "execd/shepherd/command.h"
#include "execd/shepherd/dialects/table.h"
#include "execd/shepherd/dialects/variables.h"

#include <string.h>

static const char *in_folder(Builder *builder, const char *name)
{
    return keep(builder, g_build_filename(builder->job->folder, name, NULL));
}

static const char *bound_processors(Builder *builder)
{
    GString *text = g_string_new(NULL);
    WIRE_EACH (core, &builder->job->cores) {
        WIRE_EACH (processor, &core->processors) {
            g_string_append_printf(text, "%s%u", text->len ? " " : "", *processor);
        }
    }
    return text_or(keep(builder, g_string_free(text, FALSE)), NULL);
}

static const char *exit_status(Builder *builder)
{
    const Outcome *outcome = builder->scene->outcome;
    return outcome ? number(builder, job_shell_status(outcome)) : NULL;
}

static const char *host_variable(const Job *job, const char *prefix)
{
    WIRE_EACH (entry, job->host_variables) {
        if (g_str_has_prefix(*entry, prefix)) {
            return *entry + strlen(prefix);
        }
    }
    return "";
}

void gridengine_login_table(Builder *b, TableFunc use)
{
    const Job *job = b->job;
    const Variable table[] = {
        {"HOME", job->account->home},
        {"LOGNAME", job->account->user},
        {"SHELL", job_shell(job)},
        {"USER", job->account->user},
        {"SGE_O_HOME", job->account->home, DEFAULT},
        {"SGE_O_LOGNAME", job->account->user, DEFAULT},
    };
    use(b, table, G_N_ELEMENTS(table));
}

static void starter_table(Builder *b, TableFunc use)
{
    static const char *const modes[] = {[SHELL_BY_SCRIPT] = "unix_behavior",
                                        [SHELL_BY_QUEUE] = "posix_compliant",
                                        [SHELL_FROM_STDIN] = "script_from_stdin"};
    const char *shell = job_shell(b->job);
    const Variable table[] = {
        {"SGE_STARTER_SHELL_PATH", shell},
        {"SGE_STARTER_SHELL_START_MODE",
         modes[MIN(b->job->launch->setup.shell_mode, SHELL_FROM_STDIN)]},
        {"SGE_STARTER_USE_LOGIN_SHELL", command_is_login(b->job, shell) ? "true" : "false"},
    };
    use(b, table, G_N_ELEMENTS(table));
}

void gridengine_table(Builder *b, TableFunc use)
{
    const Job *job = b->job;
    const Launch *launch = job->launch;
    const JobSpec *spec = &launch->spec;
    const Placement *placement = &launch->placement;
    const Share *share = job_share(job);
    const char *arch = site_own_architecture();
    const char *hosts = number(b, launch->step ? 1 : placement->shares.len);
    ArrayValues array = array_values(b, "undefined");
    const Variable table[] = {
        {"ARC", arch},
        {"JOB_ID", number(b, launch->run.job)},
        {"JOB_NAME", spec->name},
        {"JOB_SCRIPT", job_has_script(job) ? in_folder(b, RUN_FILE_SCRIPT)
                       : spec->attachment  ? "QRSH"
                                           : spec->command},
        {"NHOSTS", hosts},
        {"NQUEUES", hosts},
        {"NSLOTS", number(b, launch->step ? share->slots : placement_slots(placement))},
        {"PE", text_or(placement->pe, NULL)},
        {"PE_HOSTFILE", text_is_set(placement->pe) ? in_folder(b, RUN_FILE_HOSTS) : NULL},
        {"QRSH_PORT", spec->attachment ? spec->attachment->address : NULL},
        {"QUEUE", placement_queue(placement, share)},
        {"REQNAME", spec->name},
        {"REQUEST", spec->name},
        {"RESTARTED", launch->restarts ? "1" : "0"},
        {"SGE_ACCOUNT", text_or(spec->account, "sge")},
        {"SGE_ARCH", arch},
        {"SGE_BINARY_PATH", job->programs},
        {"SGE_BINDING", bound_processors(b)},
        {"SGE_CWD_PATH", b->scene->workdir},
        {"SGE_JOBEXIT_STAT", exit_status(b)},
        {"SGE_JOB_SPOOL_DIR", job->folder},
        {"SGE_O_HOST", launch->submit_host},
        {"SGE_O_WORKDIR", spec->submit_dir},
        {"SGE_RSH_COMMAND", launch->step ? "builtin" : NULL},
        {"SGE_STDERR_PATH", b->scene->error},
        {"SGE_STDIN_PATH", b->scene->input},
        {"SGE_STDOUT_PATH", b->scene->output},
        {"SGE_TASK_FIRST", array.first},
        {"SGE_TASK_ID", array.task},
        {"SGE_TASK_LAST", array.last},
        {"SGE_TASK_STEPSIZE", array.step},
        {"TMP", job->scratch},
    };
    use(b, table, G_N_ELEMENTS(table));
    WIRE_EACH (grant, &share->grants) {
        const char *name = keep(b, g_strconcat(GRIDENGINE_GRANT_PREFIX, grant->name, NULL));
        use(b, &(Variable){name, grant->value}, 1);
    }
    if (job_has_starter(job)) {
        starter_table(b, use);
    }
}

void gridengine_blank_table(Builder *b, TableFunc use)
{
    const Job *job = b->job;
    const Launch *launch = job->launch;
    const Variable table[] = {
        {"host", job->host},
        {"ja_task_id", array_values(b, "0").task},
        {"job_id", number(b, launch->run.job)},
        {"job_name", launch->spec.name},
        {"job_owner", job->account->user},
        {"job_pid", number(b, b->scene->job_pid)},
        {"merge_stderr", launch->spec.join_output ? "1" : "0"},
        {"pe", launch->placement.pe},
        {"pe_hostfile", in_folder(b, RUN_FILE_HOSTS)},
        {"pe_slots", number(b, placement_slots(&launch->placement))},
        {"processors", "UNDEFINED"},
        {"queue", launch->placement.queue},
        {"sge_cell", text_or(host_variable(job, "SGE_CELL="), "default")},
        {"sge_root", host_variable(job, "SGE_ROOT=")},
        {"stderr_path", b->scene->error},
        {"stdin_path", b->scene->input},
        {"stdout_path", b->scene->output},
        /* No file is ever staged. */
        {"fs_stderr_file_staging", "0"},
        {"fs_stdin_file_staging", "0"},
        {"fs_stdout_file_staging", "0"},
    };
    use(b, table, G_N_ELEMENTS(table));
}

char *variables_format_hosts(const Job *job)
{
    const Placement *placement = &job->launch->placement;
    g_autoptr(GString) cores = g_string_new(NULL);
    WIRE_EACH (core, &job->cores) {
        g_string_append_printf(cores, "%s%u,%u", cores->len ? ":" : "", core->socket, core->number);
    }
    bool shown = job->launch->spec.binding.use == BINDING_IN_HOST_FILE && cores->len > 0;
    GString *text = g_string_new(NULL);
    WIRE_EACH (share, &placement->shares) {
        g_string_append_printf(text, "%s %u %s@%s %s\n", share->host, share->slots,
                               placement_queue(placement, share), share->host,
                               shown ? cores->str : "UNDEFINED");
    }
    return g_string_free(text, FALSE);
}

char *variables_pe_file_name(const char *file_name)
{
    GString *name = g_string_new(file_name);
    const char *suffix = g_strrstr(name->str, "{job}");
    if (suffix && suffix >= name->str + 2 && suffix[-2] == '.') {
        g_string_insert_c(name, suffix - 1 - name->str, 'p');
    }
    return g_string_free(name, FALSE);
}
