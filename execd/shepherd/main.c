/* rota-shepherd - runs a job as its owner, and records how it ended (see execd/run_folder.h). */

#include "common/job_spec.h"
#include "common/log.h"
#include "common/units.h"
#include "execd/shepherd/course.h"
#include "execd/shepherd/footprint/mark.h"
#include "execd/shepherd/footprint/scratch.h"
#include "execd/shepherd/nursery.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

enum { CLEARING_PATIENCE_MS = 120000, LARGE_BYTES = 128 << 10 };

static bool read_assignment(int fd, Assignment *assignment, GError **error)
{
    off_t size = lseek(fd, 0, SEEK_END);
    g_autofree char *bytes = g_malloc(MAX(size, 0));
    bool is_whole = size > 0 && pread(fd, bytes, size, 0) == size;
    close(fd);
    return (is_whole && wire_decode(WIRE(Assignment), bytes, size, assignment)) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "the job can't be read; restart rota-execd after an upgrade");
}

static bool check_launch(const Launch *launch, GError **error)
{
    return job_spec_check(&launch->spec, error) && job_payload_check(&launch->payload, error) &&
           (launch->placement.shares.len > 0 ||
            error_set(error, ROTA_ERROR_INVALID, "the job was given no host"));
}

static bool record_end(const char *folder, RunRecord record, Outcome *outcome, GError **error)
{
    outcome->end_ms = units_now_ms();
    record.outcome = outcome;
    return run_folder_write_record(folder, &record, error);
}

/* On the host of its job's script a step shares that one's scratch folders. */
static bool find_script(const char *folder, const Launch *launch, RunRecord *record)
{
    if (!launch->step) {
        return false;
    }
    g_autofree char *name =
        run_folder_name(&(RunId){launch->run.job, launch->run.task, launch->job_attempt});
    g_autofree char *sibling = g_build_filename(folder, "..", name, NULL);
    return run_folder_read_record(sibling, record) == RECORD_READ && !record->outcome;
}

/* Stays until the last process that could not be killed has gone. */
static void linger(const Cgroup *cgroup)
{
    close(RUN_CONTROL_FD);
    if (cgroup_is_used(cgroup)) {
        cgroup_remove(cgroup, INT_MAX);
    }
}

static bool look_after(const Charge *charge, Kit *kit, GError **error)
{
    const char *folder = charge->folder;
    g_auto(Assignment) assignment = {0};
    if (!read_assignment(charge->assignment, &assignment, error)) {
        return false;
    }
    const Launch *launch = &assignment.launch;
    g_auto(RunRecord) script = {0};
    bool shares = find_script(folder, launch, &script);
    g_autofree char *scratch = shares ? NULL : scratch_choose(launch);
    g_auto(TextList) private = shares ? (TextList){0} : scratch_choose_private(launch, scratch);
    const ProcessTraffic earlier = process_reaped_read(&kit->traffic);
    RunRecord record = {.format = WIRE_FORMAT,
                        .owner = launch->owner,
                        .mark = cgroup_is_used(&assignment.cgroup) ? 0 : mark_make(),
                        .scratch = scratch,
                        .shepherd = getpid(),
                        .cgroup = assignment.cgroup,
                        .step = launch->step,
                        .private_folders = private,
                        .so_far = {.read_bytes = -earlier.read_bytes,
                                   .written_bytes = -earlier.written_bytes,
                                   .blocks_in = -earlier.blocks_in,
                                   .blocks_out = -earlier.blocks_out}};

    g_auto(Outcome) outcome = {0};
    g_autoptr(GError) refusal = NULL;
    if (!check_launch(launch, &refusal)) {
        course_fail(&outcome, END_SETUP_FAILED, SETUP_EXEC, refusal);
    } else if (!kit_find_account(kit, launch, &refusal)) {
        course_fail(&outcome, END_SETUP_FAILED, SETUP_USER, refusal);
    } else if (run_folder_write_record(folder, &record, error)) {
        Job job = {.launch = launch,
                   .host = assignment.host,
                   .host_variables = &assignment.variables,
                   .account = &kit->account,
                   .folder = folder,
                   .scratch = shares ? script.scratch : scratch,
                   .private_folders = shares ? &script.private_folders : &private,
                   .record = &record,
                   .cgroup = &assignment.cgroup,
                   .limits = &assignment.limits,
                   .programs = assignment.programs,
                   .cores = assignment.cores,
                   .visible_gpus = assignment.visible_gpus,
                   .start_by_ms = assignment.start_by_ms,
                   .kit = kit};
        course_run(&job, &outcome);
    } else {
        return false;
    }
    kit->may_stay &= outcome.cause == END_EXITED && !outcome.left_processes;
    bool recorded = record_end(folder, record, &outcome, error);
    if (outcome.left_processes) {
        linger(&assignment.cgroup);
    }
    return recorded;
}

static bool clear_up(const char *folder, const RunRecord *record, GError **error)
{
    /* The ids alone will do, so this works even if the user can't be looked up any more. */
    const Account account = {.uid = record->owner.uid, .gid = record->owner.gid};
    Outcome outcome = {.cause = END_LOST,
                       .message = "its shepherd was killed, or its host went down"};
    if (cgroup_is_used(&record->cgroup)) {
        outcome.usage.peak_bytes = record->so_far.peak_bytes;
        cgroup_measure_time(&record->cgroup, &outcome.usage);
        outcome.left_processes = !cgroup_remove(&record->cgroup, CLEARING_PATIENCE_MS);
    } else {
        mark_kill_all(record->mark, &account);
    }
    scratch_remove_all(record, &account, NULL);
    g_warning("%s: %s", folder, outcome.message);
    bool recorded = record_end(folder, *record, &outcome, error);
    if (outcome.left_processes) {
        linger(&record->cgroup);
    }
    return recorded;
}

static void serve(Charge *charge, GError **error)
{
    Kit kit = {.may_stay = charge->line >= 0, .traffic = process_reaped_open(getpid())};
    /* Left to adapt, this would keep the memory of a big script, which counts in a child's peak. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BYTES);
    do {
        kit.may_stay = look_after(charge, &kit, error) && kit.may_stay;
        if (!kit.may_stay) {
            break;
        }
        nursery_release(charge);
        cgroup_spare_renew(&kit.cgroup);
    } while (nursery_await(charge));
    kit_clear(&kit);
}

int main(void)
{
    log_setup("rota-shepherd");
    g_autoptr(GError) error = NULL;
    Charge charge = {.line = -1};
    g_auto(RunRecord) record = {0};
    bool is_shepherd = nursery_serve(&charge, &error);
    if (is_shepherd && run_folder_read_record(charge.folder, &record) == RECORD_READ) {
        clear_up(charge.folder, &record, &error);
    } else if (is_shepherd) {
        serve(&charge, &error);
    }
    if (error) {
        g_warning("%s", error->message);
    }
    close(RUN_CONTROL_FD); /* the execd need not wait for the exit */
    g_free(charge.folder);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
