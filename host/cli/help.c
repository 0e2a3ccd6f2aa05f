#include "cli/help.h"

#include <stdio.h>
#include <string.h>

enum { LINE_WIDTH = 80, HELP_COLUMN = 24 };

const char program_description[] =
    "Embeds the nodes of a graph in hyperbolic, Euclidean, spherical or inner-product space, on a GPU or on "
    "the CPU.";
const char program_conventions[] =
    "A file named - is standard input or output. The exit status is 0 when done, 1 after a failure, 2 for "
    "bad usage or bad input, and 128 plus the signal when interrupted. " PROGRAM
    " --version prints the release.";

/* Continues a line that has reached `indent`, and starts further lines there. */
static void print_wrapped(const char *text, int indent) {
    int column = indent;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > LINE_WIDTH) column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        text += strspn(text, " ");
    }
    putchar('\n');
}

const char *option_help(const cli_option *option, char text[OPTION_HELP_BYTES]) {
    char choices[OPTION_TEXT_BYTES];
    char value[OPTION_TEXT_BYTES];
    const char *fallback = option_default(option, value);
    bool has_choices = option->kind == OPTION_CHOICE;
    snprintf(text, OPTION_HELP_BYTES, "%s%s%s%s%s%s", option->help, has_choices ? ": " : "",
             has_choices ? option_expects(option, choices) : "", fallback ? " (default: " : "",
             fallback ? fallback : "", fallback ? ")" : "");
    return text;
}

static void print_option(const cli_option *option) {
    int column =
        option->letter ? printf("  -%c, --%s", option->letter, option->name) : printf("  --%s", option->name);
    if (option->value_name) column += printf(" %s", option->value_name);
    if (column >= HELP_COLUMN - 1) column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");

    char text[OPTION_HELP_BYTES];
    print_wrapped(option_help(option, text), HELP_COLUMN);
}

void print_command_help(const cli_command *command) {
    printf("Usage: " PROGRAM " %s %s [OPTION]...\n\n", command->name, command->operands);
    print_wrapped(command->description, 0);
    const char *title = "";
    for (const option_group *const *group = command->groups; *group; group++) {
        if (strcmp(title, (*group)->title) != 0) printf("\n%s:\n", (*group)->title);
        title = (*group)->title;
        for (const cli_option *option = group_options(*group); option->name; option++) print_option(option);
    }
    printf("\nExamples:\n");
    for (const char *const *example = command->examples; *example; example++)
        printf("  " PROGRAM " %s%s%s\n", command->name, **example ? " " : "", *example);
}

void print_overview(void) {
    printf("Usage: " PROGRAM " COMMAND [ARGUMENT]... [OPTION]...\n\n");
    print_wrapped(program_description, 0);
    printf("\nCommands:\n");
    for (size_t i = 0; commands[i]; i++) printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
    printf("  %-10s%s\n", "help", "show a command's options, as COMMAND --help does");
    printf("\nExamples:\n");
    for (size_t i = 0; commands[i]; i++)
        printf("  " PROGRAM " %s %s\n", commands[i]->name, commands[i]->examples[0]);
    putchar('\n');
    print_wrapped(program_conventions, 0);
}
