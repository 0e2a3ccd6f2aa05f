#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/reference/reference.h"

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

void print_bash_completion(void) {
    fputs(OPENING, stdout);
    print_command_names("' '*", " help --help --version");
    print_command_names("'help help'", "");
    for (size_t i = 0; commands[i]; i++) print_command_cases(commands[i]);
    fputs(CLOSING, stdout);
}
