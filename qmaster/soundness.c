#include "qmaster/soundness.h"

#include "common/error.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "qmaster/jobs/timetables.h"

static bool need(bool holds, const char *what, GError **error)
{
    return holds ||
           error_set(error, ROTA_ERROR_SYSTEM, "%s damaged; restore the spool from a backup", what);
}

/* Sums of a few such times, in milliseconds too, stay far from overflow. */
static bool are_times(const int64_t *times, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (times[i] < -(INT64_C(1) << 50) || times[i] > INT64_C(1) << 50) {
            return false;
        }
    }
    return true;
}

static bool has_shares(const Placement *placement)
{
    WIRE_EACH (share, &placement->shares) {
        if (share->memory < UNLIMITED || share->slots > MAX_TASK) {
            return false;
        }
        WIRE_EACH (gpu, &share->gpus) {
            if ((guint)gpu->use >= GPU_USES) {
                return false;
            }
        }
    }
    return placement->shares.len > 0;
}

bool soundness_of_job(const Job *job, const JobRecord *record, GError **error)
{
    bool has_links = true;
    WIRE_EACH (link, &record->links) {
        has_links = has_links && (guint)link->kind <= AFTER_NAMESAKES &&
                    (link->job == 0) == (link->kind == AFTER_NAMESAKES) &&
                    link->job != job_id(job) && ranges_check(&link->tasks, NULL);
    }
    const Payload payload = {.environment = *(const Environment *)job->environment->value};
    return need(job_spec_check_numbers(job_spec(job), NULL) && job_payload_check(&payload, NULL),
                "its options are", error) &&
           need(has_links && are_times(&record->submit_ms, 1), "its record is", error);
}

bool soundness_of_run(const RunRecord *record, const JobSpec *spec, const Cluster *cluster,
                      GError **error)
{
    const Placement *placement = &record->placement;
    const int64_t times[] = {
        record->start_ms,      record->terms.runtime_s, record->terms.soft_runtime_s,
        record->yield.stop_ms, record->yield.turned_ms, record->yield.paused_ms};
    /* Neither a host nor a queue can be removed under a running job. */
    bool is_placed = true;
    for (guint i = 0; i < placement->shares.len && !record->outcome && !record->step_info; i++) {
        const Share *share = &placement->shares.val[i];
        is_placed = is_placed && cluster_host(cluster, share->host) &&
                    CLUSTER_FIND(&cluster->queues, placement_queue(placement, share)) &&
                    CLUSTER_FIND(&cluster->queues, placement->queue);
    }
    return need(job_spec_check_numbers(spec, NULL), "a run's options are", error) &&
           need(is_placed && has_shares(placement), "a run's hosts or queues are", error) &&
           need(are_times(times, G_N_ELEMENTS(times)) && (guint)record->stop <= STOP_PREEMPTED,
                "a run's record is", error);
}

bool soundness_of_reservation(const Reservation *reservation, GError **error)
{
    const ReservationSpec *spec = &reservation->spec;
    const int64_t times[] = {spec->start_ms, spec->end_ms, spec->duration_s};
    return need(reservation->id < UINT32_MAX && has_shares(&reservation->placement) &&
                    are_times(times, G_N_ELEMENTS(times)) &&
                    job_spec_check_numbers(&(JobSpec){.needs = spec->needs}, NULL),
                "a reservation is", error);
}

bool soundness_of_host(const HostRecord *record, GError **error)
{
    uint32_t states = 0;
    WIRE_EACH (instance, &record->queues) {
        states |= instance->state;
    }
    const uint32_t lasting = QUEUE_DISABLED | QUEUE_SUSPENDED | QUEUE_ERROR;
    return need((guint)record->power <= POWER_STOPPING && (states & ~lasting) == 0,
                "a host's record is", error);
}

bool soundness_of_timetable(Timetable *timetable, GError **error)
{
    bool is_sound = true;
    WIRE_EACH (entry, &timetable->entries) {
        is_sound = is_sound && job_spec_check_numbers(&entry->spec, NULL) &&
                   job_payload_check(&entry->payload, NULL) &&
                   tasks_normalise(&entry->spec.tasks, NULL) &&
                   timetables_check_spec(&entry->spec, NULL);
    }
    return need(is_sound, "a timetable is", error);
}
