#include "cli/select_report.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/report.h"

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

/* Says any text as one word of a command that can be pasted into a shell. */
static void say_shell_word(report *result, const char *word) {
    if (*word && !word[strspn(word, PLAIN)])
        report_say(result, "%s", word);
    else if (survives_a_terminal(word))
        say_quoted(result, word);
    else
        say_escaped(result, word);
}

/* With the digits that read back as the same number. */
static void say_real_option(report *result, const char *name, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.*g", DBL_DIG, value);
    report_say(result, " --%s %.*g", name, strtod(text, NULL) == value ? DBL_DIG : DBL_DECIMAL_DIG, value);
}

/* After a space, a value that starts with two dashes would be taken for the next option. */
static void say_text_option(report *result, const char *name, const char *value) {
    report_say(result, " --%s%c", name, strncmp(value, "--", 2) == 0 ? '=' : ' ');
    say_shell_word(result, value);
}

static void say_option(report *result, const cli_option *option, const cli_settings *settings) {
    const void *member = (const char *)settings + option->offset;
    if (option->kind == OPTION_CONSTANT && *(const int32_t *)member != option->constant) return;
    if (!option->value_name)
        report_say(result, " --%s", option->name);
    else if (option->kind == OPTION_REAL)
        say_real_option(result, option->name, *(const double *)member);
    else if (option->kind == OPTION_INT32)
        report_say(result, " --%s %" PRId32, option->name, *(const int32_t *)member);
    else if (option->kind == OPTION_UINT64 || option->kind == OPTION_SIZE)
        report_say(result, " --%s %" PRIu64, option->name, *(const uint64_t *)member);
    else if (option->kind == OPTION_CHOICE)
        say_text_option(result, option->name, option->choice_name(*(const int32_t *)member));
    else if (option->kind == OPTION_TEXT_LIST)
        for (size_t i = 0; i < ((const text_list *)member)->count; i++)
            say_text_option(result, option->name, ((const text_list *)member)->items[i]);
    else
        say_text_option(result, option->name, *(const char *const *)member);
}

/* The user did not choose this name, so it must not be that of a file. */
static void say_unused_output(report *result) {
    char path[sizeof "model-4294967295.safetensors"] = "model.safetensors";
    for (unsigned number = 2; access(path, F_OK) == 0; number++)
        snprintf(path, sizeof path, "model-%u.safetensors", number);
    say_text_option(result, "output", path);
}

/* The winner's options, and those given to select that train takes too. */
static void say_train_command(report *result, const gembed_candidate *best, const cli_settings *settings) {
    report_say(result, PROGRAM " train");
    for (int i = 0; i < settings->operand_count; i++) {
        const char *edges = settings->operands[i];
        report_say(result, " %s", edges[0] == '-' && edges[1] ? "./" : "");
        say_shell_word(result, edges);
    }
    report_say(result, " --space %s --dim %" PRId32, gembed_space_name(best->space), best->dim);
    if (isinf(best->radius) || best->radius < describe_space(best->space).diameter)
        say_real_option(result, "radius", best->radius);
    for (const option_group *const *group = train_command.groups; *group; group++)
        for (const cli_option *option = group_options(*group);
             *group != &common_options && *group != &checkpoint_options && option->name; option++)
            if (is_given(settings, option->offset)) say_option(result, option, settings);
    if (!settings->output) say_unused_output(result);
}

static const char *status_of(const gembed_candidate *candidate, uint64_t place) {
    if (place == 0) return "best";
    if (candidate->dropped) return isnan(candidate->map) ? "diverged" : "dropped";
    return candidate->tied ? "tied" : "behind";
}

static void add_candidate(report *item, const gembed_candidate *each, uint64_t place) {
    report_text(item, "space", gembed_space_name(each->space));
    report_count(item, "dim", (uint64_t)each->dim);
    report_real(item, "radius", each->radius);
    report_text(item, "status", status_of(each, place));
    report_flag(item, "dropped", each->dropped);
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"epochs", each->epochs},           {"map", each->map},
        {"map_error", each->map_error},     {"auc", each->auc},
        {"behind", each->behind},           {"behind_error", each->behind_error},
        {"train_map", each->train_map},     {"map_gap", each->map_gap},
        {"bound_log10", each->bound_log10}, {"geometric_bound_log10", each->geometric_bound_log10}};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        report_real(item, figures[i].key, figures[i].value);
    report_flag(item, "bound_vacuous", each->bound_vacuous);
}

static void add_values(report *result, const gembed_selection *selection, const gembed_selection_info *info) {
    gembed_candidate each = {.struct_size = sizeof each};
    report item = {0};
    gembed_selection_candidate(selection, 0, &each);
    add_candidate(&item, &each, 0);
    report_nest(result, "best", &item);
    report_real(&item, "map", info->test_map);
    report_real(&item, "map_error", info->test_map_error);
    report_real(&item, "auc", info->test_auc);
    report_real(&item, "epochs", info->test_epochs);
    report_count(&item, "queries", info->test_queries);
    report_real(&item, "chance_auc_error", info->chance_auc_error);
    report_nest(result, "test", &item);
    report_flag(result, "beats_chance", info->beats_chance);
    report_count(result, "train_edges", info->train_edges);
    report_count(result, "validation_edges", info->validation_edges);
    report_count(result, "test_edges", info->test_edges);
    report_count(result, "validation_queries", info->validation_queries);
    report_flag(result, "shortened", info->shortened);
    report_text(result, "device", info->device);
    report_real(result, "seconds", info->seconds);
    for (uint64_t place = 0; gembed_selection_candidate(selection, place, &each); place++) {
        add_candidate(&item, &each, place);
        report_append(result, "candidates", &item);
    }
}

static void say_cell(report *result, int width, int decimals, double value) {
    if (isnan(value))
        report_say(result, " %*s", width, "-");
    else
        report_say(result, " %*.*f", width, decimals, value);
}

static void say_table(report *result, const gembed_selection *selection, bool beats_chance) {
    report_say(result, "space       dim radius epochs    map  error    auc    gap status\n");
    gembed_candidate each = {.struct_size = sizeof each};
    for (uint64_t place = 0; gembed_selection_candidate(selection, place, &each); place++) {
        report_say(result, "%-10s %4" PRId32 " %6.4g", gembed_space_name(each.space), each.dim, each.radius);
        say_cell(result, 6, each.epochs < 10, each.epochs);
        const double scores[] = {each.map, each.map_error, each.auc, each.map_gap};
        for (size_t i = 0; i < sizeof scores / sizeof *scores; i++) say_cell(result, 6, 3, scores[i]);
        report_say(result, " %s\n", place > 0 || beats_chance ? status_of(&each, place) : "leading");
    }
}

static void say_no_answer(report *result, const gembed_selection_info *info) {
    report_paragraph(
        result,
        "Nothing beats chance. On %" PRIu64 " test edges, the leading candidate has an auc of %.3f, "
        "where a random ranking gets 0.5 +/- %.3f. The graph may have no structure that predicts "
        "edges, or too few edges to show it, or the runs may be too short%s.",
        info->test_edges, info->test_auc, info->chance_auc_error,
        info->shortened ? ", since the budget limited them" : "");
    report_paragraph(result, "To train that candidate on all edges all the same:");
}

static void say_answer(report *result, const gembed_candidate *best, const gembed_selection_info *info) {
    report_paragraph(
        result, "Best: %s space, dimension %" PRId32 ", radius %.4g.%s%s", gembed_space_name(best->space),
        best->dim, best->radius,
        best->behind > 0 ? " It is the simplest of those that tie with the highest map." : "",
        info->shortened ? " The budget limited the comparison, so a larger one may change this answer." : "");
    report_paragraph(result,
                     "On %" PRIu64 " test edges that played no part in the choice, its map is %.3f +/- %.3f "
                     "and its auc is %.3f. To train it on all edges:",
                     info->test_edges, info->test_map, info->test_map_error, info->test_auc);
}

static void say_legend(report *result, const gembed_selection_info *info) {
    report_say(result,
               "\nmap, auc   on %" PRIu64 " validation edges, after training on %" PRIu64 " others\n"
               "error      the standard error of map, over %" PRIu64 " query nodes\n"
               "gap        map on the training edges, less map on the validation edges\n"
               "tied       within two standard errors of the highest map, paired by query\n"
               "\nThis took %.1f seconds on %s.\n",
               info->validation_edges, info->train_edges, info->validation_queries, info->seconds,
               info->device);
}

void report_selection(report *result, const gembed_selection *selection, const cli_settings *settings) {
    gembed_selection_info info = {.struct_size = sizeof info};
    gembed_selection_describe(selection, &info);
    gembed_candidate best = {.struct_size = sizeof best};
    gembed_selection_candidate(selection, 0, &best);
    add_values(result, selection, &info);

    if (info.beats_chance)
        say_answer(result, &best, &info);
    else
        say_no_answer(result, &info);
    report_say(result, "\n  ");
    say_train_command(result, &best, settings);
    report_say(result, "\n\n");
    say_table(result, selection, info.beats_chance);
    say_legend(result, &info);
}
