/* host.c - what an execd and its shepherds parse. fuzz.am hides all its other names. */
#include "execd/gear/topology.h"
#include "execd/run_folder.h"
#include "execd/sensors.h"
#include "execd/shepherd/command.h"
#include "execd/shepherd/dialects/variables.h"
#include "tests/fuzz/fuzz.h"

void host_read_launch(const Launch *launch, const char *hook)
{
    const Account account = {1001, 1001, "user1", "/home/user1", "/bin/sh"};
    const Job job = {launch,         launch->placement.shares.val->host,
                     &(TextList){0}, &account,
                     "/spool/run",   "/tmp/run"};
    const Scene scene = {"/work", "/dev/null", "/work/out", "/work/err"};
    g_auto(GStrv) variables = variables_make(&job, &scene);
    g_free(variables_format_file(variables));
    g_free(variables_format_hosts(&job));
    g_free(variables_pe_file_name(text_or(launch->spec.output.file_name, "")));
    g_auto(TextList) words = {0};
    g_autoptr(GError) error = NULL;
    fuzz_took(command_parse_line(&job, &scene, hook, &words, &error), &error);
}

void host_parse_hook(const Input *input)
{
    host_read_launch(&(Launch){{7, 1, 1}, .placement.shares = {1, &(Share){"node1", 1}}},
                     input->text);
}

void host_parse_cpus(const Input *input)
{
    static Topology *topology;
    if (!topology) {
        hwloc_topology_init(&topology);
        hwloc_topology_set_synthetic(topology, "numa:2 core:2 pu:2");
        require(hwloc_topology_load(topology) == 0);
    }
    /* The qmaster lets no other text through. */
    if (g_regex_match_simple("^(\\d{1,4}(-\\d{1,4})?( |$))+$", input->text, G_REGEX_RAW, 0)) {
        g_free(topology_near(topology, &(Gpu){.cpus = (char *)input->text}).val);
        g_free(topology_near(topology, &(Gpu){.numa_nodes = (char *)input->text}).val);
    }
}

static void ignore_change(G_GNUC_UNUSED void *data)
{
}

void host_parse_sensor(const Input *input)
{
    uv_loop_t loop;
    uv_loop_init(&loop);
    files_offer_bytes(input->text, input->size);
    Sensors *sensors = sensors_new(&loop, (SensorSettings){"node1", &(TextList){0}, ignore_change});
    sensors_configure(sensors, &(HostSettings){{1, (char *[]){"/nonexistent"}}, 10});
    uv_run(&loop, UV_RUN_NOWAIT);
    uv_run(&loop, UV_RUN_NOWAIT);
    g_auto(Load) load = {0};
    sensors_read(sensors, &load);
    fuzz_require_sendable(WIRE(Load), &load);
    sensors_free(sensors);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
}

void host_parse_message(const Input *input)
{
    fuzz_decode(WIRE(Assignment), WIRE_FORMAT, input->text, input->size);
    fuzz_decode(WIRE(Order), WIRE_FORMAT, input->text, input->size);
}

void host_parse_run_folder(const Input *input)
{
    RunId run;
    if (run_folder_parse_name(input->text, &run)) {
        g_autofree char *name = run_folder_name(&run);
        require(g_str_equal(name, input->text));
    }
    g_auto(RunRecord) record = {0};
    files_offer_bytes(input->text, input->size);
    if (run_folder_read_record("/offered", &record) == RECORD_READ) {
        fuzz_require_sendable(WIRE(RunRecord), &record);
    }
    g_auto(CoreHold) hold = {0};
    files_offer_bytes(input->text, input->size);
    if (run_folder_load("/offered", RUN_FILE_CORES, WIRE(CoreHold), &hold)) {
        fuzz_require_sendable(WIRE(CoreHold), &hold);
    }
    files_offer_bytes(input->text, input->size);
    run_folder_load("/offered", RUN_FILE_GPUS, WIRE(GpuUsage), &(GpuUsage){0});
}
