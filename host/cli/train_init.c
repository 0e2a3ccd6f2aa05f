/* Every recorded option but the run's length carries over, unless it is given, or another that it depends on
 * is changed. The library does this for the scale of the loss, the radius and the walks. */
#include "cli/train_init.h"

#include <string.h>

#include "cli/files.h"

enum { LOSS = 1, SAMPLER = 2, NEGATIVES = 4, POSITIVES = 8, RADIUS = 16 };

#define MEMBER(name) offsetof(gembed_train_options, name), sizeof(((gembed_train_options *)0)->name)

static const struct {
    size_t offset, size;
    unsigned depends_on;
} inherited[] = {{MEMBER(space), 0},
                 {MEMBER(dim), 0},
                 {MEMBER(loss), 0},
                 {MEMBER(seed), 0},
                 {MEMBER(sampler), SAMPLER},
                 {MEMBER(negatives), SAMPLER},
                 {MEMBER(alpha), SAMPLER},
                 {MEMBER(noise_positive), SAMPLER},
                 {MEMBER(noise_negative), SAMPLER},
                 {MEMBER(shared_negatives), SAMPLER},
                 {MEMBER(warm_up), SAMPLER},
                 {MEMBER(positives), SAMPLER | LOSS},
                 {MEMBER(negative_weight), SAMPLER | LOSS | NEGATIVES},
                 {MEMBER(hard_negatives), SAMPLER | NEGATIVES | POSITIVES},
                 {MEMBER(learning_rate), SAMPLER | LOSS | RADIUS},
                 {MEMBER(weight_decay), SAMPLER | RADIUS}};

#define CHANGES(name) (IS_GIVEN(settings, train.name) && settings->train.name != was->name)

static unsigned changes(const cli_settings *settings, const gembed_train_options *was, bool turns) {
    const bool samples_otherwise =
        CHANGES(preset) || CHANGES(sampler) ||
        (IS_GIVEN(settings, train.fixed_samples) && was->sampler == GEMBED_SAMPLER_AUTO);
    return (CHANGES(loss) || CHANGES(power) ? LOSS : 0) | (samples_otherwise ? SAMPLER : 0) |
           (CHANGES(negatives) ? NEGATIVES : 0) | (CHANGES(window) || turns ? POSITIVES : 0) |
           (CHANGES(radius) ? RADIUS : 0);
}

void follow_earlier_model(const gembed_model *earlier, const cli_settings *settings,
                          gembed_train_options *options, gembed_read_options *read) {
    gembed_train_options was;
    gembed_model_options(earlier, &was, sizeof was);
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(earlier, &info);
    *read = read_options_for(earlier, settings);
    if (settings->read.directed || settings->read.closure) {
        read->directed = true;
        read->closure = settings->read.closure;
        read->bipartite &= settings->read.bipartite || !read->closure;
    }
    const unsigned changed = changes(settings, &was, read->directed != info.directed);
    for (size_t i = 0; info.method == GEMBED_METHOD_FREE && i < sizeof inherited / sizeof *inherited; i++)
        if (!(inherited[i].depends_on & changed) &&
            !is_given(settings, offsetof(cli_settings, train) + inherited[i].offset))
            memcpy((char *)options + inherited[i].offset, (char *)&was + inherited[i].offset,
                   inherited[i].size);
    options->init = earlier;
    options->deterministic |= was.deterministic && !settings->not_deterministic;
    if (!settings->train.context && !settings->no_context) options->context = was.context;
}

/* clang-format off */
const option_group init_options = {"Starting from a model", (const cli_option[]){
    {"init", SETS(OPTION_TEXT, init), .file = FILE_READ, .value_name = "MODEL",
     .help = "start its nodes where they are, and new ones beside a neighbour; the options that you leave out, "
             "but for --epochs and --samples, then follow it"},
    {"freeze", SETS(OPTION_FLAG, train.freeze), .help = "keep its nodes fixed, and train only the new ones"},
    {"undirected", SETS(OPTION_CONSTANT, directed), .constant = 0, .help = "even if it was trained with --directed"},
    {"no-deterministic", SETS(OPTION_FLAG, not_deterministic), .help = "even if it was trained with --deterministic"},
    {0}}};
/* clang-format on */
