/* requests.h - the handlers of the qmaster's procedures. rpc/access.c says who may call each. */
#pragma once

#include "qmaster/qmaster.h"
#include "qmaster/server/accounts.h"
#include "qmaster/server/strangers.h"
#include "qmaster/server/visitors.h"

typedef struct {
    Qmaster *qmaster;
    Call *call;
    Account *account; /* the caller's */
    bool is_manager;  /* these two hold only on an admin host */
    bool is_operator; /* a manager is one too */
    Node **node;      /* of the connection, once an execd has registered on it */
    Strangers *strangers;
    Visitor *visitor;
    Connection *connection; /* the call's */
    uint32_t pass;          /* that it has presented, or 0 */
} Incoming;

/* A handler sees to the call's answer, through the journal, or else fails and changes nothing. */
typedef bool Handler(const Incoming *request, GError **error);

Handler handle_submit, handle_alter, handle_control, handle_import;
Handler handle_list, handle_history, handle_wait, handle_get_payload, handle_measure;
Handler handle_get_cluster, handle_control_hosts, handle_get_config, handle_edit_config;
Handler handle_start_step, handle_wait_run, handle_control_queues, handle_get_quotas;
Handler handle_reserve, handle_get_reservations, handle_delete_reservation;
Handler handle_get_shares, handle_clear_usage, handle_diagnose;
Handler handle_examine, handle_backup, handle_read_archive, handle_move_archive;
Handler handle_get_audit, handle_issue_pass, handle_get_passes, handle_revoke_passes;
Handler handle_who_am_i, handle_get_notices, handle_get_statistics, handle_get_census;
Handler handle_get_timetable, handle_set_timetable, handle_remove_timetable, handle_control_power;
Handler handle_pulse, handle_register, handle_report, handle_load;

/* Answers through the journal, and returns true. */
bool request_answer(const Incoming *request, const void *result);

/* Returns false. */
bool request_refuse_non_manager(const Owner *caller, GError **error);

/* Each pattern is tried on every job, so a query may have only so many. */
bool request_check_query(const JobQuery *query, GError **error);

bool request_may_touch(const Incoming *request, const Job *job);

/* Finds a job by its id or an alias, if the caller is its owner or an operator. */
Job *request_own_job(const Incoming *request, uint32_t id, GError **error);

/* Answers those who follow the history, if it has grown. */
void inspect_feed_followers(Qmaster *qmaster);

/* Tries again the steps that wait in runs which have gained room, or ended. */
void steps_retry(Qmaster *qmaster);

/* Ends a backup whose caller has gone. */
void backup_tend(Qmaster *qmaster);
