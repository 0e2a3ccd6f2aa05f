// How a session's products are cut, and waited for.
#include "backends/harness.h"

#include <dlfcn.h>

extern "C" {
#include "backend/algebra.h"
}

namespace algebra_test {

using Numbers = std::vector<double>;

class Algebra : public OnBackend {
protected:
    void SetUp() override {
        OnBackend::SetUp();
        if (IsSkipped()) return;
        Require(device_choose(Device(), 1, false, nullptr, &on_, &err_), err_);
        work_ = algebra_open(&on_, GPU_LIBRARY_BLAS, true, &err_);
    }
    void TearDown() override {
        algebra_close(&work_);
    }

    // Small whole numbers, whose sums are exact in any order.
    Numbers RandomNumbers(size_t count) {
        Numbers numbers(count);
        for (double &number : numbers) number = double(random_() % 9) - 4;
        return numbers;
    }

    Numbers Read(panel from) {
        Numbers numbers(size_t{from.rows} * from.columns);
        algebra_read(&work_, from, numbers.data());
        Require(work_.status, err_);
        return numbers;
    }

    std::mt19937 random_{1};
    device on_ = {};
    algebra work_ = {};
    gembed_error err_ = {};
};
TEST_ON_EVERY_DEVICE(Algebra);

TEST_P(Algebra, AProductInPiecesMatchesPlainSums) {
    work_.max_product = 50;
    const uint32_t shapes[][3] = {{23, 3, 4}, {3, 23, 4}, {3, 4, 23}, {11, 11, 11}};
    for (const auto &[rows, columns, depth] : shapes) {
        const Numbers left = RandomNumbers(size_t{rows} * depth),
                      right = RandomNumbers(size_t{depth} * columns);
        const Numbers start = RandomNumbers(size_t{rows} * columns);
        Numbers plain(start.size()), left_transposed(start.size()), right_transposed(start.size());
        for (size_t at = 0; at < start.size(); at++) {
            const size_t row = at / columns, column = at % columns;
            plain[at] = 3 * start[at];
            for (size_t i = 0; i < depth; i++) {
                plain[at] += 2 * left[row * depth + i] * right[i * columns + column];
                left_transposed[at] += left[i * rows + row] * right[i * columns + column];
                right_transposed[at] += left[row * depth + i] * right[column * depth + i];
            }
        }
        const panel a = algebra_panel(&work_, left.data(), rows, depth),
                    b = algebra_panel(&work_, right.data(), depth, columns);
        const panel result = algebra_panel(&work_, start.data(), rows, columns);
        algebra_multiply(&work_, 2, a, b, 3, result);
        EXPECT_EQ(Read(result), plain);
        algebra_inner_products(&work_, panel_reshaped(a, depth, rows), b, result);
        EXPECT_EQ(Read(result), left_transposed);
        const resident_matrix matrix = algebra_matrix(&work_, right.data(), columns, depth, rows);
        Numbers products(start.size());
        Require(matrix_times_vectors(&matrix, false, rows, left.data(), products.data()), err_);
        EXPECT_EQ(products, right_transposed);
    }
}

// Every width up to 70 takes another mix of vectors and single columns.
TEST_P(Algebra, ASparseProductMatchesPlainSums) {
    const uint64_t offsets[] = {0, 0, 11, 12};
    const uint32_t indices[] = {0, 3, 1, 1, 2, 0, 3, 2, 1, 0, 2, 3};
    const Numbers values = RandomNumbers(12);
    const sparse_matrix left = {
        static_cast<uint64_t *>(algebra_device_array(&work_, offsets, 4, sizeof *offsets)),
        static_cast<uint32_t *>(algebra_device_array(&work_, indices, 12, sizeof *indices)),
        algebra_panel(&work_, values.data(), 1, 12).values};
    for (uint32_t columns = 1; columns <= 70; columns++) {
        const bool adds = columns % 3 != 0;
        const size_t stride = columns + 1;
        const Numbers right = RandomNumbers(size_t{4} * columns);
        Numbers plain = RandomNumbers(3 * stride);
        const panel result = algebra_panel(&work_, plain.data(), 3, stride);
        algebra_multiply_sparse(&work_, {left, algebra_panel(&work_, right.data(), 4, columns),
                                         panel_columns(result, 1, columns), adds});
        for (size_t row = 0; row < 3; row++) {
            for (size_t column = 0; column < columns; column++) {
                double &sum = plain[row * stride + 1 + column];
                if (!adds) sum = 0;
                for (uint64_t entry = offsets[row]; entry < offsets[row + 1]; entry++)
                    sum += values[entry] * right[size_t{indices[entry]} * columns + column];
            }
        }
        ASSERT_EQ(Read(result), plain) << columns;
    }
}

// The simulator reports a kernel's fault only once it is waited for.
TEST_P(Algebra, ProgressWaitsForTheDevice) {
    if (!IsSimulator()) GTEST_SKIP() << "only the simulator's kernels can be made to fail";
    const panel a = algebra_panel(&work_, nullptr, 2, 2), b = algebra_panel(&work_, nullptr, 2, 2);
    environment_.Set("CUDASIM_LAUNCH_ERROR", "700");
    algebra_copy(&work_, a, b);
    algebra_inner_products(&work_, a, a, b);
    EXPECT_EQ(work_.status, GEMBED_OK);
    algebra_progress(&work_, nullptr, gembed_progress{});
    EXPECT_EQ(work_.status, GEMBED_ERROR_DEVICE);
    void *module = dlopen(std::getenv("GEMBED_CUDA_MODULE"), RTLD_NOW | RTLD_NOLOAD);
    reinterpret_cast<void (*)()>(dlsym(module, "cudasim_reset"))();
    dlclose(module);
}

} // namespace algebra_test
