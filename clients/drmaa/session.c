#include "clients/drmaa/session.h"

#include "clients/console.h"
#include "common/text.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MARK_PREFIX "drmaa_"
#define CONTACT_PREFIX "session="

enum { START_PATIENCE_S = 10, RETRY_MS = 1000, MAX_KEY = 200 };

/* The standard's functions take no session, so here is the library's only global state. */
static struct {
    GMutex lock;
    DrmaaSession *session;
} current;

static void clear_session(void *data)
{
    DrmaaSession *session = data;
    client_free(session->client);
    roster_free(session->roster);
    if (session->stop >= 0) {
        close(session->stop);
    }
    g_mutex_clear(&session->line);
    g_mutex_clear(&session->lock);
    g_cond_clear(&session->changed);
    g_free(session->mark);
}

void own_session_unref(DrmaaSession *session)
{
    g_atomic_rc_box_release_full(session, clear_session);
}

/* A forked child has its parent's session without the thread, and must not speak on its sockets. */
static bool is_active(void)
{
    return current.session && current.session->process == getpid();
}

static void explain_absence(Buffer diagnosis)
{
    reply_explain(diagnosis, "this process has no session; call drmaa_init() first");
}

DrmaaSession *own_session_get(Buffer diagnosis)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&current.lock);
    if (!is_active()) {
        explain_absence(diagnosis);
        return NULL;
    }
    return g_atomic_rc_box_acquire(current.session);
}

static bool is_ours(const DrmaaSession *session, const JobRow *row)
{
    return row->view->owner.uid == geteuid() &&
           text_list_contains(&row->spec->context, session->mark);
}

/* ---- Following the history ---- */

/* Once a row tells what the qmaster calls this user, it need not send other users' rows. */
static void narrow(TextList *users, const char *user)
{
    if (users->len == 0 && *user &&
        !user[strspn(user, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")]) {
        text_list_add(users, user);
    }
}

static void note_page(DrmaaSession *session, const JobPage *page, TextList *users)
{
    g_autoptr(GMutexLocker) line = g_mutex_locker_new(&session->line);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&session->lock);
    WIRE_EACH (view, &page->rows) {
        if (view->spec < page->specs.len &&
            roster_note(session->roster, &(JobRow){view, &page->specs.val[view->spec]})) {
            narrow(users, view->owner.user);
            g_cond_broadcast(&session->changed);
        }
    }
}

static void *follow(void *data)
{
    DrmaaSession *session = data;
    g_autoptr(Client) client = client_new();
    client_set_patience(client, -1);
    client_set_stop(client, session->stop);
    g_auto(JobQuery) query = {.cursor = session->cursor, .follow = true};
    for (int pause_ms = 0; poll(&(struct pollfd){session->stop, POLLIN}, 1, pause_ms) <= 0;) {
        g_auto(JobPage) page = {0};
        pause_ms = client_call(client, PROC_HISTORY, &query, &page, NULL) ? 0 : RETRY_MS;
        if (pause_ms == 0) {
            note_page(session, &page, &query.users);
            query.cursor = page.cursor;
        }
    }
    return NULL;
}

/* The thread starts with every signal blocked, so the program's own threads get them all. */
static bool start_follower(DrmaaSession *session, GError **error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    session->follower = g_thread_try_new("drmaa", follow, session, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return session->follower != NULL;
}

/* ---- Looking at one task ---- */

int own_session_parse_id(const char *text, TaskId *id, Buffer diagnosis)
{
    return text && task_id_parse(text, id)
               ? DRMAA_ERRNO_SUCCESS
               : reply_fail(diagnosis, DRMAA_ERRNO_INVALID_ARGUMENT,
                            "\"%s\" is not a job id like 12, or 12.3 for a task",
                            text_or(text, ""));
}

/* In the standard's numbers, 1 stands for the system and 2 for the user. */
static int live_state(const JobView *view)
{
    if (view->waiting && view->waiting->error) {
        return DRMAA_PS_FAILED;
    }
    if (view->waiting) {
        bool system = (view->holds & ~HOLD_USER) || view->waiting->blocked ||
                      view->waiting->cause == WAIT_BEGIN_TIME;
        return DRMAA_PS_QUEUED_ACTIVE + system + (view->holds & HOLD_USER ? 2 : 0);
    }
    uint32_t by = view->running ? view->running->suspenders : 0;
    return DRMAA_PS_RUNNING + ((by & ~SUSPENDED_BY_USER) != 0) + (by & SUSPENDED_BY_USER ? 2 : 0);
}

typedef struct {
    DrmaaSession *session;
    TaskId id;
    int state;
} Search;

static void search_list(const JobRow *row, void *data)
{
    Search *search = data;
    if (task_id_is_in(search->id, row)) {
        search->state = live_state(row->view);
    }
}

static void search_history(const JobRow *row, void *data)
{
    Search *search = data;
    DrmaaSession *session = search->session;
    TaskEnd end;
    if (!task_id_is_in(search->id, row) || !ending_read(row, &end)) {
        return;
    }
    search->state = ending_state(&end);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&session->lock);
    if (is_ours(session, row)) {
        roster_add(session->roster, row->view->job, row->spec, &row->view->tasks);
    }
    if (roster_note(session->roster, row)) {
        g_cond_broadcast(&session->changed);
    }
}

int own_session_look_up(DrmaaSession *session, TaskId id, int *state, Buffer diagnosis)
{
    g_autoptr(GMutexLocker) line = g_mutex_locker_new(&session->line);
    g_autoptr(GError) error = NULL;
    const JobQuery query = {.jobs = {1, &id.job}};
    Search search = {session, id, DRMAA_PS_UNDETERMINED};
    if (!listing_walk(session->client, PROC_LIST, &query, search_list, &search, &error) ||
        ((search.state == DRMAA_PS_UNDETERMINED || search.state == DRMAA_PS_FAILED) &&
         !listing_walk(session->client, PROC_HISTORY, &query, search_history, &search, &error))) {
        return reply_call_failed(diagnosis, error, DRMAA_ERRNO_INTERNAL_ERROR);
    }
    *state = search.state;
    return search.state != DRMAA_PS_UNDETERMINED
               ? DRMAA_ERRNO_SUCCESS
               : reply_fail(diagnosis, DRMAA_ERRNO_INVALID_JOB, "there is no job %u%s%.0u", id.job,
                            id.task ? "." : "", id.task);
}

/* ---- Starting and ending ---- */

static bool is_contact(const char *text)
{
    if (!g_str_has_prefix(text, CONTACT_PREFIX)) {
        return false;
    }
    const char *key = text + strlen(CONTACT_PREFIX);
    size_t length = strspn(key, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    return length > 0 && length <= MAX_KEY && key[length] == '\0';
}

static char *make_mark(const char *contact)
{
    if (text_is_set(contact)) {
        return g_strconcat(MARK_PREFIX, contact, NULL);
    }
    uint64_t random[2];
    G_STATIC_ASSERT(sizeof random == TOKEN_SIZE);
    client_make_token((char *)random);
    return g_strdup_printf(MARK_PREFIX CONTACT_PREFIX "%016" G_GINT64_MODIFIER "x", random[0]);
}

/* What waits in the error state has had its end, which only a search of the history finds. */
static void adopt(const JobRow *row, void *data)
{
    DrmaaSession *session = data;
    if (is_ours(session, row) && live_state(row->view) != DRMAA_PS_FAILED) {
        roster_add(session->roster, row->view->job, row->spec, &row->view->tasks);
    }
}

/* The cursor comes first, so that a job that ends while the list is read is not missed. */
static bool find_place(DrmaaSession *session, bool returns, GError **error)
{
    g_autoptr(Client) client = client_new();
    client_set_patience(client, START_PATIENCE_S);
    g_auto(JobPage) page = {0};
    const JobQuery query = {.cursor = (uint64_t)HISTORY_FROM_NOW, .follow = true};
    if (!client_call(client, PROC_HISTORY, &query, &page, error)) {
        return false;
    }
    session->cursor = page.cursor;
    return !returns || listing_walk(client, PROC_LIST, &(JobQuery){0}, adopt, session, error);
}

int drmaa_init(const char *contact, char *diagnosis, size_t diagnosis_size)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&current.lock);
    if (is_active()) {
        return reply_fail(DIAGNOSIS, DRMAA_ERRNO_ALREADY_ACTIVE_SESSION,
                          "this process has a session already; end it with drmaa_exit()");
    }
    if (text_is_set(contact) && !is_contact(contact)) {
        return reply_fail(DIAGNOSIS, DRMAA_ERRNO_INVALID_CONTACT_STRING,
                          "\"%s\" is no contact: write session=NAME, with up to %d letters, "
                          "digits and . _ -",
                          contact, MAX_KEY);
    }

    g_autoptr(DrmaaSession) session = g_atomic_rc_box_new0(DrmaaSession);
    g_mutex_init(&session->line);
    g_mutex_init(&session->lock);
    g_cond_init(&session->changed);
    session->mark = make_mark(contact);
    session->process = getpid();
    session->roster = roster_new();
    session->client = client_new();
    session->stop = eventfd(0, EFD_CLOEXEC);
    if (session->stop < 0) {
        return reply_fail(DIAGNOSIS, DRMAA_ERRNO_DRMS_INIT_FAILED, "cannot make an eventfd: %s",
                          g_strerror(errno));
    }
    client_set_stop(session->client, session->stop);

    g_autoptr(GError) error = NULL;
    if (!find_place(session, text_is_set(contact), &error)) {
        return reply_call_failed(DIAGNOSIS, error, DRMAA_ERRNO_DRMS_INIT_FAILED);
    }
    if (!start_follower(session, &error)) {
        return reply_fail(DIAGNOSIS, DRMAA_ERRNO_DRMS_INIT_FAILED, "%s", error->message);
    }
    current.session = g_steal_pointer(&session);
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_exit(char *diagnosis, size_t diagnosis_size)
{
    g_mutex_lock(&current.lock);
    g_autoptr(DrmaaSession) session = is_active() ? g_steal_pointer(&current.session) : NULL;
    g_mutex_unlock(&current.lock);
    if (!session) {
        explain_absence(DIAGNOSIS);
        return DRMAA_ERRNO_NO_ACTIVE_SESSION;
    }

    g_mutex_lock(&session->lock);
    session->ended = true;
    g_cond_broadcast(&session->changed);
    g_mutex_unlock(&session->lock);
    eventfd_write(session->stop, 1);
    g_thread_join(session->follower);
    return DRMAA_ERRNO_SUCCESS;
}

/* ---- What it says of itself ---- */

int drmaa_get_contact(char *contact, size_t contact_size, char *diagnosis, size_t diagnosis_size)
{
    g_autoptr(DrmaaSession) session = own_session_get((Buffer){0});
    return contact ? reply_text((Buffer){contact, contact_size},
                                session ? session->mark + strlen(MARK_PREFIX) : "")
                   : reply_null(DIAGNOSIS);
}

int drmaa_version(unsigned int *major, unsigned int *minor, char *diagnosis, size_t diagnosis_size)
{
    if (!major || !minor) {
        return reply_null(DIAGNOSIS);
    }
    *major = 1;
    *minor = 0;
    return DRMAA_ERRNO_SUCCESS;
}

/* Programs choose their native specification by this. */
int drmaa_get_DRM_system(char *system, size_t system_size, char *diagnosis, size_t diagnosis_size)
{
    return system ? reply_text((Buffer){system, system_size}, GRIDENGINE_VERSION_LINE)
                  : reply_null(DIAGNOSIS);
}

int drmaa_get_DRMAA_implementation(char *implementation, size_t implementation_size,
                                   char *diagnosis, size_t diagnosis_size)
{
    return implementation ? reply_text((Buffer){implementation, implementation_size},
                                       GRIDENGINE_VERSION_LINE " (Rota)")
                          : reply_null(DIAGNOSIS);
}
