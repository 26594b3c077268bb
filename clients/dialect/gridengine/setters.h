/* setters.h - what Grid Engine's options do to a draft. options.c has their rows. */
#pragma once

#include "clients/dialect/draft.h"

OptionApply gridengine_accept_no, gridengine_check_prefix, gridengine_check_yes_no,
    gridengine_set_begin, gridengine_set_binary, gridengine_set_binding, gridengine_set_checking,
    gridengine_set_context, gridengine_set_deadline, gridengine_set_display, gridengine_set_error,
    gridengine_set_export_all, gridengine_set_hold_jid, gridengine_set_hold_jid_ad,
    gridengine_set_input, gridengine_set_join, gridengine_set_lead_queues,
    gridengine_set_mail_events, gridengine_set_mail_to, gridengine_set_notify, gridengine_set_now,
    gridengine_set_output, gridengine_set_pe, gridengine_set_priority, gridengine_set_project,
    gridengine_set_rerun, gridengine_set_reservation, gridengine_set_reserve, gridengine_set_share,
    gridengine_set_shell, gridengine_set_sync, gridengine_set_task_limit, gridengine_set_tasks,
    gridengine_set_tickets, gridengine_set_variables, gridengine_set_workdir;
