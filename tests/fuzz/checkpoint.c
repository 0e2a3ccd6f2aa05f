/* A run that resumes from the input must refuse it, or finish with a model that can be saved. The seeds
 * depend on the defaults of training, so they are made afresh, in the folder that GEMBED_FUZZ_CORPUS
 * names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gembed/gembed.h"
#include "harness.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);

static const gembed_space spaces[] = {GEMBED_SPACE_HYPERBOLIC, GEMBED_SPACE_WIPS, GEMBED_SPACE_SPHERE};
static gembed_graph *graph;

static gembed_status train(gembed_space space, bool resume, const gembed_monitor *monitor,
                           gembed_model **model, gembed_error *err) {
    const scratch_path output = scratch("model");
    const gembed_checkpoint_options checkpoints = {sizeof checkpoints, output.text, .resume = resume, 0};
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.space = space;
    options.dim = 2;
    options.epochs = 20;
    options.context = space == GEMBED_SPACE_SPHERE;
    options.device = "cpu";
    options.threads = 1;
    options.checkpoints = &checkpoints;
    return gembed_train(graph, &options, monitor, model, NULL, err);
}

static bool until_under_way(void *user, const gembed_progress *progress) {
    (void)user;
    return strcmp(progress->stage, "training") != 0 || progress->done == 0;
}

static void write_seed(gembed_space space, const char *folder) {
    const gembed_monitor stopping = {sizeof stopping, .progress = until_under_way};
    gembed_model *model = NULL;
    REQUIRE(train(space, false, &stopping, &model, NULL) == GEMBED_CANCELLED);
    uint8_t seed[1 << 14];
    const size_t size = read_scratch("model.checkpoint", seed, sizeof seed);
    REQUIRE(train(space, true, NULL, &model, NULL) == GEMBED_OK);
    gembed_model_free(model);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, gembed_space_name(space));
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(seed, 1, size, file) == size && fclose(file) == 0);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    static const uint8_t edges[] = "b a\nc a\nd b\nd a\ne b\nf c\ng c\n";
    const scratch_path path = write_scratch("edges", (byte_span){edges, sizeof edges - 1}, false);
    const gembed_read_options directed = {sizeof directed, .directed = true};
    REQUIRE(gembed_graph_read(path.text, &directed, NULL, &graph, NULL) == GEMBED_OK);
    const char *corpus = getenv("GEMBED_FUZZ_CORPUS");
    for (size_t i = 0; corpus && i < sizeof spaces / sizeof *spaces; i++) write_seed(spaces[i], corpus);
    return 0;
}

static gembed_space space_named_in(const uint8_t *data, size_t size) {
    for (size_t i = 1; i < sizeof spaces / sizeof *spaces; i++) {
        const char *name = gembed_space_name(spaces[i]);
        if (memmem(data, size, name, strlen(name))) return spaces[i];
    }
    return spaces[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const scratch_path path = write_scratch("model.checkpoint", (byte_span){data, size}, false);
    const scratch_path saved = scratch("saved");
    const gembed_monitor monitor = checking_monitor(NULL);
    gembed_model *model = NULL;
    gembed_error err = {""};
    gembed_status status = gembed_model_load(path.text, &model, &err);
    accepted(status, model, &err);
    gembed_model_free(model);
    status = train(space_named_in(data, size), true, &monitor, &model, &err);
    if (status != GEMBED_ERROR_DIVERGED && accepted(status, model, &err))
        REQUIRE(gembed_model_save(model, saved.text, NULL) == GEMBED_OK);
    gembed_model_free(model);
    return 0;
}
