/* mail.h - the companion that tells of a job through the site's mailer: MAILER -s SUBJECT ADDRESS.
 *
 * Sites wrap their mailer in scripts that read the letters, so their form is fixed.
 */
#pragma once

#include "execd/shepherd/companions/companion.h"

/* Returns -1 if the job wants no mail. */
int mail_open(const Job *job);
