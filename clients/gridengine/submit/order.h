/* order.h - the way from a command line to a submitted job, for qsub, qrsh and qlogin.
 *
 *     g_auto(Order) order = {.use = ON_SESSION, .usage = "qrsh ...", .name = "QRLOGIN"};
 *     if (!order_read(&order, argv + 1) || !order_prepare(&order, client)) {
 *         return order.status;
 *     }
 *     ... complete order.submission, as with an attachment ...
 *     if (!order_send(&order, client)) {
 *         return order.status;
 *     }
 *
 * A step that returns false has printed all there is to say, which need not be an error: -help,
 * -verify and -w v end that way too. The rows of an ON_SESSION option that sets nothing in a job
 * (-inherit, -nostdin, -pty, -verbose) are the command's to look up with order_value().
 *
 * With -inherit no sge_request is read and no verifier runs: take the host off `operands` before
 * order_prepare(), and make the StepRequest from the submission's spec and environment.
 */
#pragma once

#include "clients/dialect/draft.h"
#include "common/rpc/client.h"

typedef struct {
    OptionUse use;     /* ON_LINE or ON_SESSION */
    const char *usage; /* for -help */
    const char *name;  /* of a session with no command, which is a login */

    char **operands; /* from order_read() */
    bool after_dashes;
    Settings line;
    char *folder;
    Draft draft;
    Submission submission; /* from order_prepare() */
    uint32_t job;          /* from order_send() */
    int status;            /* to exit with, once a step has returned false */
} Order;

void order_clear(Order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)

/* Reads the options of the command line and of the sge_request files. */
bool order_read(Order *order, char **words);

/* The value that counts for an option: "" for a flag, and NULL if it is not given. */
const char *order_value(const Order *order, const char *name);
bool order_says_yes(const Order *order, const char *name, bool otherwise);

/* Reads the script, applies all options and runs the client's verifiers. Unless options say
 * otherwise, a session is immediate and runs its command in a shell. */
bool order_prepare(Order *order, Client *client);

/* Submits the job, and prints only what the qmaster has to say against it. */
bool order_send(Order *order, Client *client);
