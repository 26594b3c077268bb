/* sacct_fields.h - the fields of sacct, in the order in which a short name is looked up. */
#pragma once

#include "clients/slurm/status/fields.h"

/* Runs of fields that sacct --long and sstat share. */
#define USAGE_FIELDS                                                                               \
    "MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,"         \
    "MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU"
#define DISK_FIELDS                                                                                \
    "MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,"       \
    "MaxDiskWriteTask,AveDiskWrite"
#define TRES_IN_FIELDS                                                                             \
    "TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,"          \
    "TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot"

extern const FieldTable sacct_fields;
