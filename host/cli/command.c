/* Finding a command and parsing its arguments. */
#include "cli/command.h"

#include <getopt.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/strings.h"

/* Guesses which name a misspelt one stands for. */

typedef struct {
    const char *typed;
    size_t length;
    const char *best; /* NULL while no name is close */
    size_t best_distance;
} spelling;

enum { LONGEST_NAME = 32 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static void spelling_consider(spelling *guess, const char *name) {
    size_t length = strlen(name);
    if (guess->length > LONGEST_NAME || length > LONGEST_NAME) return;
    size_t distance = edit_distance(guess->typed, guess->length, name, length, LONGEST_NAME);
    size_t shorter = smaller(guess->length, length);
    bool one_starts_the_other = shorter >= 3 && strncmp(guess->typed, name, shorter) == 0;
    if (!one_starts_the_other && distance > smaller(length / 3, 2)) return;
    if (guess->best && guess->best_distance <= distance) return;
    guess->best = name;
    guess->best_distance = distance;
}

const cli_command *const commands[] = {
    &train_command,   &split_command,    &eval_command,  &bound_command,  &select_command, &predict_command,
    &nearest_command, &score_command,    &embed_command, &export_command, &plot_command,   &tree_command,
    &cdmca_command,   &generate_command, &bench_command, &check_command,  &info_command,   NULL};

/* What getopt_long returns for an operand, and for the long option numbered 0. */
enum { OPERAND = 1, FIRST_LONG_OPTION = UCHAR_MAX + 1 };

typedef struct {
    struct option *names;
    char letters[2 * UCHAR_MAX];
} getopt_tables;

gembed_status command_find(const char *name, const cli_command **command, gembed_error *err) {
    spelling guess = {.typed = name, .length = strlen(name)};
    for (size_t i = 0; commands[i]; i++) {
        *command = commands[i];
        if (strcmp(name, commands[i]->name) == 0) return GEMBED_OK;
        spelling_consider(&guess, commands[i]->name);
    }
    if (guess.best)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "unknown command \"%s\"; did you mean %s?", name,
                       guess.best);
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s \"%.200s\"; see " PROGRAM " --help",
                   name[0] == '-' ? "a command must come before" : "unknown command", name);
}

const cli_option *command_option(const cli_command *command, size_t index) {
    for (const option_group *const *group = command->groups; *group; group++)
        for (const cli_option *option = group_options(*group); option->name; option++)
            if (index-- == 0) return option;
    return NULL;
}

static bool build_getopt_tables(const cli_command *command, getopt_tables *tables) {
    /* "-" keeps the arguments in order, and ":" tells a missing value from an unknown option. */
    char *letters = stpcpy(tables->letters, "-:");
    size_t count = 0;
    while (command_option(command, count)) count++;
    tables->names = calloc(count + 1, sizeof *tables->names);
    if (!tables->names) return false;
    for (size_t i = 0; i < count; i++) {
        const cli_option *option = command_option(command, i);
        tables->names[i] = (struct option){option->name, option->value_name ? required_argument : no_argument,
                                           NULL, FIRST_LONG_OPTION + (int)i};
        if (option->letter) *letters++ = option->letter;
        if (option->letter && option->value_name) *letters++ = ':';
    }
    *letters = '\0';
    return true;
}

/* The option that getopt_long matched, or NULL. An abbreviation does not count: a later release's options
 * could make it ambiguous, and so break a script. */
static const cli_option *matched_option(const cli_command *command, int code, const char *argument) {
    if (code >= FIRST_LONG_OPTION) {
        const cli_option *option = command_option(command, (size_t)(code - FIRST_LONG_OPTION));
        return strcspn(argument + 2, "=") == strlen(option->name) ? option : NULL;
    }
    const cli_option *option = NULL;
    for (size_t i = 0; code && (option = command_option(command, i)); i++)
        if (option->letter == code) break;
    return option;
}

static gembed_status unknown_option(const cli_command *command, const char *argument, gembed_error *err) {
    const char *name = argument + strspn(argument, "-");
    spelling guess = {.typed = name, .length = strcspn(name, "=")};
    for (size_t i = 0; command_option(command, i); i++)
        spelling_consider(&guess, command_option(command, i)->name);
    int shown = (int)strcspn(argument, "=");
    if (guess.best)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s has no option %.*s; did you mean --%s?", command->name,
                       shown, argument, guess.best);
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s has no option %.*s; see " PROGRAM " %s --help",
                   command->name, shown, argument, command->name);
}

static gembed_status take_option(const cli_command *command, int code, const char *argument, char **argv,
                                 cli_settings *settings, gembed_error *err) {
    bool refused = code == '?' || code == ':';
    const cli_option *option = matched_option(command, refused ? optopt : code, argument);
    if (!option) return unknown_option(command, argument, err);
    if (code == '?') return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s takes no value", option->name);
    /* Otherwise `-o --json` would write a file of that name. */
    bool took_next_option = !refused && optarg && optarg == argv[optind - 1] && strncmp(optarg, "--", 2) == 0;
    if (refused || took_next_option)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--%s needs a value, as in --%s %s", option->name,
                       option->name, option->value_name);
    return option_apply(option, optarg, settings, err);
}

static gembed_status check_operands(const cli_command *command, const cli_settings *settings,
                                    gembed_error *err) {
    if (settings->operand_count > command->max_operands)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "unexpected argument \"%.200s\"; usage: " PROGRAM " %s %s",
                       settings->operands[command->max_operands], command->name, command->operands);
    if (settings->operand_count < command->min_operands)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "too few arguments; usage: " PROGRAM " %s %s",
                       command->name, command->operands);
    for (int i = 0; i < settings->operand_count; i++)
        if (!*settings->operands[i])
            return FAILURE(err, GEMBED_ERROR_ARGUMENT, "an argument is empty; usage: " PROGRAM " %s %s",
                           command->name, command->operands);
    return GEMBED_OK;
}

gembed_status command_parse(const cli_command *command, int argc, char **argv, cli_settings *settings,
                            gembed_error *err) {
    getopt_tables tables;
    if (!build_getopt_tables(command, &tables)) return OUT_OF_MEMORY(err, "the options");
    settings->operands = argv + 1;
    gembed_status status = GEMBED_OK;
    while (status == GEMBED_OK && !settings->help && optind < argc) {
        const char *argument = argv[optind];
        int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (code == -1) break;
        if (code == OPERAND)
            settings->operands[settings->operand_count++] = optarg;
        else
            status = take_option(command, code, argument, argv, settings, err);
    }
    free(tables.names);
    if (status != GEMBED_OK || settings->help) return status;
    while (optind < argc) settings->operands[settings->operand_count++] = argv[optind++];
    return command_complete(command, settings, err);
}

gembed_status command_complete(const cli_command *command, cli_settings *settings, gembed_error *err) {
    settings->read.threads = settings->train.threads;
    settings->read.relations = settings->train.relations;
    if (settings->closure == 1 && settings->directed == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--closure needs directed edges; leave out --undirected");
    return check_operands(command, settings, err);
}
