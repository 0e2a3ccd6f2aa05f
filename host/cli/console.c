#include "cli/console.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/settings.h"

static const char ERASE_LINE[] = "\r\033[K";

static const double LIVE_INTERVAL_SECONDS = 0.1;
/* In a log, the gap between lines doubles from the first of these to the second. */
static const double FIRST_PLAIN_SECONDS = 2;
static const double LONGEST_PLAIN_GAP_SECONDS = 60;

typedef struct {
    char text[160];
} progress_line;

__attribute__((format(printf, 2, 3))) static void append(progress_line *line, const char *format, ...) {
    size_t length = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + length, sizeof line->text - length, format, arguments);
    va_end(arguments);
}

amount_text short_amount(double amount) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; amount >= 999.5 && prefix + 1 < sizeof prefixes / sizeof *prefixes; prefix++) amount /= 1000;
    amount_text shown;
    snprintf(shown.text, sizeof shown.text, "%.3g%s", amount, prefixes[prefix]);
    return shown;
}

static void append_amount(progress_line *line, double amount) {
    append(line, "  %s", short_amount(amount).text);
}

static void append_time_left(progress_line *line, double seconds) {
    seconds = ceil(seconds);
    if (seconds < 60)
        append(line, "  %.0fs left", seconds);
    else if (seconds < 3600)
        append(line, "  %.0fm%02.0fs left", floor(seconds / 60), fmod(seconds, 60));
    else
        append(line, "  %.0fh%02.0fm left", floor(seconds / 3600), floor(fmod(seconds, 3600) / 60));
}

static progress_line describe(const gembed_progress *progress) {
    progress_line line = {""};
    double done = (double)progress->done;
    double total = (double)progress->total;
    bool has_rate = done > 0 && progress->seconds > 0;
    append(&line, "%s", progress->stage);
    if (total > 0) {
        append(&line, " %5.1f%%", floor(1000 * fmin(done / total, 1)) / 10);
    } else {
        append_amount(&line, done);
        append(&line, " %s", progress->unit);
    }
    if (has_rate) {
        append_amount(&line, done / progress->seconds);
        append(&line, " %s/s", progress->unit);
    }
    if (!isnan(progress->loss)) append(&line, "  loss %.4g", progress->loss);
    if (has_rate && done < total) append_time_left(&line, progress->seconds * (total - done) / done);
    return line;
}

/* A line that wrapped could not be erased. */
static int usable_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

static void show_progress(console *screen, const gembed_progress *progress) {
    if (strncmp(screen->stage, progress->stage, sizeof screen->stage - 1) != 0) {
        snprintf(screen->stage, sizeof screen->stage, "%s", progress->stage);
        screen->next_line_seconds = screen->live ? 0 : FIRST_PLAIN_SECONDS;
    }
    if (progress->seconds < screen->next_line_seconds) return;
    progress_line line = describe(progress);
    if (screen->live) {
        fprintf(stderr, "%s%.*s", ERASE_LINE, usable_columns(), line.text);
        screen->line_showing = true;
        screen->next_line_seconds = progress->seconds + LIVE_INTERVAL_SECONDS;
    } else {
        fprintf(stderr, PROGRAM ": %s\n", line.text);
        screen->next_line_seconds = progress->seconds + fmin(progress->seconds, LONGEST_PLAIN_GAP_SECONDS);
    }
}

static bool on_progress(void *user, const gembed_progress *progress) {
    console *screen = user;
    if (interrupt_pending()) return false;
    if (!screen->quiet) show_progress(screen, progress);
    return true;
}

static void on_note(void *user, const char *line) {
    console *screen = user;
    if (screen->quiet) return;
    console_clear(screen);
    fprintf(stderr, PROGRAM ": %s\n", line);
}

gembed_monitor console_open(console *screen, bool quiet) {
    const char *terminal = getenv("TERM");
    *screen = (console){.quiet = quiet,
                        .live = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)};
    if (screen->live) interrupts_set_line_reset(ERASE_LINE);
    return (gembed_monitor){sizeof(gembed_monitor), screen, on_note, on_progress};
}

void console_clear(console *screen) {
    if (screen->line_showing) fputs(ERASE_LINE, stderr);
    screen->line_showing = false;
}

/* Atomic, since the handler may run on any thread. */
static atomic_int pending_signal;
static atomic_bool deferred;
static const char *_Atomic line_reset = "";

/* Standard error may be the very pipe that the program is stuck on. */
static void say_unless_blocked(const char *text) {
    struct pollfd errors = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&errors, 1, 0) == 1) (void)!write(STDERR_FILENO, text, strlen(text));
}

static void end_now(int signal_number) {
    say_unless_blocked(line_reset);
    say_unless_blocked(PROGRAM ": interrupted\n");
    _exit(EXIT_SIGNAL_BASE + signal_number);
}

static void on_signal(int signal_number) {
    pending_signal = signal_number;
    if (!deferred) end_now(signal_number);
}

/* Raised by a page of a mapped model that its file no longer has, or that the disk cannot give. */
static void on_lost_page(int signal_number) {
    static atomic_flag said = ATOMIC_FLAG_INIT;
    (void)signal_number;
    while (atomic_flag_test_and_set(&said)) pause(); /* another thread is ending the program */
    say_unless_blocked(line_reset);
    say_unless_blocked(PROGRAM ": the model's file was cut short or became unreadable while it was in use\n");
    _exit(EXIT_FAILURE);
}

void interrupts_explain_lost_pages(void) {
    signal(SIGBUS, on_lost_page);
}

void interrupts_install(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* nohup has its way. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, NULL);
    /* A closed pipe and a file-size limit then fail a write, which is reported and cleaned up like any
     * other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void interrupts_defer(bool defer) {
    deferred = defer;
    if (!defer && pending_signal) end_now(pending_signal);
}

int interrupt_pending(void) {
    return pending_signal;
}

void interrupts_set_line_reset(const char *text) {
    line_reset = text;
}
