#include "clients/dialect/slurm/limits.h"

#include "common/text.h"

/* The first row that matches wins. A member, a user and a quota limit as a project does. */
static const struct {
    const char *pattern;
    const char *name;
} names[] = {
    {"class job-limits slot-minutes", "QOSMaxCpuMinutesPerJobLimit"},
    {"class * slot-minutes", "QOSGrpCPURunMinutesLimit"},
    {"class * slot-minutes-used", "QOSGrpCPUMinutesLimit"},
    {"class limits jobs", "QOSGrpJobsLimit"},
    {"class limits slots", "QOSGrpCpuLimit"},
    {"class limits h_data", "QOSGrpMemLimit"},
    {"class limits hosts", "QOSGrpNodeLimit"},
    {"class limits *", "QOSGrpGRES"},
    {"class user-limits jobs", "QOSMaxJobsPerUserLimit"},
    {"class user-limits slots", "QOSMaxCpuPerUserLimit"},
    {"class user-limits h_data", "QOSMaxMemoryPerUser"},
    {"class user-limits hosts", "QOSMaxNodePerUserLimit"},
    {"class user-limits *", "QOSMaxGRESPerUser"},
    {"class project-limits jobs", "MaxJobsPerAccount"},
    {"class project-limits slots", "MaxCpuPerAccount"},
    {"class project-limits h_data", "MaxMemoryPerAccount"},
    {"class project-limits hosts", "MaxNodePerAccount"},
    {"class project-limits *", "MaxGRESPerAccount"},
    {"class job-limits slots", "QOSMaxCpuPerJobLimit"},
    {"class job-limits h_data", "QOSMaxMemoryPerJob"},
    {"class job-limits hosts", "QOSMaxNodePerJobLimit"},
    {"class job-limits *", "QOSMaxGRESPerJob"},
    {"class max-runtime", "QOSMaxWallDurationPerJobLimit"},
    {"class max-jobs", "QOSGrpSubmitJobsLimit"},
    {"class max-jobs-per-user", "QOSMaxSubmitJobPerUserLimit"},
    {"class max-jobs-per-project", "MaxSubmitJobsPerAccount"},
    {"* max-jobs", "AssocGrpSubmitJobsLimit"},
    {"* max-jobs-per-user", "AssocMaxSubmitJobLimit"},
    {"* max-runtime", "AssocMaxWallDurationPerJobLimit"},
    {"* job-limits slots", "AssocMaxCpuPerJobLimit"},
    {"* job-limits h_data", "AssocMaxMemPerJob"},
    {"* job-limits hosts", "AssocMaxNodePerJobLimit"},
    {"* job-limits slot-minutes", "AssocMaxCpuMinutesPerJobLimit"},
    {"* job-limits *", "AssocMaxGRESPerJob"},
    {"* user-limits jobs", "AssocMaxJobsLimit"},
    {"* max-running-per-user jobs", "AssocMaxJobsLimit"},
    {"* jobs", "AssocGrpJobsLimit"},
    {"* slots", "AssocGrpCpuLimit"},
    {"* h_data", "AssocGrpMemLimit"},
    {"* hosts", "AssocGrpNodeLimit"},
    {"* slot-minutes", "AssocGrpCPURunMinutesLimit"},
    {"* slot-minutes-used", "AssocGrpCPUMinutesLimit"},
    {"* * *", "AssocGrpGRES"},
};

const char *slurm_limit_name(const char *limit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_pattern_match_simple(names[i].pattern, text_or(limit, ""))) {
            return names[i].name;
        }
    }
    return "AssociationResourceLimit";
}
