/* A record that decodes but makes no sense keeps the qmaster from starting, and does not crash it.
 */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"
#include "tests/unit/unit.h"

static void leave_alone(G_GNUC_UNUSED void *record)
{
}

static void move_to_no_host(void *record)
{
    text_set(&((RunRecord *)record)->placement.shares.val->host, "nowhere");
}

static void move_to_no_queue(void *record)
{
    text_set(&((RunRecord *)record)->placement.queue, "nowhere");
}

static void start_at_the_end_of_time(void *record)
{
    ((RunRecord *)record)->start_ms = INT64_MAX;
}

static void take_script_for_spec(void *record)
{
    ((JobRecord *)record)->script = ((JobRecord *)record)->spec;
}

static void link_to_no_job(void *record)
{
    WIRE_PUSH(&((JobRecord *)record)->links);
}

static void give_tasks_no_step(void *record)
{
    ((FateRecord *)record)->tasks.val->step = 0;
}

static void reserve_for_ever(void *record)
{
    ((ReservationRecord *)record)->reservation.spec.end_ms = INT64_MAX;
}

static void request_in_no_scope(void *record)
{
    *WIRE_PUSH(&((ReservationRecord *)record)->reservation.spec.needs.requests) =
        (Request){.name = g_strdup("slots"), .value = g_strdup("1"), .scope = SCOPE_HOST + 1};
}

static void put_queue_in_no_state(void *record)
{
    WIRE_PUSH(&((HostRecord *)record)->queues)->state = 2 * QUEUE_SUSPEND_ALARM;
}

static void give_no_power(void *record)
{
    ((HostRecord *)record)->power = POWER_STOPPING + 1;
}

static const struct {
    Table table;
    WireType type;
    void (*damage)(void *record);
} cases[] = {
    {TABLE_RUNS, WIRE_INIT(RunRecord), leave_alone},
    {TABLE_RUNS, WIRE_INIT(RunRecord), move_to_no_host},
    {TABLE_RUNS, WIRE_INIT(RunRecord), move_to_no_queue},
    {TABLE_RUNS, WIRE_INIT(RunRecord), start_at_the_end_of_time},
    {TABLE_JOBS, WIRE_INIT(JobRecord), take_script_for_spec},
    {TABLE_JOBS, WIRE_INIT(JobRecord), link_to_no_job},
    {TABLE_FATES, WIRE_INIT(FateRecord), give_tasks_no_step},
    {TABLE_RESERVATIONS, WIRE_INIT(ReservationRecord), reserve_for_ever},
    {TABLE_RESERVATIONS, WIRE_INIT(ReservationRecord), request_in_no_scope},
    {TABLE_HOSTS, WIRE_INIT(HostRecord), put_queue_in_no_state},
    {TABLE_HOSTS, WIRE_INIT(HostRecord), give_no_power},
};

START_TEST(damage_is_refused)
{
    fuzz_start();
    const ChangeList records =
        changes_between(stage_records(), cases[_i].table, (SpoolKey){0}, HIGHEST_KEY);
    const Change *stored = records.val;
    while (stored->size == 0) {
        stored++;
    }
    g_autofree void *record = g_malloc0(cases[_i].type.size);
    ck_assert(change_decode(stored, cases[_i].type, record));
    cases[_i].damage(record);
    g_autoptr(SpoolBatch) batch = spool_batch_new();
    spool_batch_put(batch, stored->table, stored->key, cases[_i].type, record);
    wire_clear(cases[_i].type, record);
    g_autoptr(GBytes) changes = spool_batch_copy_bytes(batch);
    ck_assert(stage_open_changed(changes) == (cases[_i].damage == leave_alone));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, damage_is_refused, cases);
}
