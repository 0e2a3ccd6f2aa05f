#ifndef GEMBED_CLI_SHELL_WORD_H
#define GEMBED_CLI_SHELL_WORD_H

#include "cli/report.h"

/* Says any text as one word of a command that can be pasted into a shell. */
void say_shell_word(report *result, const char *word);

#endif
