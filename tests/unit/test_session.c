#include "common/rpc/session.h"
#include "tests/unit/folder.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static int munged;

/* In place of the C library's, so that munged always hangs up before libmunge writes to it. */
int connect(int fd, __CONST_SOCKADDR_ARG addr, socklen_t len)
{
    const int status = (int)syscall(SYS_connect, fd, addr, len);
    if (status == 0) {
        close(accept(munged, NULL, NULL));
    }
    return status;
}

START_TEST(a_munged_that_dies_in_a_call_is_an_error_and_no_signal)
{
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/munge", folder);
    munged = socket(AF_UNIX, SOCK_STREAM, 0);
    ck_assert_int_ge(munged, 0);
    ck_assert_int_eq(bind(munged, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(listen(munged, 1), 0);
    signal(SIGPIPE, SIG_DFL);

    const Site site = {.munge_socket = address.sun_path};
    g_autoptr(Session) session = session_new(&site);
    g_autoptr(GError) error = NULL;
    ck_assert(!session_greet(session, &(Credential){0}, &error));
    assert_contains(error->message, "is munged running here?");
    g_clear_error(&error);
    ck_assert(!session_confirm(session, &(Credential){.len = 6, .val = "MUNGE:"}, &error));
    assert_contains(error->message, "is munged running here?");

    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    ck_assert(!sigismember(&blocked, SIGPIPE));
    close(munged);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, a_munged_that_dies_in_a_call_is_an_error_and_no_signal);
}
