#include "tools/plot/caption.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void say(caption *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + words->length, sizeof words->text - words->length, format, arguments);
    va_end(arguments);
    words->length = strlen(words->text);
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void describe_disk(const scene *picture, caption *words) {
    const gembed_plot_options *options = &picture->options;
    say(words, ", in the Poincar\u00e9 disk. ");
    if (options->projection == GEMBED_PROJECTION_CLUSTERS)
        say(words, "Cluster projection: each node keeps its distance from the origin, and the angles are "
                   "evenly spaced in the order of a clustering of directions. ");
    if (options->projection == GEMBED_PROJECTION_PRINCIPAL)
        say(words,
            "Principal projection: each node keeps its distance from the origin, and takes its angle in the "
            "principal plane of the directions (%.0f%% of their variance). ",
            100 * picture->variance_shown);
    if (options->projection == GEMBED_PROJECTION_BRANCHES)
        say(words,
            "Branch projection: each node keeps its distance from the origin%s, and each branch gets a "
            "wedge as wide as its share of the leaves. ",
            picture->tree ? " and its order among its siblings" : "");
    if (picture->depth_factor < 1)
        say(words, "Depths are first multiplied by %.3g, to suit the page. ", picture->depth_factor);
    if (options->projection != GEMBED_PROJECTION_DEFAULT || picture->depth_factor < 1)
        say(words, "Distances between nodes are not kept. ");
    /* A page's scale can change, so it says this itself. */
    if (options->format == GEMBED_PLOT_SVG && options->depth_scale < 1)
        say(words, "Distances from the centre are multiplied by %g, to bring the nodes off the rim. ",
            options->depth_scale);
}

static void describe_map(const scene *picture, caption *words) {
    say(words, ", in the azimuthal equidistant projection about their mean");
    if (picture->options.projection == GEMBED_PROJECTION_PRINCIPAL)
        say(words, ", on its two principal axes (%.0f%% of the variance)", 100 * picture->variance_shown);
    say(words, ". The circle is %.0f\u00b0 from the centre. ", picture->width * 90 / M_PI);
}

static void describe_plane(const scene *picture, caption *words) {
    if (picture->options.projection == GEMBED_PROJECTION_PRINCIPAL)
        say(words, ", projected on their two principal components (%.0f%% of the variance). ",
            100 * picture->variance_shown);
    else
        say(words, ", at their own coordinates. ");
    say(words, "They span %.3g units. ", picture->width);
}

static void describe_nodes(const scene *picture, caption *words) {
    const gembed_model *model = picture->model;
    if (picture->tree)
        say(words, "The exact embedding of a tree of %" PRIu32 " nodes, to a depth of %.3g",
            model->names.count, picture->tree->radius);
    else
        say(words, "%" PRIu32 " node%s %s of dimension %" PRId32, model->names.count,
            plural(model->names.count), traits_of(model->options.space)->phrase, model->options.dim);
    if (scene_is_hyperbolic(picture))
        describe_disk(picture, words);
    else if (scene_is_map(picture))
        describe_map(picture, words);
    else
        describe_plane(picture, words);
    if (picture->dot_count < model->names.count)
        say(words,
            "Showing %" PRIu32 " of the nodes: half are the main ones, and half a sample of the rest. ",
            picture->dot_count);
}

static void describe_edges(const scene *picture, caption *words) {
    if (picture->edge_count < picture->edges_wanted)
        say(words, "Showing %" PRIu32 " of ", picture->edge_count);
    say(words, "%" PRIu64 " %s%s", picture->edges_wanted, picture->implied_edges ? "direct link" : "edge",
        plural(picture->edges_wanted));
    if (picture->edge_count < picture->edges_wanted) say(words, ", those among the main nodes");
    say(words, ", drawn as %s",
        scene_is_line(picture)         ? "arcs above the line"
        : scene_is_hyperbolic(picture) ? "geodesics of this disk"
                                       : "straight lines");
    if (picture->implied_edges)
        say(words, ", without the %" PRIu64 " that they imply", picture->implied_edges);
    say(words, ". ");
    if (picture->branch_source == BRANCHES_LIKELIEST)
        say(words, "They join each node to the parent that the model finds likeliest; --edges gives the true "
                   "ones. ");
    if (picture->branches_cross)
        say(words,
            "A node with several parents is in the branch of the nearest, and its other links are fainter. ");
}

static void describe_colours(const scene *picture, caption *words) {
    const uint32_t several = picture->dots_with_several_labels;
    if (picture->coloured_by_branch) say(words, "The largest branches have colours and bold names. ");
    if (picture->labels_folded)
        say(words, "The %d commonest of %" PRIu32 " labels have colours of their own. ", LABEL_COLOURS,
            LABEL_COLOURS + picture->labels_folded);
    if (several)
        say(words, "A node with several labels (%" PRIu32 " here) takes the rarest that has a colour. ",
            several);
}

void caption_of(const scene *picture, caption *words) {
    *words = (caption){0};
    describe_nodes(picture, words);
    if (picture->options.edges || scene_draws_branches(picture)) describe_edges(picture, words);
    describe_colours(picture, words);
    if (picture->options.format == GEMBED_PLOT_SVG && picture->options.max_names > 0)
        say(words, "Names go first to the nodes %s. ",
            picture->tree || scene_draws_branches(picture) ? "with the largest branches"
            : picture->options.edges                       ? "of highest degree"
                                                           : "nearest the origin");
}
