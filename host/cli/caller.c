#include "cli/caller.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "cli/command.h"

const char *command_name_at(size_t command) {
    return commands[command] ? commands[command]->name : NULL;
}

static const char *member_of(const cli_option *option) {
    for (size_t i = 0; gembed_option_at(GEMBED_OPTIONS_TRAIN, i); i++) {
        const gembed_option *row = gembed_option_at(GEMBED_OPTIONS_TRAIN, i);
        if (strcmp(row->flag, option->name) == 0) return row->name;
    }
    return NULL;
}

bool command_describe_option(size_t command, size_t index, option_description *description) {
    const cli_option *option = command_option(commands[command], index);
    if (!option) return false;
    *description = (option_description){option->name,
                                        member_of(option),
                                        option->letter,
                                        option->value_name != NULL,
                                        option->kind == OPTION_TEXT_LIST,
                                        option->help,
                                        option->choice_name,
                                        ""};
    char text[OPTION_TEXT_BYTES];
    const char *usual = option_default(option, text);
    snprintf(description->usual, sizeof description->usual, "%s", usual ? usual : "");
    return true;
}

static gembed_status apply(const cli_command *command, given_option given, cli_settings *settings,
                           gembed_error *err) {
    for (size_t i = 0; command_option(command, i); i++) {
        const cli_option *option = command_option(command, i);
        if (strcmp(option->name, given.name) == 0 && !option->value_name == !given.value)
            return option_apply(option, given.value, settings, err);
    }
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s has no option --%.200s", command->name, given.name);
}

static gembed_status write_result(const report *result, bool as_json, char **text, gembed_error *err) {
    size_t size = 0;
    FILE *stream = open_memstream(text, &size);
    if (!stream) return OUT_OF_MEMORY(err, "the result");
    const gembed_status status = report_print(result, as_json, stream, err);
    const bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed ? status : OUT_OF_MEMORY(err, "the result");
}

static gembed_status run_call(command_call *call, const gembed_monitor *monitor, gembed_error *err) {
    cli_settings settings = default_settings();
    settings.caller = call;
    settings.operands = (char **)call->operands;
    settings.operand_count = (int)call->operand_count;
    settings.read.tables = call->tables;
    settings.read.table_count = call->table_count;
    const cli_command *command = NULL;
    gembed_status status = command_find(call->command, &command, err);
    for (size_t i = 0; i < call->option_count && status == GEMBED_OK; i++)
        status = apply(command, call->options[i], &settings, err);
    if (status == GEMBED_OK) status = command_complete(command, &settings, err);
    report result = {0};
    if (status == GEMBED_OK) status = command->run(&settings, monitor, &result, err);
    const bool has_result = result.values || result.incomplete;
    if (status == GEMBED_OK && has_result) status = write_result(&result, true, &call->json, err);
    if (status == GEMBED_OK && has_result) status = write_result(&result, false, &call->text, err);
    report_free(&result);
    return status;
}

/* The command line never sets a locale, but a caller may have. */
gembed_status command_call_run(command_call *call, const gembed_monitor *monitor, gembed_error *err) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return OUT_OF_MEMORY(err, "the options");
    locale_t callers = uselocale(plain);
    const gembed_status status = run_call(call, monitor, err);
    uselocale(callers);
    freelocale(plain);
    return status;
}
