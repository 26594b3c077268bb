#include "spool/replica/records.h"

bool replica_check_alone(Spool *spool, GError **error)
{
    Ballot ballot = {0};
    return spool_get(spool, TABLE_REPLICA, KEY_OF_BALLOT, WIRE(Ballot), &ballot, &(bool){false},
                     error) &&
           (ballot.cluster == 0 ||
            error_set(
                error, ROTA_ERROR_CONFLICT,
                "this spool is one of three, and needs --replicas; to go on with one qmaster, "
                "back it up with \"rota backup --spool\" and restore that"));
}

bool replica_check_whole(Spool *spool, GError **error)
{
    uint64_t applied = 0;
    bool found = false;
    return spool_get(spool, TABLE_REPLICA, KEY_OF_APPLIED, WIRE(uint64_t), &applied, &found,
                     error) &&
           (!found || applied > 0 ||
            error_set(error, ROTA_ERROR_WRONG_STATE,
                      "this spool is part of a copy from another qmaster; use that one's"));
}
