#include "cli/held_out.h"

#include <inttypes.h>
#include <math.h>

static const char ASSUMPTION[] =
    "links are missing uniformly at random, and both of their ends have a training edge";

static void report_pair(report *result, const char *by, double map, double hits) {
    char key[64];
    snprintf(key, sizeof key, "%s_map", by);
    report_real(result, key, map);
    snprintf(key, sizeof key, "%s_hits_at_10", by);
    report_real(result, key, hits);
}

void report_held_out(report *result, const gembed_model *model) {
    gembed_held_out held = {.struct_size = sizeof held};
    report item = {0};
    if (gembed_model_held_out(model, &held)) {
        report_count(&item, "edges", held.edges);
        report_real(&item, "map", held.map);
        report_real(&item, "hits_at_10", held.hits_at_10);
        report_real(&item, "auc", held.auc);
        report_pair(&item, "vectors", held.vectors_map, held.vectors_hits_at_10);
        report_pair(&item, gembed_model_baseline_name(model), held.baseline_map, held.baseline_hits_at_10);
        report_pair(&item, "popularity", held.popularity_map, held.popularity_hits_at_10);
        report_real(&item, "hits_at_10_bound", held.hits_at_10_bound);
        report_real(&item, "confidence", GEMBED_HITS_CONFIDENCE);
        report_count_if_any(&item, "list_length_50", held.list_length_50);
        report_count_if_any(&item, "list_length_80", held.list_length_80);
        report_count_if_any(&item, "list_length_90", held.list_length_90);
        report_flag(&item, "beats_chance", held.beats_chance);
        report_flag(&item, "beats_popularity", held.beats_popularity);
        report_flag(&item, "guarantee", held.guarantee);
        report_text(&item, "assumption", ASSUMPTION);
    }
    report_nest(result, "held_out", &item);
}

static void say_scores(report *result, const gembed_held_out *held, const char *baseline) {
    const char *const names[] = {"this model", "its vectors alone", baseline, "popularity"};
    const double maps[] = {held->map, held->vectors_map, held->baseline_map, held->popularity_map};
    const double hits[] = {held->hits_at_10, held->vectors_hits_at_10, held->baseline_hits_at_10,
                           held->popularity_hits_at_10};
    report_say(result, "On %" PRIu64 " held-out edge%s, which it never saw:\n  %-18s %6s %8s\n", held->edges,
               held->edges == 1 ? "" : "s", "", "MAP", "hits@10");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        report_say(result, "  %-18s %6.3f %8.3f\n", names[i], maps[i], hits[i]);
}

static void say_verdict(report *result, const gembed_held_out *held, const char *baseline) {
    enum { FEW_EDGES = 50 };
    if (!held->beats_chance && held->edges < FEW_EDGES)
        report_paragraph(
            result,
            "On so few edges this cannot be told from chance, so it may be that nothing can be predicted.");
    else if (!held->beats_chance)
        report_paragraph(result, "Nothing can be predicted here: the model does no better than chance.");
    else if (!held->beats_popularity)
        report_paragraph(result, "It does not clearly beat listing the most popular nodes.");
    else if (held->map < held->baseline_map || held->hits_at_10 < held->baseline_hits_at_10)
        report_paragraph(result, "By %s it did not beat %s on these edges.",
                         held->map < held->baseline_map ? "MAP" : "hits@10", baseline);
}

static void say_promises(report *result, const gembed_held_out *held) {
    const uint64_t lengths[] = {held->list_length_50, held->list_length_80, held->list_length_90};
    const int percents[] = {50, 80, 90};
    report_paragraph(result,
                     "With %.0f%% confidence, hits@10 on as many or more missing links is at least %.3f.",
                     100 * GEMBED_HITS_CONFIDENCE, floor(1000 * held->hits_at_10_bound) / 1000);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        if (lengths[i])
            report_say(result, "A list of %" PRIu64 " holds a missing link %d%% of the time.\n", lengths[i],
                       percents[i]);
        else
            report_say(result,
                       "The edges are too few to say what list holds a missing link %d%% of the time.\n",
                       percents[i]);
    report_paragraph(result, "This assumes that %s. %s", ASSUMPTION,
                     held->guarantee ? "It is then a theorem, since the model withholds the held-out edges."
                                     : "It is an estimate, since the model was then refitted on all edges; "
                                       "--guarantee makes it a theorem.");
}

bool say_held_out(report *result, const gembed_model *model) {
    gembed_held_out held = {.struct_size = sizeof held};
    gembed_model_info info = {.struct_size = sizeof info};
    if (!gembed_model_held_out(model, &held)) return false;
    gembed_model_describe(model, &info);
    const char *baseline = info.bipartite ? "a three-step walk" : "Adamic-Adar";
    say_scores(result, &held, baseline);
    say_verdict(result, &held, baseline);
    say_promises(result, &held);
    return true;
}

void report_held_out_last(report *result, const gembed_model *model) {
    report_held_out(result, model);
    result->keeps_table = say_held_out(result, model);
}

bool could_have_ranker(const gembed_model *model) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    return !gembed_model_has_ranker(model) && info.views == 0 && !info.closure;
}
