#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/help.h"

/* Bash makes the sign in --space=sphere a word of its own. Where nothing is offered it completes file names,
 * unless `files` is cleared. The script needs nothing of the bash-completion package. */
static const char OPENING[] =
    "# Bash completion for " PROGRAM ", made from its option tables.\n"
    "_gembed_gpu() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command=${COMP_WORDS[1]} offers='' files=''\n"
    "    if [[ $word == = ]]; then\n"
    "        word=''\n"
    "    elif [[ $before == = ]]; then\n"
    "        before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    ((COMP_CWORD > 1)) || command=''\n"
    "    case \"$command $before\" in\n";

static const char CLOSING[] = "    esac\n"
                              "    mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$word\")\n"
                              "    [[ $files ]] || compopt +o default 2>/dev/null\n"
                              "    return 0\n"
                              "}\n"
                              "complete -o default -F _gembed_gpu " PROGRAM "\n";

static void print_values(const cli_option *option) {
    if (option->suggestions) printf("%s", option->suggestions);
    for (int32_t i = 0; option->kind == OPTION_CHOICE && option->choice_name(i); i++)
        printf("%s%s", i ? " " : "", option->choice_name(i));
    /* A value that help shows as "1|2". */
    if (option->kind != OPTION_CHOICE && strchr(option->value_name, '|'))
        for (const char *at = option->value_name; *at; at++) putchar(*at == '|' ? ' ' : *at);
}

static void print_value_case(const cli_command *command, const cli_option *option) {
    printf("    '%s --%s'", command->name, option->name);
    if (option->letter) printf(" | '%s -%c'", command->name, option->letter);
    if (option->file != NO_FILE) {
        printf(") files=yes ;;\n");
        return;
    }
    printf(") offers='");
    print_values(option);
    printf("' ;;\n");
}

static void print_command_cases(const cli_command *command) {
    const cli_option *option = NULL;
    for (size_t i = 0; (option = command_option(command, i)); i++)
        if (option->value_name) print_value_case(command, option);
    printf("    '%s '*) [[ $word == -* ]] && offers='", command->name);
    for (size_t i = 0; (option = command_option(command, i)); i++)
        printf("%s--%s", i ? " " : "", option->name);
    printf("' || files=yes ;;\n");
}

static void print_command_names(const char *pattern, const char *others) {
    printf("    %s) offers='", pattern);
    for (size_t i = 0; commands[i]; i++) printf("%s%s", i ? " " : "", commands[i]->name);
    printf("%s' ;;\n", others);
}

static void print_bash_completion(void) {
    fputs(OPENING, stdout);
    print_command_names("' '*", " help --help --version");
    print_command_names("'help help'", "");
    for (size_t i = 0; commands[i]; i++) print_command_cases(commands[i]);
    fputs(CLOSING, stdout);
}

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

static void print_man_option(const cli_option *option) {
    char text[OPTION_HELP_BYTES];
    printf(".TP\n");
    if (option->letter) printf("\\fB\\-%c\\fR, ", option->letter);
    printf("\\fB\\-\\-");
    print_text(option->name);
    if (option->value_name) printf(" \\fI%s", option->value_name);
    printf("\\fR\n");
    print_line(option_help(option, text));
}

static void print_man_command(const cli_command *command) {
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
        for (const cli_option *option = group_options(*group); option->name; option++)
            print_man_option(option);
    }
    printf(".SS Examples\n.nf\n");
    for (const char *const *example = command->examples; *example; example++) {
        print_invocation(command->name, *example);
        putchar('\n');
    }
    printf(".fi\n");
}

static void print_man_page(void) {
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
    for (size_t i = 0; commands[i]; i++) print_man_command(commands[i]);
    printf(".SH ENVIRONMENT\n.TP\n.B GEMBED_CUDA_MODULE\n");
    print_line("the path of the CUDA module, in place of the installed one");
    printf(".TP\n.B GEMBED_CPU_KERNELS\n");
    print_line("baseline, avx2 or avx512, in place of the widest that the processor has");
    printf(".SH \"SEE ALSO\"\n");
    print_line("The manual (docs) and the graphs of the examples (data) are in share/doc/" PROGRAM
               ", under the installation's prefix.");
}

static const char IN_PROSE[] = "\\`*_<>[]|";
static const char IN_CODE_CELL[] = "|";

static void print_escaped(const char *text, const char *special) {
    for (; *text; text++) printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_paragraph(const char *text) {
    print_escaped(text, IN_PROSE);
    printf("\n\n");
}

static void print_markdown_option(const cli_option *option) {
    char text[OPTION_HELP_BYTES];
    printf("| ");
    if (option->letter) printf("`-%c`, ", option->letter);
    printf("`--%s%s", option->name, option->value_name ? " " : "");
    if (option->value_name) print_escaped(option->value_name, IN_CODE_CELL);
    printf("` | ");
    print_escaped(option_help(option, text), IN_PROSE);
    printf(" |\n");
}

static void print_markdown_command(const cli_command *command) {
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
        for (const cli_option *option = group_options(*group); option->name; option++)
            print_markdown_option(option);
    }
}

static void print_markdown(void) {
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
    for (size_t i = 0; commands[i]; i++) print_markdown_command(commands[i]);
}

int main(int argc, char **argv) {
    static void (*const printers[])(void) = {print_man_page, print_markdown, print_bash_completion};
    const int count = sizeof printers / sizeof *printers;
    if (argc != count + 1) {
        fprintf(stderr, "usage: %s MAN_PAGE MARKDOWN COMPLETION\n", argv[0]);
        return EXIT_FAILURE;
    }
    for (int i = 0; i < count; i++) {
        const FILE *opened = freopen(argv[i + 1], "w", stdout);
        if (opened) printers[i]();
        if (!opened || fflush(stdout) != 0 || ferror(stdout)) {
            perror(argv[i + 1]);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
