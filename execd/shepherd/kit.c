#include "execd/shepherd/kit.h"

#include "common/units.h"

#include <stdlib.h>

enum { ACCOUNT_LIFE_MS = 5000 };

static void forget_account(Kit *kit)
{
    account_clear(&kit->account);
    kit->account = (Account){0};
}

bool kit_find_account(Kit *kit, const Launch *launch, GError **error)
{
    const Account *known = &kit->account;
    int64_t now_ms = units_now_ms();
    if (known->user && known->uid == launch->owner.uid && known->gid == launch->owner.gid &&
        launch->submit_ms < kit->account_ms && llabs(now_ms - kit->account_ms) < ACCOUNT_LIFE_MS) {
        return true;
    }
    forget_account(kit);
    kit->account_ms = now_ms;
    return account_look_up(&kit->account, &launch->owner, error);
}

void kit_clear(Kit *kit)
{
    forget_account(kit);
    process_reaped_close(&kit->traffic);
    cgroup_spare_clear(&kit->cgroup);
    spare_scratch_remove(&kit->scratch);
}
