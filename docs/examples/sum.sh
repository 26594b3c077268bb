#!/bin/bash
# Step 3: adds the counts. Submit it with --dependency=afterok:JOB:JOB, naming both arrays.
#SBATCH --job-name=sum --output=joblog.%j
set -eu

awk '{ sum += $1 } END { print sum }' count.{1..24} >total
echo "$SLURM_JOB_NAME ran as $ROTA_CLASS on $ROTA_HOST"
