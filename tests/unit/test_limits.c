/* Each row of docs/limits.md is tried at its figure, and one past it. What a client could skip is
 * sent straight to the qmaster. */
#include "clients/dialect/script.h"
#include "clients/rota/config_xml.h"
#include "common/config_object.h"
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/wire_xdr.h"
#include "qmaster/config/edit.h"
#include "qmaster/reservations.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"
#include "tests/unit/unit.h"

#include <malloc.h>
#include <stdio.h>

typedef bool Trial(guint size, GError **error);

static char *manual;

static char *repeat(const char *head, const char *piece, guint times, const char *tail)
{
    GString *text = g_string_new(head);
    for (guint i = 0; i < times; i++) {
        g_string_append(text, piece);
    }
    return g_string_free(g_string_append(text, tail), FALSE);
}

static void fill(TextList *list, const char *text, guint times)
{
    while (list->len < times) {
        text_list_add(list, text);
    }
}

static bool run(const char *command, const char *words, GError **error)
{
    char said[1024] = "";
    FILE *const muted = stderr;
    stderr = fmemopen(said, sizeof said - 1, "w");
    const int status = command_run(command, words);
    fclose(stderr);
    stderr = muted;
    return status == 0 || error_set(error, ROTA_ERROR_LIMIT, "%s", said);
}

/* ---- Jobs ---- */

/* Returns its id. It frees the spec. */
static uint32_t submit(JobSpec spec, GError **error)
{
    static uint32_t count;
    g_auto(Submission) submission = {.spec = spec};
    submission.spec.hold = true;
    count++;
    memcpy(submission.token, &count, sizeof count);
    /* What is past a bound of the protocol can't be sent, and a command says why. */
    g_autoptr(GBytes) bytes = wire_encode(WIRE(JobSpec), &spec);
    g_auto(Receipt) receipt = {0};
    if (bytes || job_spec_check(&spec, error)) {
        stage_call(AS_MANAGER, PROC_SUBMIT, &submission, &receipt, error);
    }
    return receipt.job;
}

static RangeList ranges_of(Range first, Range second)
{
    return (RangeList){1 + (second.step > 0),
                       g_memdup2((Range[]){first, second}, 2 * sizeof first)};
}

static bool script(guint size, GError **error)
{
    g_autofree char *text = g_strnfill(size, '#');
    files_offer(text);
    g_autofree char *read = script_read("job.sh", error);
    ck_assert(!read == !job_payload_check(&(Payload){{size, text}}, NULL));
    return read;
}

static bool environment(guint size, GError **error)
{
    g_autofree char *entry = g_strnfill(size - 1, '=');
    return job_payload_check(&(Payload){.environment = {size, entry}}, error);
}

static bool whole_spec(guint size, GError **error)
{
    JobSpec spec = {0};
    for (size_t left = 0; (left = RNDUP(size) - xdr_sizeof(WIRE(JobSpec).code, &spec)) > 0;) {
        *WIRE_PUSH(&spec.arguments) = g_strnfill(MIN(left - 4, 100000), 'x');
    }
    return submit(spec, error);
}

static bool arguments(guint size, GError **error)
{
    JobSpec spec = {0};
    fill(&spec.arguments, "x", size);
    return submit(spec, error);
}

static bool argument(guint size, GError **error)
{
    JobSpec spec = {0};
    *WIRE_PUSH(&spec.arguments) = g_strnfill(size, 'x');
    return submit(spec, error);
}

static bool read_options(char *owned_words, char *owned_files, GError **error)
{
    g_autofree char *words = g_strconcat(owned_words, "job.sh", NULL);
    g_autofree char *files = g_strconcat(owned_files, "\ftrue", NULL);
    g_free(owned_words);
    g_free(owned_files);
    files_offer(files);
    return run("qsub", words, error);
}

static bool options(guint size, GError **error)
{
    return read_options(repeat("", "-V\n", size, ""), g_strdup("true"), error);
}

static bool option_files(guint size, GError **error)
{
    return read_options(repeat("", "-@\nfile\n", size, ""), g_strnfill(size - 1, '\f'), error);
}

static bool option_depth(guint size, GError **error)
{
    return read_options(g_strdup("-@\nfile\n"), repeat("", "-@ file\f", size - 1, ""), error);
}

static bool job_name(guint size, GError **error)
{
    return submit((JobSpec){.name = g_strnfill(size, 'x')}, error);
}

static bool comment(guint size, GError **error)
{
    return submit((JobSpec){.comment = g_strnfill(size, 'x')}, error);
}

static bool path(guint size, GError **error)
{
    JobSpec spec = {0};
    *WIRE_PUSH(&spec.output.host_paths) = (Attribute){g_strdup("node1"), g_strnfill(size, 'x')};
    const bool taken = submit(spec, error);
    ck_assert(!taken == !submit((JobSpec){.workdir = g_strnfill(size, 'x')}, NULL));
    ck_assert(!taken == !submit((JobSpec){.error.file_name = g_strnfill(size, 'x')}, NULL));
    return taken;
}

static bool other_name(guint size, GError **error)
{
    return submit((JobSpec){.account = g_strnfill(size, 'x')}, error);
}

static bool requests(guint size, GError **error)
{
    JobSpec spec = {0};
    while (spec.needs.requests.len < size) {
        *WIRE_PUSH(&spec.needs.requests) =
            (Request){g_strdup("model"), g_strdup("*"), .soft = true};
    }
    return submit(spec, error);
}

static JobSpec following(uint32_t job, const char *name, guint times)
{
    JobSpec spec = {0};
    while (spec.dependencies.len < times) {
        *WIRE_PUSH(&spec.dependencies) = (Dependency){AFTER_END, job, g_strdup(name)};
    }
    return spec;
}

static bool dependencies(guint size, GError **error)
{
    return submit(following(2, NULL, size), error);
}

static bool wild_dependencies(guint size, GError **error)
{
    return submit(following(0, "held*", size), error);
}

/* So many jobs of one name, and one more of another. */
static void add_namesakes(guint count)
{
    for (guint i = 0; i <= count; i++) {
        ck_assert(submit((JobSpec){.name = g_strdup(i < count ? "many" : "one")}, NULL));
    }
}

static bool predecessors(guint size, GError **error)
{
    add_namesakes(32);
    g_auto(Submission) submission = {.spec = following(0, "many", size / 32), .dry_run = true};
    if (size % 32) {
        *WIRE_PUSH(&submission.spec.dependencies) = (Dependency){.name = g_strdup("one")};
    }
    g_auto(Receipt) receipt = {0};
    return stage_call(AS_MANAGER, PROC_SUBMIT, &submission, &receipt, error);
}

/* ---- Arrays ---- */

static bool tasks(guint size, GError **error)
{
    return submit((JobSpec){.tasks = ranges_of((Range){1, size, 1}, (Range){0})}, error);
}

static bool task_number(guint size, GError **error)
{
    return submit((JobSpec){.tasks = ranges_of((Range){size, size, 1}, (Range){0})}, error);
}

static bool ranges(guint size, GError **error)
{
    JobSpec spec = {0};
    for (uint32_t i = 0; i < size; i++) {
        *WIRE_PUSH(&spec.tasks) = (Range){2 * i, 2 * i, 1};
    }
    return submit(spec, error);
}

static bool overlapping(guint size, GError **error)
{
    return submit((JobSpec){.tasks = ranges_of((Range){1, 2 * size, 2}, (Range){1, 2 * size, 1})},
                  error);
}

/* It frees the request. Its caller owns none of the jobs, which saves doing anything to them. */
static bool control(Control request, GError **error)
{
    g_auto(Control) owned = request;
    g_auto(EffectList) effects = {0};
    owned.action = ACTION_CLEAR_ERROR;
    return stage_call(AS_STRANGER, PROC_CONTROL, &owned, &effects, error);
}

static bool pick_stretches(guint size, guint each, GError **error)
{
    const uint32_t job =
        tasks(2 * each, NULL) ? journal_counters(stage_qmaster()->journal)->last_job : 0;
    Control request = {0};
    for (guint left = size; left > 0; left -= MIN(left, each)) {
        *WIRE_PUSH(&request.targets) =
            (Target){job, .tasks = ranges_of((Range){1, 2 * MIN(left, each) - 1, 2}, (Range){0})};
    }
    return control(request, error);
}

static bool stretches(guint size, GError **error)
{
    return pick_stretches(size, size, error);
}

static bool all_stretches(guint size, GError **error)
{
    return pick_stretches(size, 1024, error);
}

/* ---- Host lists and expressions ---- */

static bool expand(char *owned, GError **error)
{
    g_autofree char *text = owned;
    g_auto(TextList) names = {0};
    return hostlist_expand(text, &names, error);
}

static bool host_names(guint size, GError **error)
{
    return expand(g_strdup_printf("node[1-%u]", size), error);
}

static bool host_name(guint size, GError **error)
{
    const bool taken = expand(g_strnfill(size, 'x'), error);
    ck_assert(taken == expand(repeat("", "x", size - 1, "[1-2]"), NULL));
    return taken;
}

static bool brackets(guint size, GError **error)
{
    return expand(repeat("node", "[1-2]", size, ""), error);
}

static bool pattern_length(guint size, GError **error)
{
    return submit((JobSpec){.needs.constraint = repeat("avx|", "x", size - 4, "")}, error);
}

static bool pattern_depth(guint size, GError **error)
{
    g_autofree char *opening = repeat("", "(", size, "avx");
    return submit((JobSpec){.needs.constraint = repeat(opening, ")", size, "")}, error);
}

/* ---- Other requests ---- */

static bool target_names(guint size, GError **error)
{
    Control request = {0};
    while (request.targets.len < size) {
        WIRE_PUSH(&request.targets)->name = g_strdup("held");
    }
    return control(request, error);
}

/* A job counts once, and once more for each of its runs. */
static bool matches(guint size, GError **error)
{
    enum { RUNS = 127 };
    g_auto(ConfigEdit) edit = {0};
    attributes_set(&config_objects_add(&edit.objects, "host", "node4")->attributes, "slots", "999");
    config_objects_add(&edit.removals, "quota", "cap");
    g_auto(ConfigChangeList) changes = {0};
    ck_assert(stage_call(AS_MANAGER, PROC_EDIT_CONFIG, &edit, &changes, NULL));
    g_auto(Receipt) receipt = {0};
    const Submission array = {.spec = {.tasks = {1, &(Range){1, RUNS, 1}}, .needs.runtime_s = 60}};
    ck_assert(stage_call(AS_OWNER, PROC_SUBMIT, &array, &receipt, NULL));
    ck_assert_uint_eq(job_table_find(stage_qmaster()->jobs, receipt.job)->runs.length, RUNS);
    g_auto(Control) request = {ACTION_CLEAR_ERROR};
    for (guint left = size; left > 0; left -= left > RUNS ? RUNS + 1 : 1) {
        WIRE_PUSH(&request.targets)->job = left > RUNS ? receipt.job : 4;
    }
    g_auto(EffectList) effects = {0};
    return stage_call(AS_MANAGER, PROC_CONTROL, &request, &effects, error);
}

static bool queue_patterns(guint size, GError **error)
{
    g_auto(TextList) patterns = {0};
    fill(&patterns, "night.*", size);
    text_list_add(&patterns, "all.q@node1");
    QueueEffectList effects = {0};
    const bool taken = stage_call(AS_MANAGER, PROC_CONTROL_QUEUES,
                                  &(QueueControl){patterns, QUEUE_DISABLED}, &effects, error);
    wire_clear(WIRE(QueueEffectList), &effects);
    return taken;
}

/* All but the last are copies, as the scheduler is made anew for each that is asked for. */
static bool reservations(guint size, GError **error)
{
    Qmaster *qmaster = stage_qmaster();
    uint32_t *last = &journal_counters(qmaster->journal)->last_reservation;
    while (*last < size - 1) {
        ReservationRecord copy;
        wire_copy(WIRE(ReservationRecord), reservations_find(qmaster, 1), &copy);
        copy.reservation.id = ++*last;
        reservations_restore(qmaster, &copy);
    }
    Reservation made = {0};
    const bool taken = stage_call(AS_MANAGER, PROC_RESERVE,
                                  &(Reserving){"other", {.duration_s = 60}}, &made, error);
    wire_clear(WIRE(Reservation), &made);
    return taken;
}

/* ---- The configuration ---- */

static bool read_xml(char *owned, GError **error)
{
    g_autofree char *text = owned;
    files_offer(text);
    g_auto(ConfigObjectList) objects = {0};
    return config_xml_read("site.xml", &objects, error);
}

static bool xml_size(guint size, GError **error)
{
    return read_xml(repeat("<cluster>", "\n", size - strlen("<cluster></cluster>"), "</cluster>"),
                    error);
}

static bool xml_depth(guint size, GError **error)
{
    g_autofree char *opening = repeat("", "<cluster>", size, "");
    return read_xml(repeat(opening, "</cluster>", size, ""), error);
}

static bool xml_attributes(guint size, GError **error)
{
    GString *text = g_string_new("<cluster><pe");
    for (guint i = 0; i < size; i++) {
        g_string_append_printf(text, " a%x=''", i);
    }
    return read_xml(g_string_free(g_string_append(text, "/></cluster>"), FALSE), error);
}

static bool xml_value(guint size, GError **error)
{
    return read_xml(repeat("<cluster><pe name='", "x", size, "'/></cluster>"), error);
}

static ConfigObject *add_numbered(ConfigEdit *edit, const char *kind, guint number)
{
    g_autofree char *name = g_strdup_printf("n%u", number);
    return config_objects_add(&edit->objects, kind, name);
}

/* It frees the edit. */
static bool try_edit(StageCaller caller, ConfigEdit edit, GError **error)
{
    g_auto(ConfigEdit) owned = edit;
    g_auto(ConfigChangeList) changes = {0};
    owned.dry_run = true;
    return stage_call(caller, PROC_EDIT_CONFIG, &owned, &changes, error);
}

static bool objects(guint size, GError **error)
{
    g_auto(ConfigEdit) edit = {0};
    for (guint i = 0; i < size; i++) {
        add_numbered(&edit, "calendar", i);
    }
    g_auto(ConfigObjectList) result = {0};
    return config_edit(&(ConfigObjectList){0}, &edit, &result, error);
}

static bool whole_config(guint size, GError **error)
{
    enum { NOTE_BYTES = 48 }; /* without its value */
    ConfigEdit edit = {0};
    wire_copy(WIRE(ConfigObject),
              config_objects_find(&stage_qmaster()->config.objects, "queue", "all.q"),
              WIRE_PUSH(&edit.objects));
    size_t left = RNDUP(size) - xdr_sizeof(WIRE(ConfigObjectList).code,
                                           &qmaster_cluster(stage_qmaster())->objects);
    while (left > 0) {
        g_autofree char *name = g_strdup_printf("%04u", edit.objects.val->children.len);
        g_autofree char *value =
            g_strnfill(left > MAX_TEXT ? MAX_TEXT / 2 : left - NOTE_BYTES, 'x');
        config_object_set_note(edit.objects.val, name, value);
        left -= NOTE_BYTES + strlen(value);
    }
    return try_edit(AS_MANAGER, edit, error);
}

static bool hosts_named(guint size, GError **error)
{
    enum { HOSTS = 1000 };
    ConfigEdit edit = {0};
    config_objects_add(&edit.objects, "host", "x[1-1000]");
    attributes_set(&add_numbered(&edit, "hostgroup", 0)->attributes, "hosts", "x[1-1000]");
    const guint more = size - HOSTS - qmaster_cluster(stage_qmaster())->hosts_named;
    g_autofree char *groups = repeat("", "@n0 ", more / HOSTS, "");
    g_autofree char *list = repeat(groups, "x1 ", more % HOSTS, "");
    attributes_set(&add_numbered(&edit, "hostgroup", 1)->attributes, "hosts", list);
    return try_edit(AS_MANAGER, edit, error);
}

/* Each of a kind names the next, and the last names none. */
static bool nest(const char *kind, const char *attribute, const char *mark, guint size,
                 GError **error)
{
    ConfigEdit edit = {0};
    for (guint i = 0; i <= size; i++) {
        g_autofree char *next = i < size ? g_strdup_printf("%sn%u", mark, i + 1) : NULL;
        attributes_set(&add_numbered(&edit, kind, i)->attributes, attribute, next);
    }
    return try_edit(AS_MANAGER, edit, error);
}

static bool group_depth(guint size, GError **error)
{
    return nest("hostgroup", "hosts", "@", size, error);
}

static bool project_depth(guint size, GError **error)
{
    return nest("project", "parent", "", size, error);
}

static bool dry_run(guint size, GError **error)
{
    ConfigEdit edit = {0};
    const guint64 count =
        config_count_elements(&stage_qmaster()->config.objects, UINT64_MAX) + size;
    g_autofree char *hosts = g_strdup_printf("x[1-%" G_GUINT64_FORMAT "]", count);
    config_objects_add(&edit.objects, "host", hosts);
    return try_edit(AS_STRANGER, edit, error);
}

static bool slurm_files(guint size, GError **error)
{
    static const char first[] = "NodeName=n\nInclude /\nInclude /\nInclude /\nInclude /\n";
    g_autoptr(GString) files = g_string_new(first);
    for (guint left = size - strlen(first); left > 0; left -= MIN(left, MAX_SCRIPT)) {
        g_autofree char *remark = g_strnfill(MIN(left, MAX_SCRIPT), '#');
        g_string_append(g_string_append_c(files, '\f'), remark);
    }
    files_offer(g_string_append_c(files, '\f')->str);
    return run("rota-import", "slurm\n/nonexistent/slurm.conf", error);
}

/* ---- The table ---- */

static const struct {
    const char *row;
    Trial *try;
} limits[] = {
    {"a script", script},
    {"the exported environment", environment},
    {"options and arguments together", whole_spec},
    {"arguments", arguments},
    {"an argument", argument},
    {"options", options},
    {"files named by `-@`", option_files},
    {"`-@` within `-@`", option_depth},
    {"a job's name", job_name},
    {"a comment", comment},
    {"a path", path},
    {"any other name", other_name},
    {"resource requests", requests},
    {"dependencies", dependencies},
    {"dependencies with wildcards", wild_dependencies},
    {"jobs that it follows", predecessors},
    {"tasks in an array", tasks},
    {"a task's number", task_number},
    {"ranges in an array", ranges},
    {"tasks in ranges that have a step, if any ranges overlap", overlapping},
    {"stretches of an array's tasks that a job id picks", stretches},
    {"such stretches in a request", all_stretches},
    {"names in a host list", host_names},
    {"a host's name", host_name},
    {"brackets in a host's name", brackets},
    {"a pattern or constraint", pattern_length},
    {"brackets and `!` within each other in one", pattern_depth},
    {"job names in one `qdel`, `qhold` or `qmod`", target_names},
    {"jobs and running tasks that it matches", matches},
    {"queue patterns with wildcards in one `qmod`", queue_patterns},
    {"advance reservations", reservations},
    {"an XML file", xml_size},
    {"XML elements within each other", xml_depth},
    {"attributes of an element", xml_attributes},
    {"an attribute's value", xml_value},
    {"objects", objects},
    {"the whole configuration", whole_config},
    {"hosts in all its lists", hosts_named},
    {"host groups within host groups", group_depth},
    {"projects within projects", project_depth},
    {"elements in a dry run, beyond those in use", dry_run},
    {"a `slurm.conf` with all that it includes", slurm_files},
};

START_TEST(each_limit_is_as_the_manual_says)
{
    g_autofree char *start = g_strdup_printf("\n| %s | ", limits[_i].row);
    assert_contains(manual, start);
    const char *cell = strstr(manual, start) + strlen(start);
    g_autoptr(GString) digits = g_string_new_len(cell, (gssize)strspn(cell, "0123456789,"));
    const bool is_in_mib = g_str_has_prefix(cell + digits->len, " MiB");
    g_string_replace(digits, ",", "", 0);
    const guint size = g_ascii_strtoull(digits->str, NULL, 10) << (is_in_mib ? 20 : 0);

    g_autoptr(GError) error = NULL;
    const bool taken = limits[_i].try(size, &error);
    ck_assert_msg(taken, "%s: %s", limits[_i].row, error->message);
    stage_reset();
    ck_assert_msg(!limits[_i].try(size + 1, &error), "%s has no limit", limits[_i].row);
    files_withdraw();
    assert_contains(error->message, "limit");
    assert_contains(error->message, g_string_append(digits, is_in_mib ? " MiB" : "")->str);
}
END_TEST

/* libxml2 alone would take minutes, and the test would time out. */
START_TEST(a_huge_tag_is_refused_before_its_end)
{
    g_autoptr(GError) error = NULL;
    ck_assert(!xml_attributes(400000, &error));
    files_withdraw();
    assert_contains(error->message, "limit of 256");
}
END_TEST

START_TEST(a_count_takes_no_more_memory_than_its_bytes)
{
    const uint32_t words[] = {GUINT32_TO_BE(MAX_EFFECTS), 0, 0};
    WireStream stream = wire_stream_from(words, sizeof words, WIRE_FORMAT);
    g_auto(EffectList) effects = {0};
    ck_assert(!xdr_EffectList(&stream.xdr, &effects));
    ck_assert_uint_lt(malloc_usable_size(effects.val), 256);

    stream = wire_stream_from(words, sizeof words, WIRE_FORMAT);
    Script bytes = {0};
    ck_assert(!xdr_Script(&stream.xdr, &bytes) && !bytes.val);
}
END_TEST

START_TEST(a_qmaster_does_not_decode_what_is_past_a_bound)
{
    const WireType types[] = {WIRE(Script), WIRE(Environment), WIRE(Name), WIRE(Text),
                              WIRE(IdList)};
    const uint32_t bounds[] = {MAX_SCRIPT, MAX_ENVIRONMENT, MAX_NAME, MAX_TEXT, MAX_LIST};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(types); i++) {
        const WireType type = types[i / 2];
        const uint32_t count = bounds[i / 2] + i % 2;
        const size_t size = 4 + (type.code == WIRE(IdList).code ? 4 * count : RNDUP(count));
        g_autofree uint32_t *words = g_malloc0(size);
        words[0] = GUINT32_TO_BE(count);
        g_autofree void *value = g_malloc(type.size);
        ck_assert(wire_decode(type, words, size, value) == (i % 2 == 0));
        wire_clear(type, value);
    }
}
END_TEST

static void start(void)
{
    FILE *const output = stdout;
    fuzz_start();
    stdout = output;
}

static void silence(void)
{
    stdout = stderr;
}

void unit_add_tests(TCase *tests)
{
    g_autofree char *page =
        g_build_filename(text_or(getenv("srcdir"), "."), "docs/limits.md", NULL);
    require(g_file_get_contents(page, &manual, NULL, NULL));
    tcase_add_unchecked_fixture(tests, start, NULL);
    tcase_add_checked_fixture(tests, silence, NULL);
    unit_add_table(tests, each_limit_is_as_the_manual_says, limits);
    tcase_add_test(tests, a_huge_tag_is_refused_before_its_end);
    tcase_add_test(tests, a_count_takes_no_more_memory_than_its_bytes);
    tcase_add_test(tests, a_qmaster_does_not_decode_what_is_past_a_bound);
}
