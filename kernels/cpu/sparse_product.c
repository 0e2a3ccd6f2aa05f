/* A sparse matrix times a panel. Like kernels.c, it is compiled once for each instruction set, but with no
 * fused multiply-add, so a column's result depends neither on the set nor on the columns beside it. */
#include "cpu/sparse_product.h"

typedef double doubles __attribute__((vector_size(4 * REAL_LANES), aligned(sizeof(double)), may_alias));

enum { LANES = REAL_LANES / 2, MAX_VECTORS = 8, PREFETCH_ENTRIES = 8, LINE_DOUBLES = 8 };

typedef struct {
    uint64_t first, end; /* the row's entries */
    uint64_t last;       /* the last entry that may be prefetched */
    double *result;
} sparse_row;

/* `vectors` is a constant, so the sums stay in registers for the whole row. */
static inline __attribute__((always_inline)) void sum_vectors(const sparse_product *product, sparse_row row,
                                                              size_t column, size_t vectors) {
    doubles sums[MAX_VECTORS], *result = (doubles *)(row.result + column);
    for (size_t i = 0; i < vectors; i++) sums[i] = product->adds ? result[i] : (doubles){0};
    for (uint64_t entry = row.first; entry < row.end; entry++) {
        const uint64_t later = entry + PREFETCH_ENTRIES < row.last ? entry + PREFETCH_ENTRIES : row.last;
        for (size_t i = 0; i < vectors * LANES; i += LINE_DOUBLES)
            __builtin_prefetch(sparse_partner(product, later) + column + i);
        const doubles *partner = (const doubles *)(sparse_partner(product, entry) + column);
        const double value = sparse_value(&product->left, entry);
        for (size_t i = 0; i < vectors; i++) sums[i] += value * partner[i];
    }
    for (size_t i = 0; i < vectors; i++) result[i] = sums[i];
}

static void sum_column(const sparse_product *product, sparse_row row, size_t column) {
    double sum = product->adds ? row.result[column] : 0.0;
    for (uint64_t entry = row.first; entry < row.end; entry++)
        sum += sparse_value(&product->left, entry) * sparse_partner(product, entry)[column];
    row.result[column] = sum;
}

cpu_sparse_multiplier SPARSE_MULTIPLIER_OF(KERNELS_SYMBOL);

void SPARSE_MULTIPLIER_OF(KERNELS_SYMBOL)(const sparse_product *shared, uint32_t first, uint32_t end) {
    const sparse_product product = *shared; /* no write to a row can change a copy */
    const size_t columns = product.result.columns, vectors = columns / LANES;
    const uint64_t last = sparse_row_start(&product.left, product.result.rows) - 1;
    for (uint32_t index = first; index < end; index++) {
        const sparse_row row = {sparse_row_start(&product.left, index),
                                sparse_row_start(&product.left, index + 1), last,
                                product.result.values + (size_t)index * product.result.stride};
        size_t done = 0;
        for (; done + MAX_VECTORS <= vectors; done += MAX_VECTORS)
            sum_vectors(&product, row, done * LANES, MAX_VECTORS);
        if (vectors & 4) sum_vectors(&product, row, done * LANES, 4);
        if (vectors & 2) sum_vectors(&product, row, (done + (vectors & 4)) * LANES, 2);
        if (vectors & 1) sum_vectors(&product, row, (vectors - 1) * LANES, 1);
        for (size_t column = vectors * LANES; column < columns; column++) sum_column(&product, row, column);
    }
}
