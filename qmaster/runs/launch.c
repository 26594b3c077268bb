#include "qmaster/runs/launch.h"

#include "common/text.h"
#include "common/units.h"
#include "qmaster/hosts/faults.h"

enum { RENEWALS_PER_LEASE = 4 };

const QueueRules *launch_rules(const Cluster *cluster, const Placement *placement, const char *host)
{
    const Queue *queue = CLUSTER_FIND(&cluster->queues, placement->queue);
    const QueueRules *rules =
        queue->instances[cluster_host_number(cluster, cluster_host(cluster, host))].rules;
    return rules ? rules : queue->rules;
}

static int64_t process_limit(const Cluster *cluster, const Profile *profile,
                             const QueueRules *rules, guint index)
{
    const Complex *complex = complex_set_find(cluster->complexes, queue_limit_names[index], NULL);
    const Demand *demand = demands_find(&profile->demands, complex);
    return MIN(demand ? demand->value.number : VALUE_INFINITY,
               value_from_limit(rules->limits[index]));
}

/* Processor time and stack are asked for by the slot. */
static void add_process_limits(QueueSetup *setup, const Cluster *cluster, const Profile *profile,
                               const QueueRules *rules, uint32_t slots)
{
    for (ProcessLimitKind kind = 0; kind < QUEUE_PROCESS_LIMITS / 2; kind++) {
        int64_t times = kind == LIMIT_CPU || kind == LIMIT_STACK ? slots : 1;
        int64_t hard = value_multiply(process_limit(cluster, profile, rules, 2 * kind + 1), times);
        int64_t soft =
            MIN(value_multiply(process_limit(cluster, profile, rules, 2 * kind), times), hard);
        if (soft != VALUE_INFINITY) {
            *WIRE_PUSH(&setup->limits) = (ProcessLimit){kind, soft, value_to_limit(hard)};
        }
    }
}

/* ---- Memory ---- */

static int64_t finite_or_zero(int64_t bytes)
{
    return bytes == VALUE_INFINITY ? 0 : MAX(bytes, 0);
}

/* A job that asks for no memory has its queue's hard limit. */
static int64_t job_memory(const QueueRules *rules, const Share *share)
{
    int64_t each = VALUE_INFINITY;
    for (guint i = QUEUE_PROCESS_LIMITS + 1; i < QUEUE_LIMITS; i += 2) {
        each = MIN(each, value_from_limit(rules->limits[i]));
    }
    return finite_or_zero(share->memory > 0 ? share->memory : value_multiply(each, share->slots));
}

static int64_t soft_memory(const JobSpec *spec, const QueueRules *rules, const Share *share)
{
    int64_t each = VALUE_INFINITY;
    for (guint i = QUEUE_PROCESS_LIMITS; i < QUEUE_LIMITS; i += 2) {
        each = MIN(each, value_from_limit(rules->limits[i]));
        WIRE_EACH (request, &spec->needs.requests) {
            int64_t bytes = 0;
            if (g_str_equal(request->name, queue_limit_names[i]) &&
                units_parse_memory(request->value, &bytes, NULL)) {
                each = MIN(each, value_from_limit(bytes));
            }
        }
    }
    return finite_or_zero(value_multiply(each, share->slots));
}

static Confinement make_confinement(const Settings *site, const QueueRules *rules,
                                    const Launch *launch, const Share *own, const Needs *step)
{
    const Share *jobs = launch->placement.shares.val;
    WIRE_EACH (share, &launch->placement.shares) {
        jobs = step && g_str_equal(share->host, own->host) ? share : jobs;
    }
    Confinement confinement = {
        .job_memory = job_memory(rules, jobs),
        .soft_memory = soft_memory(&launch->spec, rules, jobs),
        .limits_address_space = site->limits_address_space,
        .kill_timeout_s = site->kill_timeout_s,
    };
    if (step) {
        confinement.step_memory = finite_or_zero(
            MAX(step->memory_per_host, value_multiply(step->memory_per_slot, own->slots)));
    }
    text_list_add_split(&confinement.private_folders, site->private_folders, " ");
    return confinement;
}

/* ---- The launch ---- */

static char *first_set(const char *nearest, const char *host, const char *cluster)
{
    return (char *)text_or(nearest, text_or(host, cluster));
}

static QueueSetup make_setup(const Cluster *cluster, const Host *host, const QueueRules *rules,
                             const PeOffer *pe)
{
    const Programs *programs = &cluster->settings.programs;
    QueueSetup setup = {
        .prolog = first_set(rules->prolog, host->programs.prolog, programs->prolog),
        .epilog = first_set(rules->epilog, host->programs.epilog, programs->epilog),
        .pe_start = pe ? (char *)pe->pe.start : NULL,
        .pe_stop = pe ? (char *)pe->pe.stop : NULL,
        .starter = (char *)rules->starter,
        .suspend_method = (char *)rules->suspend_method,
        .resume_method = (char *)rules->resume_method,
        .terminate_method = (char *)rules->terminate_method,
        .shell_mode = rules->shell_mode,
        .notify_s = rules->notify_s,
        .nice = (int32_t)rules->nice,
    };
    text_list_add_split(&setup.login_shells, cluster->settings.login_shells, " ");
    return setup;
}

/* The warning is of the job's limit, and is for the steps that run when it is due. */
static void time_warning(JobSpec *spec, const RunRecord *step, const RunRecord *job)
{
    bool is_warned = step->terms.runtime_s == UNLIMITED;
    if (job->terms.runtime_s != UNLIMITED) {
        int64_t due_s = MAX(job->terms.runtime_s - spec->warn_before_s, 1) -
                        (step->start_ms - job->start_ms) / 1000;
        is_warned = due_s > 0 && due_s <= step->terms.runtime_s;
        spec->warn_before_s = is_warned ? step->terms.runtime_s - due_s : 0;
    }
    spec->warn_signal = is_warned && !spec->warn_script_only ? spec->warn_signal : 0;
}

/* A step is the job with another command. */
static void put_step(Launch *launch, const Run *run, const StepRequest *step)
{
    JobSpec *spec = &launch->spec;
    const JobSpec *own = &step->spec;
    spec->start_mode = own->start_mode;
    spec->command = own->command;
    spec->arguments = own->arguments;
    spec->shell = own->shell;
    spec->host_shells = own->host_shells;
    spec->login_shell = own->login_shell;
    spec->attachment = own->attachment;
    if (text_is_set(own->workdir)) {
        spec->submit_dir = own->submit_dir;
        spec->workdir = own->workdir;
    }
    if (spec->binding.strategy == BIND_NOTHING) {
        spec->binding = own->binding;
    }
    spec->input = own->input;
    spec->output = own->output;
    spec->error = own->error;
    spec->join_output = own->join_output;
    spec->truncate_output = own->truncate_output;
    spec->umask = own->umask;
    spec->mail_events = 0;
    time_warning(spec, &run->record, &run->parent->record);
    launch->payload = (Payload){.environment = step->environment};
    launch->placement = run->parent->record.placement;
    launch->step_share = run->record.placement.shares.val;
    launch->alias = run->parent->record.alias;
    launch->job_attempt = run->parent->record.id.attempt;
}

void launch_send(Qmaster *qmaster, const Node *node, const Run *run, const StepRequest *step)
{
    const Job *job = run->job;
    const RunRecord *record = &run->record;
    const Cluster *cluster = qmaster_cluster(qmaster);
    const Host *host = cluster_host(cluster, node->record.name);
    const QueueRules *rules = launch_rules(cluster, &record->placement, host->name);
    Launch launch = {
        .run = record->id,
        .step = record->step,
        .setup =
            make_setup(cluster, host, rules, CLUSTER_FIND(&cluster->pes, record->placement.pe)),
        .alias = record->alias,
        .restarts = run_restarts(run),
        .owner = job_submitter(job)->owner,
        .submit_host = job_submitter(job)->host,
        .submit_ms = job->submit_ms,
        .spec = *(const JobSpec *)run->spec->value,
        .payload = {*(const Script *)job->script->value,
                    *(const Environment *)job->environment->value},
        .terms = record->terms,
        .placement = record->placement,
        .queue_shell = (char *)rules->shell,
        .scratch_root = (char *)rules->tmpdir,
        .mailer = first_set(NULL, host->programs.mailer, cluster->settings.programs.mailer),
        .gear = {host->gear.slot_unit, host->gear.confines ? MIN(host->busy_slots, MAX_TASK) : 0,
                 host->gpus},
    };
    if (step) {
        put_step(&launch, run, step);
    }
    g_autoptr(Group) own =
        run->spec == job->spec ? NULL : qmaster_group(qmaster, &launch.spec, job_submitter(job));
    add_process_limits(&launch.setup, cluster, group_profile(own ? own : job->ticket.group), rules,
                       record->placement.shares.val[0].slots);
    launch.confinement =
        make_confinement(&cluster->settings, rules, &launch, record->placement.shares.val,
                         step ? &step->spec.needs : NULL);
    journal_call(qmaster->journal, node->connection, PROC_START, &launch);
    wire_clear(WIRE(Confinement), &launch.confinement);
    wire_clear(WIRE(TextList), &launch.setup.login_shells);
    g_free(launch.setup.limits.val);
}

void launch_configure(Qmaster *qmaster, Node *node)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    const Host *host = cluster_host(cluster, node->record.name);
    if (!node->connection || !host) {
        return;
    }
    const Settings *site = &cluster->settings;
    HostSettings settings = {
        .load_interval_s =
            MIN(site->load_interval_s, value_from_limit(site->host_lease_s) / RENEWALS_PER_LEASE),
        .health_check =
            g_strdup(first_set(NULL, host->programs.health_check, site->programs.health_check)),
        .health_interval_s = site->health_interval_s,
        .health_timeout_s = site->health_timeout_s,
    };
    text_list_add_split(
        &settings.load_sensors,
        first_set(NULL, host->programs.load_sensors, cluster->settings.programs.load_sensors), " ");
    if (!wire_equal(WIRE(HostSettings), &settings, &node->settings)) {
        journal_call(qmaster->journal, node->connection, PROC_CONFIGURE, &settings);
        node->load.health = HEALTH_UNKNOWN;
    }
    wire_clear(WIRE(HostSettings), &node->settings);
    node->settings = settings;
    faults_note_health(qmaster, node);
}
