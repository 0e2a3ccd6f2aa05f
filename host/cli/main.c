/* Picks the command, runs it, prints its result or its error, and sets the exit status. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/files.h"
#include "cli/help.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_USAGE_OR_INPUT = 2 };

/* A file must not inherit the number of a closed standard stream, or notes could land in it. The stand-in is
 * opened the wrong way round, so that using it still fails. */
static void reserve_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static gembed_status print_result(const cli_settings *settings, const report *result, gembed_error *err) {
    if (!result->values && !result->incomplete) return GEMBED_OK; /* the command wrote its result itself */
    if ((!settings->output || !is_standard_output(settings->output)) &&
        (!settings->second_output || !is_standard_output(settings->second_output)))
        return report_print(result, settings->json, stdout, err);
    return settings->quiet ? GEMBED_OK : report_print(result, false, stderr, err);
}

/* Among several ranks, the first speaks for all. */
static bool speaks(const gembed_cluster *cluster) {
    return !cluster || gembed_cluster_rank(cluster) == 0 || gembed_cluster_is_broken(cluster);
}

static gembed_status run_command(const cli_command *command, int argc, char **argv, gembed_cluster **cluster,
                                 gembed_error *err) {
    cli_settings settings = default_settings();
    gembed_status status = command_parse(command, argc, argv, &settings, err);
    if (status != GEMBED_OK) return status;
    if (settings.help) {
        print_command_help(command);
        return GEMBED_OK;
    }
    if (settings.mpi) status = gembed_cluster_join(cluster, err);
    if (status != GEMBED_OK) return status;
    settings.cluster = *cluster;
    console screen;
    gembed_monitor monitor = console_open(&screen, settings.quiet || !speaks(*cluster));
    report result = {0};
    status = command->run(&settings, &monitor, &result, err);
    console_clear(&screen);
    if ((status == GEMBED_OK || result.explains_failure) && speaks(*cluster)) {
        const gembed_status printed = print_result(&settings, &result, err);
        if (status != GEMBED_OK) fflush(stdout); /* so that the error comes last */
        if (printed != GEMBED_OK) status = printed;
    }
    report_free(&result);
    return status;
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static gembed_status run(int argc, char **argv, gembed_cluster **cluster, gembed_error *err) {
    if (argc < 2) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a command is needed; see " PROGRAM " --help");
    if (strcmp(argv[1], "--version") == 0) {
        printf(PROGRAM " %s\n", gembed_version());
        return GEMBED_OK;
    }
    bool help = asks_for_help(argv[1]);
    if (help && (argc == 2 || asks_for_help(argv[2]))) {
        print_overview();
        return GEMBED_OK;
    }
    const cli_command *command = NULL;
    gembed_status status = command_find(argv[help ? 2 : 1], &command, err);
    if (status != GEMBED_OK) return status;
    if (!help) return run_command(command, argc - 1, argv + 1, cluster, err);
    print_command_help(command);
    return GEMBED_OK;
}

static int exit_status(gembed_status status) {
    if (status == GEMBED_OK) return EXIT_DONE;
    if (status == GEMBED_CANCELLED) /* perhaps by a signal to another rank */
        return EXIT_SIGNAL_BASE + (interrupt_pending() ? interrupt_pending() : SIGTERM);
    return status == GEMBED_ERROR_ARGUMENT || status == GEMBED_ERROR_INPUT ? EXIT_BAD_USAGE_OR_INPUT
                                                                           : EXIT_FAILED;
}

int main(int argc, char **argv) {
    reserve_standard_descriptors();
    interrupts_install();
    gembed_error err = {""};
    gembed_cluster *cluster = NULL;
    gembed_status status = run(argc, argv, &cluster, &err);
    if (status == GEMBED_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = FAILURE(&err, GEMBED_ERROR_IO, "cannot write standard output: %s", strerror(errno));
    if (status != GEMBED_OK && speaks(cluster)) fprintf(stderr, PROGRAM ": %s\n", err.message);
    gembed_cluster_leave(cluster);
    return exit_status(status);
}
