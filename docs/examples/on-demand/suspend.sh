#!/bin/sh
# A suspend program for `rota sandbox --dynamic N`. It gets its hosts as resume.sh does.
#
# It is also run for hosts that never came up, or have gone silent. Success tells the qmaster that
# nothing runs on them any more, so that their jobs may run elsewhere.
set -eu

for host in $ROTA_HOSTS; do
    rota daemon stop --kill-jobs "$host"
done
