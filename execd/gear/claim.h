/* claim.h - what a job's slots, hints and binding come to on this host's processors.
 *
 * `loads` is as for packing_choose(). The caller frees each result.
 */
#pragma once

#include "execd/gear/topology.h"

WIRE_DEFINE_AUTO(CoreClaim)
WIRE_DEFINE_AUTO(CoreWish)

/* True if every job can have processors of its own, and is to. */
bool claim_is_for_all(Topology *topology, const HostGear *gear);

/* Unless the host confines all jobs, it is empty if the job's binding can't be met. */
CoreClaim claim_make(Topology *topology, const uint64_t *loads, const Launch *launch,
                     const Share *share, bool confines);

CoreWish claim_wish(Topology *topology, const Launch *launch, const Share *share);
CoreClaim claim_pack(Topology *topology, const uint64_t *loads, const CoreWish *wish);

/* At most so many threads, dealt over cores that are given by their places among all. */
CoreClaim claim_of_cores(Topology *topology, const IdList *indexes, uint32_t threads);
