#include "links/best.h"

static void sift_down(scored_pair *pairs, size_t count, size_t place, scored_pair pair) {
    for (size_t child = 2 * place + 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && is_better(pairs[child], pairs[child + 1]);
        if (!is_better(pair, pairs[child])) break;
        pairs[place] = pairs[child];
    }
    pairs[place] = pair;
}

void best_add(best_pairs *best, scored_pair pair) {
    if (best->count == best->room) {
        sift_down(best->pairs, best->count, 0, pair);
        return;
    }
    size_t place = best->count++;
    for (; place > 0 && is_better(best->pairs[(place - 1) / 2], pair); place = (place - 1) / 2)
        best->pairs[place] = best->pairs[(place - 1) / 2];
    best->pairs[place] = pair;
}

void best_sort(best_pairs *best) {
    for (size_t left = best->count; left > 1; left--) {
        const scored_pair worst = best->pairs[0];
        sift_down(best->pairs, left - 1, 0, best->pairs[left - 1]);
        best->pairs[left - 1] = worst;
    }
}

void sort_pairs(scored_pair *pairs, size_t count) {
    for (size_t place = count / 2; place > 0; place--) sift_down(pairs, count, place - 1, pairs[place - 1]);
    best_sort(&(best_pairs){pairs, count, count});
}
