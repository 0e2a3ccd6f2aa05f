#include <stdio.h>
#include <string.h>

#include "cli/help.h"
#include "cli/reference/reference.h"

static const char IN_PROSE[] = "\\`*_<>[]|";
static const char IN_CODE_CELL[] = "|";

static void print_escaped(const char *text, const char *special) {
    for (; *text; text++) printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_paragraph(const char *text) {
    print_escaped(text, IN_PROSE);
    printf("\n\n");
}

static void print_option(const cli_option *option) {
    char text[OPTION_HELP_BYTES];
    printf("| ");
    if (option->letter) printf("`-%c`, ", option->letter);
    printf("`--%s%s", option->name, option->value_name ? " " : "");
    if (option->value_name) print_escaped(option->value_name, IN_CODE_CELL);
    printf("` | ");
    print_escaped(option_help(option, text), IN_PROSE);
    printf(" |\n");
}

static void print_command(const cli_command *command) {
    printf("\n## %s\n\n`" PROGRAM " %s %s [OPTION]...`\n\n", command->name, command->name, command->operands);
    print_paragraph(command->description);
    printf("```sh\n");
    for (const char *const *example = command->examples; *example; example++)
        printf(PROGRAM " %s%s%s\n", command->name, **example ? " " : "", *example);
    printf("```\n");
    const char *title = "";
    for (const option_group *const *group = command->groups; *group; group++) {
        if (strcmp(title, (*group)->title) != 0) printf("\n| %s | |\n|---|---|\n", (*group)->title);
        title = (*group)->title;
        for (const cli_option *option = group_options(*group); option->name; option++) print_option(option);
    }
}

void print_markdown(void) {
    printf(
        "<!-- Made by `make reference` from the option tables in host/cli. Edit those, not this page. -->\n\n"
        "# Commands\n\n");
    print_paragraph(program_conventions);
    printf("| Command | Use it to |\n|---|---|\n");
    for (size_t i = 0; commands[i]; i++) {
        printf("| [%s](#%s) | ", commands[i]->name, commands[i]->name);
        print_escaped(commands[i]->summary, IN_PROSE);
        printf(" |\n");
    }
    for (size_t i = 0; commands[i]; i++) print_command(commands[i]);
}
