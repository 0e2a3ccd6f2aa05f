#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "cli/help.h"
#include "cli/reference/reference.h"

/* Flags and quotes must come out as the characters that a shell expects. */
static void print_text(const char *text) {
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                                             : NULL;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*text);
    }
}

/* The empty character keeps a leading point from starting a request. */
static void print_line(const char *text) {
    fputs("\\&", stdout);
    print_text(text);
    putchar('\n');
}

static void print_invocation(const char *command, const char *arguments) {
    print_text(PROGRAM);
    printf(" \\fB%s\\fR%s", command, *arguments ? " " : "");
    print_text(arguments);
}

static void print_option(const cli_option *option) {
    char text[OPTION_HELP_BYTES];
    printf(".TP\n");
    if (option->letter) printf("\\fB\\-%c\\fR, ", option->letter);
    printf("\\fB\\-\\-");
    print_text(option->name);
    if (option->value_name) printf(" \\fI%s", option->value_name);
    printf("\\fR\n");
    print_line(option_help(option, text));
}

static void print_command(const cli_command *command) {
    printf(".SH \"THE ");
    for (const char *letter = command->name; *letter; letter++) putchar(toupper((unsigned char)*letter));
    printf(" COMMAND\"\n");
    print_invocation(command->name, command->operands);
    printf(" [OPTION]...\n.PP\n");
    print_line(command->description);
    const char *title = "";
    for (const option_group *const *group = command->groups; *group; group++) {
        if (strcmp(title, (*group)->title) != 0) printf(".SS \"%s\"\n", (*group)->title);
        title = (*group)->title;
        for (const cli_option *option = group_options(*group); option->name; option++) print_option(option);
    }
    printf(".SS Examples\n.nf\n");
    for (const char *const *example = command->examples; *example; example++) {
        print_invocation(command->name, *example);
        putchar('\n');
    }
    printf(".fi\n");
}

void print_man_page(void) {
    printf(".TH GEMBED\\-GPU 1 \"\" \"" PROGRAM " %s\" \"User Commands\"\n.nh\n.ad l\n", gembed_version());
    printf(".SH NAME\ngembed\\-gpu \\- turn a graph into vectors\n");
    printf(".SH SYNOPSIS\n\\fBgembed\\-gpu\\fR COMMAND [ARGUMENT]... [OPTION]...\n.SH DESCRIPTION\n");
    print_line(program_description);
    printf(".PP\n");
    print_line(program_conventions);
    printf(".SH COMMANDS\n");
    for (size_t i = 0; commands[i]; i++) {
        printf(".TP 10\n.B %s\n", commands[i]->name);
        print_line(commands[i]->summary);
    }
    for (size_t i = 0; commands[i]; i++) print_command(commands[i]);
    printf(".SH ENVIRONMENT\n.TP\n.B GEMBED_CUDA_MODULE\n");
    print_line("the path of the CUDA module, in place of the installed one");
    printf(".TP\n.B GEMBED_CPU_KERNELS\n");
    print_line("baseline, avx2 or avx512, in place of the widest that the processor has");
    printf(".SH \"SEE ALSO\"\n");
    print_line("The manual (docs) and the graphs of the examples (data) are in share/doc/" PROGRAM
               ", under the installation's prefix.");
}
