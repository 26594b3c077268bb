/* qhold - keep jobs from starting, in Grid Engine's dialect. */
#include "clients/console.h"
#include "clients/gridengine/submit/holds.h"

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(holds_main(ACTION_HOLD, argv + 1));
}
