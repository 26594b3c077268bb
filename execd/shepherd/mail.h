/* mail.h - mail about a job, through the site's mailer: MAILER -s SUBJECT ADDRESS.
 *
 * A process of its own sends it, as the user. That is no child of the shepherd, so a slow mailer
 * holds nothing up and is not killed with the job, and it can still tell of a shepherd's death.
 */
#pragma once

#include "execd/shepherd/job.h"

typedef struct {
    int socket; /* -1 if the job wants no mail */
} Mail;

/* Call it before becoming a subreaper. */
Mail mail_open(const Job *job);

/* Sends it only if the job asked. MAIL_END takes the outcome, stands for MAIL_FAIL too, and is the
 * last. The others take NULL. */
void mail_post(const Mail *mail, MailEvent event, const Outcome *outcome);
