// The back ends' estimates in single precision, on rows chosen to defeat them: the bounds against long
// double, and the tallies and neighbours against every key.
#include "backends/harness.h"

extern "C" {
#include "backend/cpu/cpu_backend.h"
}

namespace rank_estimates_test {

enum Kind { kScattered, kFarClusters, kOneCluster, kGrid, kLevel, kHuge, kTiny, kEveryScale, kKinds };

struct Rows {
    gembed_space space;
    uint32_t width, count;
    std::vector<float> values, weights;

    Rows(gembed_space of, Kind kind, uint32_t numbers, uint32_t rows, uint32_t seed)
        : space(kernel_space(of)), width(numbers), count(rows), values(size_t(rows) * numbers) {
        std::mt19937 random(seed);
        const auto uniform = [&](float low, float high) {
            return std::uniform_real_distribution<float>(low, high)(random);
        };
        std::vector<float> centres(size_t(9) * width);
        for (float &value : centres) value = uniform(-1, 1);
        for (uint32_t node = 0; node < count; node++) {
            float *row = &values[size_t(node) * width];
            const float *centre = &centres[kind == kFarClusters ? random() % 9 * width : 0];
            const float spread = std::exp2(uniform(-22, -6)), level = uniform(1, 1.001f);
            const float scale = std::exp2(kind == kHuge         ? uniform(55, 66)
                                          : kind == kTiny       ? uniform(-80, -40)
                                          : kind == kEveryScale ? uniform(-149, 127)
                                                                : 0);
            const bool clustered = kind == kFarClusters || kind == kOneCluster;
            for (uint32_t i = 0; i < width; i++)
                row[i] = clustered        ? centre[i] + spread * uniform(-1, 1)
                         : kind == kGrid  ? float(random() % 3)
                         : kind == kLevel ? level // equal terms round the same way
                                          : scale * uniform(-1, 1);
            if (space == GEMBED_SPACE_HYPERBOLIC) row[0] = clustered ? spread : std::abs(row[0]) + 0x1p-149f;
            if (node % 7 == 6) std::copy_n(Row(random() % node), width, row);
        }
        for (uint32_t i = 0; of == GEMBED_SPACE_WIPS && i < width; i++)
            weights.push_back(uniform(-3, 3) * std::exp2(kind == kEveryScale ? uniform(-40, 40) : 0));
    }

    const float *Row(size_t node) const {
        return &values[node * width];
    }

    rank_job Job() const {
        return {space,   width,  count, values.data(), weights.empty() ? nullptr : weights.data(),
                nullptr, nullptr};
    }

    template <typename Number>
    Number Key(uint32_t query, uint32_t node) const {
        Number sum = 0;
        for (uint32_t i = 0; i < width; i++) {
            const Number x = Row(query)[i], y = Row(node)[i], weight = weights.empty() ? 1 : weights[i];
            const volatile Number term = space == GEMBED_SPACE_INNER ? -x * (weight * y) : (y - x) * (y - x);
            sum += term; // never fused
        }
        return space == GEMBED_SPACE_HYPERBOLIC ? sum / Row(node)[0] : sum;
    }
};

constexpr gembed_space kForms[] = {GEMBED_SPACE_HYPERBOLIC, GEMBED_SPACE_EUCLIDEAN, GEMBED_SPACE_INNER,
                                   GEMBED_SPACE_WIPS};

class RankBounds : public OnBackend {};

TEST_P(RankBounds, EncloseEveryKeyAndAreNarrowWhereProductsCancel) {
    const cpu_kernels *kernels = nullptr;
    ASSERT_EQ(cpu_choose_kernels(&kernels, nullptr), GEMBED_OK);
    struct Seen {
        const Rows &rows;
        bool narrow;
        size_t pairs = 0, wrong = 0, wide = 0;
    };
    const auto visit = [](const void *context, uint32_t query, const scan_hits *hits) {
        Seen &seen = **static_cast<Seen *const *>(context);
        for (uint32_t i = 0; i < hits->count; i++, seen.pairs++) {
            const long double key = seen.rows.Key<long double>(query, hits->nodes[i]);
            seen.wrong +=
                std::min(hits->low[i], std::numeric_limits<float>::max()) > key || hits->high[i] < key;
            seen.wide += seen.narrow && !(hits->high[i] - hits->low[i] <= 0.002 * key + 1e-19);
        }
        return INFINITY;
    };
    uint32_t seed = 0;
    for (gembed_space space : kForms)
        for (int kind = 0; kind < kKinds; kind++)
            for (uint32_t width : {1, 10, 17, 128, 1024}) {
                SCOPED_TRACE(testing::Message() << gembed_space_name(space) << " " << kind << " " << width);
                const Rows rows(space, Kind(kind), width, width > 128 ? 21 : 53, ++seed);
                const rank_job job = rows.Job();
                Seen seen = {rows, rows.space != GEMBED_SPACE_INNER && kind <= kOneCluster}, *context = &seen;
                const cpu_scan scan = {0, rows.count, rows.count - 2, rows.Row(0), visit, &context};
                const std::unique_ptr<void, void (*)(void *)> workspace(
                    aligned_alloc(64, kernels->scanner->workspace_bytes(&job, scan.query_count)), free);
                kernels->scanner->run(&job, &scan, workspace.get());
                EXPECT_EQ(seen.pairs, size_t(rows.count) * scan.query_count);
                EXPECT_EQ(seen.wrong, 0U);
                EXPECT_EQ(seen.wide, 0U);
            }
}

TEST_ON(RankBounds, "baseline", "avx2", "avx512");

class RankEstimates : public OnBackend {
protected:
    // The first rows are the queries. With a `stride`, only every such row is a node.
    void ExpectExact(const Rows &rows, uint32_t queries, uint32_t threads, uint32_t stride = 1) const {
        std::vector<uint32_t> members;
        for (uint32_t row = 0; row < rows.count; row += stride) members.push_back(row);
        rank_job job = rows.Job();
        job.node_count = uint32_t(members.size());
        job.members = stride > 1 ? members.data() : nullptr;
        const uint32_t k = 5;
        std::mt19937 random(queries);
        std::vector<uint64_t> offsets = {0}, nearest;
        std::vector<double> keys;
        std::vector<uint32_t> halves;
        for (uint32_t query = 0; query < queries; query++) {
            std::vector<std::pair<double, uint32_t>> all;
            for (uint32_t node = 0; node < job.node_count; node++)
                all.emplace_back(rows.Key<double>(query, members[node]), node);
            std::sort(all.begin(), all.end());
            for (uint32_t i = 0; i < k; i++) nearest.push_back(all[i].second);
            const size_t reach = query % 4 ? all.size() / 8 : all.size();
            for (size_t place = random() % 3; place < reach;
                 place += 1 + random() % reach / (query % 8 ? query % 8 : 90)) {
                keys.push_back(all[place].first);
                halves.push_back(0);
                for (const auto &[key, node] : all)
                    halves.back() += (key < keys.back()) + (key <= keys.back());
            }
            offsets.push_back(keys.size());
        }
        const std::vector<float> rounded(keys.begin(), keys.end());
        std::vector<uint32_t> tallies(keys.size());
        std::vector<candidate> best(nearest.size(), {INFINITY, UINT64_MAX});
        const std::vector<uint64_t> none(queries + 1);
        const uint32_t unused = 0;
        const rank_block ranked = {queries,     rows.Row(0),    offsets.data(),
                                   keys.data(), rounded.data(), tallies.data()};
        const search_block searched = {queries, rows.Row(0), {none.data(), &unused}, nullptr, k, best.data()};
        const device_settings settings = {0, threads, 0};
        void *opened = nullptr;
        gembed_error err;
        Require(backend_->rank_open(&settings, &job, &opened, &err), err);
        const std::unique_ptr<void, void (*)(void *)> ranker(opened, backend_->rank_close);
        Require(backend_->rank_run(opened, &ranked, &err), err);
        Require(backend_->rank_search(opened, &searched, &err), err);
        std::vector<uint64_t> found;
        for (uint32_t query = 0; query < queries; query++) {
            uint32_t *own = tallies.data() + offsets[query];
            std::partial_sum(own, tallies.data() + offsets[query + 1], own);
            candidate *heap = &best[size_t(query) * k];
            std::sort(heap, heap + k, [](candidate a, candidate b) {
                return std::tie(a.key, a.node) < std::tie(b.key, b.node);
            });
            for (uint32_t i = 0; i < k; i++) found.push_back(heap[i].node);
        }
        EXPECT_EQ(tallies, halves);
        EXPECT_EQ(found, nearest);
    }
};

TEST_P(RankEstimates, LeaveTalliesAndNeighboursExactAtAnyScale) {
    uint32_t seed = 0;
    for (gembed_space space : kForms)
        for (int kind = 0; kind < kKinds; kind++)
            for (uint32_t width : {3, 45, 128}) {
                SCOPED_TRACE(testing::Message() << gembed_space_name(space) << " " << kind << " " << width);
                const Rows rows(space, Kind(kind), width, 67, ++seed);
                ExpectExact(rows, 2, 1);
                if (!IsSimulator()) ExpectExact(rows, 51, 1);
            }
}

// One cluster takes the CPU from products to differences and back, and leaves a GPU's every pair in doubt.
TEST_P(RankEstimates, AreExactHoweverTheQueriesAndNodesAreDivided) {
    const struct {
        gembed_space space;
        Kind kind;
        uint32_t nodes, queries, threads, stride;
    } cases[] = {{GEMBED_SPACE_HYPERBOLIC, kOneCluster, 4300, IsSimulator() ? 2U : 20U, 1, 1},
                 {GEMBED_SPACE_HYPERBOLIC, kFarClusters, 9001, 1, 3, 1},
                 {GEMBED_SPACE_WIPS, kGrid, 17000, 2, 2, 2},
                 {GEMBED_SPACE_EUCLIDEAN, kScattered, 520, IsSimulator() ? 9U : 500U, 3, 3}};
    for (const auto &each : cases) {
        SCOPED_TRACE(each.nodes);
        ExpectExact(Rows(each.space, each.kind, 33, each.nodes, 1), each.queries, each.threads, each.stride);
    }
}

TEST_ON_EVERY_BACKEND(RankEstimates);

} // namespace rank_estimates_test
