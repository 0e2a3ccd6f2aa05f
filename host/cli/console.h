/* Notes and progress on standard error: one live line on a terminal, an occasional plain line elsewhere. */
#ifndef GEMBED_CLI_CONSOLE_H
#define GEMBED_CLI_CONSOLE_H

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

#endif
