/* terminal.h - the user's terminal, while a job's own stands in for it. */
#pragma once

#include "common/wire.h"

/* Of the first standard stream that is a terminal; 24 by 80 if none is. */
WindowSize terminal_size(void);

/* Passes every key on as it is typed, Ctrl-C too. Does nothing unless standard input is a terminal.
 */
void terminal_make_raw(void);

/* Undoes that, if it was done. Any thread may call it. */
void terminal_restore(void);
