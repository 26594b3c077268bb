#include "tests/bench/load/users.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Users *users;
    Connection *connection;
    bool is_connected;
    char *home;
    GString *environment;
} User;

struct Users {
    uv_loop_t *loop;
    const Site *site;
    UserSettings settings;
    GRand *dice;
    uint8_t token[TOKEN_SIZE];
    UserCounts counts;
    User each[];
};

/* ---- Connecting ---- */

static void become(uid_t uid)
{
    if (seteuid(uid) != 0) {
        g_error("can't become user %u: %s", uid, g_strerror(errno));
    }
}

static void on_opened(G_GNUC_UNUSED Connection *connection, void *data)
{
    User *user = data;
    become(0);
    user->is_connected = true;
    user->users->counts.connected++;
    users_connect(user->users);
}

static bool permits(G_GNUC_UNUSED Connection *connection, G_GNUC_UNUSED uint32_t procedure,
                    G_GNUC_UNUSED void *data, GError **error)
{
    return error_set(error, ROTA_ERROR_DENIED, "a user serves no calls");
}

static void on_closed(G_GNUC_UNUSED Connection *connection, const GError *why, void *data)
{
    User *user = data;
    if (!user->is_connected) {
        g_error("a user can't connect: %s", why ? why->message : "it was closed");
    }
    user->is_connected = false;
    user->connection = NULL;
    user->users->counts.connected--;
}

void users_connect(Users *users)
{
    static const ConnectionHandlers handlers = {on_opened, permits, NULL, on_closed};
    for (guint i = 0; i < users->settings.count; i++) {
        User *user = &users->each[i];
        if (!user->connection) {
            become(users->settings.first_uid + i);
            user->connection = connection_dial(users->loop, users->site->qmasters[0], users->site,
                                               &handlers, user);
            return;
        }
    }
}

/* What qsub sends when it is not told to export more. */
static GString *make_environment(const char *home)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "SGE_O_HOME=%s\nSGE_O_WORKDIR=%s\nSGE_O_LOGNAME=%s\nSGE_O_HOST=head\n"
                    "SGE_O_SHELL=/bin/bash\nSGE_O_PATH=%s/bin:/usr/local/bin:/usr/bin:/bin\n",
                    home, home, strrchr(home, '/') + 1, home);
    g_strdelimit(text->str, "\n", '\0');
    return text;
}

Users *users_new(uv_loop_t *loop, const Site *site, UserSettings settings)
{
    Users *users = g_malloc0(sizeof *users + settings.count * sizeof(User));
    *users = (Users){loop, site, settings, g_rand_new_with_seed(2)};
    randombytes_buf(users->token, sizeof users->token);
    for (guint i = 0; i < settings.count; i++) {
        char *home = g_strdup_printf("/home/bench%u", i + 1);
        users->each[i] = (User){users, .home = home, .environment = make_environment(home)};
    }
    return users;
}

const UserCounts *users_counts(const Users *users)
{
    return &users->counts;
}

/* ---- Submitting ---- */

static Needs needs_of_shape(guint shape, guint widest)
{
    enum { MEMORIES = 4, RUNTIME_STEP_S = 400 };
    static const uint32_t widths[] = {1, 1, 2, 1, 1, 4, 1, 1, 8, 1};
    return (Needs){
        .slots_per_task = MIN(widths[shape % G_N_ELEMENTS(widths)], widest),
        .memory_per_slot = INT64_C(512) << 20 << shape / G_N_ELEMENTS(widths) % MEMORIES,
        .runtime_s = (int64_t)RUNTIME_STEP_S * (shape + 1),
    };
}

static void on_answered(G_GNUC_UNUSED const void *result, const GError *refusal, void *data)
{
    Users *users = data;
    if (refusal) {
        g_warning("the qmaster refused a job: %s", refusal->message);
    }
    ++*(refusal ? &users->counts.faults : &users->counts.submitted);
}

static void on_settled(void *users)
{
    ((Users *)users)->counts.submitting--;
}

void users_submit(Users *users)
{
    static const char script[] = "#!/bin/sh\nmodule load solver\nexec solve \"input.$JOB_ID\"\n";
    const User *user = &users->each[g_rand_int_range(users->dice, 0, (int)users->settings.count)];
    guint shape = g_rand_int_range(users->dice, 0, (int)users->settings.shapes);
    Submission submission = {
        .spec = {.name = "solve.sh",
                 .needs = needs_of_shape(shape, users->settings.widest),
                 .command = "solve.sh",
                 .submit_dir = user->home,
                 .workdir = user->home,
                 .output = {.file_name = "%x.o%j"},
                 .error = {.file_name = "%x.e%j"}},
        .payload = {{sizeof script - 1, (char *)script},
                    {user->environment->len, user->environment->str}},
        .submit_host = "head",
    };
    sodium_increment(users->token, sizeof users->token);
    crypto_generichash((uint8_t *)submission.token, sizeof submission.token, users->token,
                       sizeof users->token, NULL, 0);
    users->counts.submitting++;
    connection_call(user->connection, PROC_SUBMIT, &submission, on_answered, users, on_settled);
}
