// The library's handles as Python objects, and the arrays and strings that pass between the two.
#ifndef GEMBED_PYTHON_HANDLES_H
#define GEMBED_PYTHON_HANDLES_H

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <vector>

#include "watcher.h"

struct Model {
    std::unique_ptr<gembed_model, decltype(&gembed_model_free)> handle{nullptr, gembed_model_free};
};

struct Features {
    std::unique_ptr<gembed_features, decltype(&gembed_features_free)> handle{nullptr, gembed_features_free};
};

// The array owns the numbers.
template <typename Number>
nb::object ArrayOf(std::vector<Number> numbers, size_t columns = 0) {
    auto held = std::make_unique<std::vector<Number>>(std::move(numbers));
    const size_t shape[] = {columns ? held->size() / columns : held->size(), columns};
    Number *first = held->data();
    const nb::capsule owner(held.get(),
                            [](void *vector) noexcept { delete static_cast<std::vector<Number> *>(vector); });
    (void)held.release();
    return nb::cast(nb::ndarray<nb::numpy, Number>(first, columns ? 2 : 1, shape, owner));
}

// The UTF-8 of a list's strings, which lasts as long as they do. None gives no string.
std::vector<const char *> Strings(nb::handle list);

template <typename NameAt>
nb::list Names(uint64_t count, NameAt name_at) {
    nb::list names;
    for (uint64_t i = 0; i < count; i++) names.append(Text(name_at(i)));
    return names;
}

void BindHandles(nb::module_ &module);

#endif
