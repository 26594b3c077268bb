/* soundness.h - what the qmaster takes for granted of a stored record, beyond that it decodes.
 *
 * A qmaster that fails one of these does not start, so each asks only what every release has kept.
 */
#pragma once

#include "qmaster/jobs/job.h"
#include "qmaster/sched/model/cluster.h"

/* Its parts must be loaded. */
bool soundness_of_job(const Job *job, const JobRecord *record, GError **error);

bool soundness_of_run(const RunRecord *record, const JobSpec *spec, const Cluster *cluster,
                      GError **error);
bool soundness_of_reservation(const Reservation *reservation, GError **error);
bool soundness_of_host(const HostRecord *record, GError **error);
bool soundness_of_timetable(Timetable *timetable, GError **error);
