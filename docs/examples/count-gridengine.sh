#!/bin/bash
# Step 2, first half: a Grid Engine array on the group's own hosts.
#$ -N count-ge -cwd -j y -o joblog.$JOB_ID
#$ -t 1-12
#$ -l highp,h_rt=48:00:00,h_data=512M
set -eu

read -r first last < <(sed -n "${SGE_TASK_ID}p" ranges)
seq "$first" "$last" | factor | awk 'NF == 2' >"$TMPDIR/primes"
wc -l <"$TMPDIR/primes" >"count.$SGE_TASK_ID"
echo "$JOB_NAME ran as $ROTA_CLASS on $ROTA_HOST"
