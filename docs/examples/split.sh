#!/bin/bash
# Step 1 of counting primes: cuts the numbers up to $1 into 24 ranges, one a line.
#$ -N split -cwd -j y -o joblog.$JOB_ID
set -eu

for part in {1..24}; do
    echo "$(($1 * (part - 1) / 24 + 1)) $(($1 * part / 24))"
done >ranges
echo "$JOB_NAME ran as $ROTA_CLASS on $ROTA_HOST"
