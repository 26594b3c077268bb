#include "clients/dialect/gridengine/options.h"

#include "clients/dialect/gridengine/resources.h"
#include "clients/dialect/gridengine/setters.h"

enum {
    NEW_JOB = ON_SUBMIT | ON_SESSION,
    ANY_JOB = NEW_JOB | ON_ALTER,
    ANYWHERE = ANY_JOB | ON_RESERVATION,
    ANY_COMMAND = ANYWHERE & ~ON_SCRIPT,
};

#define NO_CHECKPOINTS "Rota has no checkpointing; use -r y and -notify"
#define NO_MAIL "a reservation sends no mail; give -m to the jobs in it"

/* clang-format off */
static const Option rows[] = {
    {"@",       0, "FILE",              ANYWHERE,   NULL,                        "read options from a file"},
    {"a",       0, "DATE_TIME",         ANYWHERE,   gridengine_set_begin,        "start no earlier than [[CC]YY]MMDDhhmm[.SS]"},
    {"A",       0, "ACCOUNT",           ANYWHERE,   draft_set_account,           "put this account in the record"},
    {"ac",      0, "NAME=VALUE,...",    ANY_JOB,    gridengine_set_context,      "add notes to the job's context"},
    {"ar",      0, "ID",                ANY_JOB,    gridengine_set_reservation,  "run in this advance reservation; implies -w e"},
    {"b",       0, "y|n",               NEW_JOB,    gridengine_set_binary,       "run a command instead of a script"},
    {"binding", 0, "[env|pe|set] STRATEGY", ANY_JOB,    gridengine_set_binding,      "linear[:N[:S,C]], striding:N:STEP[:S,C] or explicit:S,C..."},
    {"C",       0, "PREFIX",            NEW_JOB,    gridengine_check_prefix,     "directives start with this, not with #$"},
    {"clear",   0, NULL,                NEW_JOB,    NULL,                        "forget all options so far"},
    {"cwd",     0, NULL,                ANY_JOB,    gridengine_set_workdir,      "run in the current folder"},
    {"d",       0, "TIME",              ON_RESERVATION, NULL,                        "last this long"},
    {"dc",      0, "NAME,...",          ANY_JOB,    gridengine_set_context,      "remove notes from the job's context"},
    {"display", 0, "DISPLAY",           ON_SESSION, gridengine_set_display,      "the X display of the command"},
    {"dl",      0, "DATE_TIME",         ANY_JOB,    gridengine_set_deadline,     "go ahead of jobs with a later deadline or none"},
    {"e",       0, "[[HOST]:]PATH,...", ANY_JOB,    gridengine_set_error,        "the file or folder for standard error"},
    {"e",       0, "DATE_TIME",         ON_RESERVATION, NULL,                        "end at this time"},
    {"h",       0, NULL,                NEW_JOB,    draft_set_hold,              "wait until released"},
    {"h",       0, "HOLDS",             ON_ALTER,   NULL,                        "set (u, o, s) or release (U, O, S, n) holds"},
    {"hard",    0, NULL,                ANY_JOB,    NULL,                        "later -l and -q must be met (the default)"},
    {"he",      0, "y|n",               ON_RESERVATION, gridengine_accept_no,        "only n: jobs go on around a faulty host; stop them with qhold"},
    {"help",    0, NULL,                ANY_COMMAND, NULL,                        "print this help"},
    {"hold_jid", 0, "JOB,...",           ANY_JOB,    gridengine_set_hold_jid,     "wait for the end of these ids, names or patterns"},
    {"hold_jid_ad", 0, "JOB,...",           ANY_JOB,    gridengine_set_hold_jid_ad,  "each task waits for the same task of these"},
    {"i",       0, "[[HOST]:]PATH,...", ON_ALL,     gridengine_set_input,        "the file for standard input"},
    {"inherit", 0, NULL,                ON_SESSION, NULL,                        "run on HOST, as a part of the parallel job $JOB_ID"},
    {"j",       0, "y|n",               ANY_JOB,    gridengine_set_join,         "send standard error to standard output"},
    {"js",      0, "SHARE",             ANY_JOB,    gridengine_set_share,        "the job's weight among its owner's"},
    {"jsv",     0, "[script:]PATH",     NEW_JOB,    NULL,                        "have this verifier check and correct the job"},
    {"l",       0, "NAME=VALUE,...",    ANYWHERE,   gridengine_set_resources,    "request resources, or a class"},
    {"m",       0, "b|e|a|s|n",         ANY_JOB,    gridengine_set_mail_events,  "mail at begin, end, abort, suspension; or never"},
    {"M",       0, "ADDRESS,...",       ANY_JOB,    gridengine_set_mail_to,      "send the mail to these"},
    {"masterq", 0, "QUEUE,...",         ANYWHERE,   gridengine_set_lead_queues,  "where the script of a parallel job may run"},
    {"N",       0, "NAME",              ANYWHERE,   draft_set_name,              "give it a name"},
    {"noshell", 0, NULL,                ON_SESSION, NULL,                        "execute the command as it is, with no shell"},
    {"nostdin", 0, NULL,                ON_SESSION, NULL,                        "give the command no input"},
    {"notify",  0, NULL,                ANY_JOB,    gridengine_set_notify,       "send SIGUSR2 before a kill and SIGUSR1 before a suspension"},
    {"now",     0, "y|n",               NEW_JOB | ON_RESERVATION, gridengine_set_now,          "start at once in an interactive queue, or not at all"},
    {"o",       0, "[[HOST]:]PATH,...", ANY_JOB,    gridengine_set_output,       "the file or folder for standard output"},
    {"p",       0, "PRIORITY",          ANY_JOB,    gridengine_set_priority,     "-1023 to 1024; above 0 takes an operator"},
    {"P",       0, "PROJECT",           ANY_JOB,    gridengine_set_project,      "run in this project"},
    {"pe",      0, "NAME SLOTS",        ANYWHERE,   gridengine_set_pe,           "a parallel environment, with N or N-M slots"},
    {"pty",     0, "y|n",               ON_SUBMIT,  gridengine_accept_no,        "only n: for a terminal use qrsh -pty y"},
    {"pty",     0, "y|n",               ON_SESSION, gridengine_check_yes_no,     "give the command a terminal"},
    {"q",       0, "QUEUE,...",         ANYWHERE,   gridengine_set_queues,       "take only QUEUE, QUEUE@HOST or QUEUE@@GROUP"},
    {"r",       0, "y|n",               ON_ALL,     gridengine_set_rerun,        "run again if the host is lost; else the queue says"},
    {"R",       0, "y|n",               ANY_JOB,    gridengine_set_reserve,      "keep later jobs from delaying this one"},
    {"S",       0, "[[HOST]:]SHELL,...", ANY_JOB,    gridengine_set_shell,        "the shell, in place of the queue's"},
    {"sc",      0, "NAME=VALUE,...",    ANY_JOB,    gridengine_set_context,      "replace the job's context"},
    {"shell",   0, "y|n",               NEW_JOB,    gridengine_check_yes_no,     "with -b y, hand the command to a shell"},
    {"soft",    0, NULL,                ANY_JOB,    NULL,                        "later -l and -q are only wishes"},
    {"sync",    0, "y|n",               ON_SUBMIT,  gridengine_set_sync,         "wait for the job, and exit as it did"},
    {"t",       0, "N[-M[:STEP]]",      ON_SUBMIT,  gridengine_set_tasks,        "run one task for each number"},
    {"t",       0, "N[-M[:STEP]]",      ON_ALTER,   NULL,                        "with -h, only these tasks"},
    {"tc",      0, "COUNT",             ON_ALL,     gridengine_set_task_limit,   "run at most this many tasks at once"},
    {"terse",   0, NULL,                ON_SUBMIT,  NULL,                        "print only the job's id"},
    {"u",       0, "USER,...",          ON_ALTER,   NULL,                        "change the jobs of these users"},
    {"u",       0, "USER,...",          ON_RESERVATION, NULL,                        "let these users and @usersets submit into it, or with ! not"},
    {"v",       0, "NAME[=VALUE],...",  ANY_JOB,    gridengine_set_variables,    "give the job these variables"},
    {"V",       0, NULL,                ANY_JOB,    gridengine_set_export_all,   "give the job the whole environment"},
    {"verbose", 0, NULL,                ON_SESSION, NULL,                        "say how the session is coming along"},
    {"verify",  0, NULL,                ANY_JOB & ~ON_SCRIPT, NULL,                        "only describe the job, as qstat -j would"},
    {"w",       0, "e|w|n|v|p",         ANYWHERE,   gridengine_set_checking,     "e: refuse what can't run; v: only check; p: check for now"},
    {"wd",      0, "FOLDER",            ANY_JOB,    gridengine_set_workdir,      "run in this folder"},

    {"c",       0, "OCCASION",          ON_ALL | REFUSED, NULL,                        NO_CHECKPOINTS},
    {"ckpt",    0, "NAME",              ON_ALL | ON_RESERVATION | REFUSED, NULL,                        NO_CHECKPOINTS},
    {"m",       0, "b|e|a|n",           ON_RESERVATION | REFUSED, NULL,                        NO_MAIL},
    {"M",       0, "ADDRESS,...",       ON_RESERVATION | REFUSED, NULL,                        NO_MAIL},
    {"ot",      0, "TICKETS",           ON_ALTER,   gridengine_set_tickets,      "the job's override tickets; for operators"},
    {0},
};
/* clang-format on */

const OptionTable gridengine_options = {DIALECT_GRIDENGINE, rows};
