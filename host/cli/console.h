/* Notes and progress on standard error: one live line on a terminal, an occasional plain line elsewhere. */
#ifndef GEMBED_CLI_CONSOLE_H
#define GEMBED_CLI_CONSOLE_H

#include <stdbool.h>

#include "gembed/gembed.h"

typedef struct {
    bool quiet;
    bool live;
    bool line_showing;
    char stage[32];
    double next_line_seconds; /* on the stage's clock */
} console;

/* The monitor that prints to `screen`, which must outlive it. It cancels once a signal is pending. */
gembed_monitor console_open(console *screen, bool quiet);

/* Removes the live line. */
void console_clear(console *screen);

typedef struct {
    char text[24];
} amount_text;

/* Three digits and a prefix, as in 4.71M. */
amount_text short_amount(double amount);

/* SIGINT, SIGTERM and SIGHUP. They end the program at once, even in a blocked read or write, except while
 * there is work to wind up: then they are only noted, and the progress callback cancels the library's
 * call. */

enum { EXIT_SIGNAL_BASE = 128 };

void interrupts_install(void);

/* From now on, SIGBUS ends the program with a message about its mapped model. */
void interrupts_explain_lost_pages(void);

/* Ending a deferral acts on a signal that came during it. */
void interrupts_defer(bool defer);

/* The signal that was noted, or 0. */
int interrupt_pending(void);

/* Text to print before the message when the program ends at once. */
void interrupts_set_line_reset(const char *text);

#endif
