#include "handles.h"

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <optional>
#include <type_traits>

std::vector<const char *> Strings(nb::handle list) {
    std::vector<const char *> strings;
    if (list.is_none()) return strings;
    for (const nb::handle item : nb::cast<nb::list>(list)) {
        Py_ssize_t size = 0;
        const char *text = PyUnicode_AsUTF8AndSize(item.ptr(), &size);
        if (!text) throw nb::python_error();
        if (strlen(text) != (size_t)size) throw nb::value_error("a name holds a NUL character");
        strings.push_back(text);
    }
    return strings;
}

namespace {

gembed_model_info InfoOf(const Model &model) {
    gembed_model_info info = {};
    info.struct_size = sizeof info;
    gembed_model_describe(model.handle.get(), &info);
    return info;
}

Model Load(const nb::bytes &path, nb::object listener) {
    Model model;
    Watcher(std::move(listener)).Run([&, file = path.c_str()](const gembed_monitor *, gembed_error *err) {
        gembed_model *loaded = nullptr;
        const gembed_status status = gembed_model_load(file, &loaded, err);
        model.handle.reset(loaded);
        return status;
    });
    return model;
}

void Save(const Model &model, const nb::bytes &path, nb::object listener) {
    Watcher(std::move(listener)).Run([&, file = path.c_str()](const gembed_monitor *, gembed_error *err) {
        return gembed_model_save(model.handle.get(), file, err);
    });
}

template <typename Number>
nb::object VectorsAs(const Model &model, gembed_coords coords, bool context, nb::object listener) {
    const uint64_t nodes = InfoOf(model).nodes;
    const size_t size = gembed_model_vector_size(model.handle.get(), coords);
    std::vector<Number> numbers;
    Watcher(std::move(listener)).Run([&](const gembed_monitor *, gembed_error *err) {
        std::vector<double> row(size + 1);
        numbers.reserve(nodes * size);
        gembed_status status = GEMBED_OK;
        for (uint64_t node = 0; node < nodes && status == GEMBED_OK; node++) {
            status = (context ? gembed_model_context_vector
                              : gembed_model_vector)(model.handle.get(), node, coords, row.data(), size, err);
            numbers.insert(numbers.end(), row.begin(), row.end() - 1);
        }
        return status;
    });
    return ArrayOf(std::move(numbers), size);
}

// As in an export, only hyperbolic coordinates need doubles.
nb::object Vectors(const Model &model, int32_t coords, bool context, nb::object listener) {
    gembed_train_options options;
    gembed_model_options(model.handle.get(), &options, sizeof options);
    gembed_space_info space = {};
    space.struct_size = sizeof space;
    gembed_space_describe(options.space, &space);
    return (space.curvature < 0 ? VectorsAs<double> : VectorsAs<float>)(model, (gembed_coords)coords, context,
                                                                        std::move(listener));
}

nb::object Views(const Model &model) {
    std::vector<int64_t> views(InfoOf(model).nodes);
    for (size_t node = 0; node < views.size(); node++)
        views[node] = gembed_model_node_view(model.handle.get(), node);
    return ArrayOf(std::move(views));
}

template <typename Number>
using Numbers = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

Features FeaturesFrom(const char *title, uint64_t rows, uint64_t columns, const Numbers<double> &values,
                      const std::optional<Numbers<int64_t>> &offsets,
                      const std::optional<Numbers<int64_t>> &indices, nb::handle row_names,
                      nb::handle column_names, nb::object listener) {
    const std::vector<const char *> of_rows = Strings(row_names), of_columns = Strings(column_names);
    const bool fits = offsets ? indices && offsets->size() == rows + 1 && indices->size() == values.size() &&
                                    (*offsets)(rows) <= (int64_t)values.size()
                              : values.size() == rows * columns;
    if (!fits || of_rows.size() != rows || (!of_columns.empty() && of_columns.size() != columns))
        throw nb::value_error("the features' arrays and names differ in size");
    const gembed_feature_arrays arrays = {sizeof arrays,
                                          rows,
                                          columns,
                                          values.data(),
                                          offsets ? offsets->data() : nullptr,
                                          indices ? indices->data() : nullptr,
                                          of_rows.data(),
                                          of_columns.empty() ? nullptr : of_columns.data(),
                                          title};
    Features features;
    Watcher(std::move(listener)).Run([&](const gembed_monitor *monitor, gembed_error *err) {
        gembed_features *built = nullptr;
        const gembed_status status = gembed_features_from_arrays(&arrays, monitor, &built, err);
        features.handle.reset(built);
        return status;
    });
    return features;
}

} // namespace

void BindHandles(nb::module_ &module) {
    nb::class_<Model>(module, "Model")
        .def_static("load", Load)
        .def("save", Save)
        .def("vectors", Vectors)
        .def("views", Views)
        .def("integer_ids", [](const Model &model) { return InfoOf(model).integer_ids; })
        .def("names",
             [](const Model &model) {
                 return Names(InfoOf(model).nodes,
                              [&](uint64_t i) { return gembed_model_node_name(model.handle.get(), i); });
             })
        .def("display_names",
             [](const Model &model) {
                 return Names(InfoOf(model).nodes,
                              [&](uint64_t i) { return gembed_model_display_name(model.handle.get(), i); });
             })
        .def("relations", [](const Model &model) {
            return Names(InfoOf(model).relations,
                         [&](uint64_t i) { return gembed_model_relation_name(model.handle.get(), i); });
        });
    nb::class_<Features>(module, "Features")
        .def_static("of", FeaturesFrom, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
                    nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg());
}
