/* limits.h - Slurm's names for the limits of classes, projects and quotas. */
#pragma once

/* Takes Waiting.limit, or the subject of ROTA_ERROR_OVER_LIMIT, such as "class user-limits jobs",
 * and returns a constant such as "QOSMaxJobsPerUserLimit". Any text has a name, NULL too. */
const char *slurm_limit_name(const char *limit);
