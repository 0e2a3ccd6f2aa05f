/* The cases that compare the loops which measure a ceiling: they must move what they are credited with. */
#include "check/family.h"

/* No device pads these, so all read the same words. */
static const uint32_t widths[] = {16, 128, 208};

static gembed_status run_ceilings(const trial *given, answer *out, gembed_error *err) {
    const backend *calls = given->on->backend;
    const uint32_t scale = given->quick ? 1 : 256;
    ceiling_table table = {.rows = 301 * scale, .width = widths[given->index]};
    const ceiling_range marking = {.visits = 5 * scale * CEILING_GROUP, .rewritten = 27, .mark = 5},
                        reading = {.first_visit = 2 * CEILING_GROUP, .visits = 9 * scale * CEILING_GROUP};
    answer_label(out, "rows of %u words", table.width);
    void *ceiling = NULL;
    uint32_t racing = 0, marked = 0, copied = 0;
    gembed_status status = calls->ceiling_open(&given->on->settings, &table, &ceiling, err);
    if (status == GEMBED_OK) status = calls->ceiling_visit(ceiling, &marking, &racing, err);
    if (status == GEMBED_OK) status = calls->ceiling_visit(ceiling, &reading, &marked, err);
    if (status == GEMBED_OK) status = calls->ceiling_copy(ceiling, err);
    if (status == GEMBED_OK) status = calls->ceiling_visit(ceiling, &reading, &copied, err);
    calls->ceiling_close(ceiling);
    answer_add(out, marked);
    answer_add(out, copied);
    return status;
}

const family ceilings_family = {run_ceilings, sizeof widths / sizeof *widths, .tolerance = 0};
