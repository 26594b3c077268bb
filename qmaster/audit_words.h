/* audit_words.h - puts changes to the configuration and to jobs in the audit log's words. */
#pragma once

#include "qmaster/audit.h"

void audit_note_config(const Incoming *request, const ConfigChangeList *changes);

/* The request is a Control. What was denied is noted too. */
void audit_note_control(const Incoming *request, const EffectList *effects);

/* The request is an Alteration, which the job has yet to take. */
void audit_note_alteration(const Incoming *request, const Job *job);
