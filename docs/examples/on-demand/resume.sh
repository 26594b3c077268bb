#!/bin/sh
# A resume program for `rota sandbox --dynamic N`. A site's would call its cloud or its BMCs instead.
#
# The qmaster runs it as its own user, with the hosts in $ROTA_HOSTS, and folded as its last argument.
# It need not wait for them to boot. It may be run twice for a host, and must take that in its stride.
# If it fails, the last line that it prints is shown as the reason.
set -eu

for host in $ROTA_HOSTS; do
    rota daemon start "$host"
done
