/* audit.h - the log of who changed what. An entry is committed with the change that it tells of. */
#pragma once

#include "qmaster/requests/requests.h"

/* A longer object or detail is cut short. */
enum { AUDIT_TEXT_BYTES = 8192 };

WIRE_DEFINE_AUTO(AuditEntry)

/* `detail` may be NULL. */
void audit_note(const Incoming *request, const char *action, const char *object,
                const char *detail);

/* For a change that is made later: gives an entry that says who calls, and adds one like it. */
AuditEntry audit_caller(const Incoming *request);
void audit_add(Journal *journal, const AuditEntry *caller, const char *action, const char *object,
               const char *detail);

/* Of a lack of right. It takes only so many of one user's, and counts the rest. */
void audit_note_refusal(const Incoming *request, const char *action, const char *object,
                        const char *detail);

/* Does that if the error is one. */
void audit_note_failure(const Incoming *request, uint32_t procedure, const GError *error);

/* Drops, in the background, the entries that are older than the site keeps them. */
void audit_prune(Qmaster *qmaster);
