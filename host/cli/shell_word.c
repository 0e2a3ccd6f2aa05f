#include "cli/shell_word.h"

#include <string.h>

#include "base/utf8.h"

/* Without "=", with which zsh expands a word. */
static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-./,:@%";

/* A terminal acts on control characters even within quotes, and does not give back bytes that are no text. */
static bool survives_a_terminal(const char *word) {
    for (const unsigned char *at = (const unsigned char *)word; *at; at++)
        if (*at < ' ' || *at == 0x7F || (*at == 0xC2 && at[1] < 0xA0)) return false;
    return utf8_valid_prefix(word, strlen(word)) == strlen(word);
}

/* No quote is left inside, so a shell that lacks $'...' still runs nothing of it. */
static void say_escaped(report *result, const char *word) {
    report_say(result, "$'");
    for (; *word; word++) report_say(result, strchr(PLAIN, *word) ? "%c" : "\\%03o", (unsigned char)*word);
    report_say(result, "'");
}

/* Within single quotes, fish still reads a backslash and csh an exclamation mark. */
static void say_quoted(report *result, const char *word) {
    report_say(result, "'");
    for (; *word; word++) report_say(result, strchr("'\\!", *word) ? "'\\%c'" : "%c", *word);
    report_say(result, "'");
}

void say_shell_word(report *result, const char *word) {
    if (*word && !word[strspn(word, PLAIN)])
        report_say(result, "%s", word);
    else if (survives_a_terminal(word))
        say_quoted(result, word);
    else
        say_escaped(result, word);
}
