// gembed._core: runs the library's commands on data in memory. _core.pyi has its types.
#include <nanobind/stl/string.h>
#include <omp.h>

#include <cmath>
#include <cstdlib>
#include <deque>
#include <string>
#include <unordered_map>

#include "cli/caller.h"
#include "handles.h"

namespace {

// A _tables.Table, and the columns that the reader has asked it for.
class Table {
public:
    Table(nb::handle source, Watcher &watcher)
        : source_(source), watcher_(watcher), title_(nb::cast<std::string>(source.attr("title"))),
          text_(source.attr("text")) {
        table_ = {sizeof table_,
                  title_.c_str(),
                  text_.is_none() ? nullptr : nb::cast<nb::bytes>(text_).c_str(),
                  nb::cast<size_t>(source.attr("width")),
                  nb::cast<bool>(source.attr("has_header")),
                  nb::cast<bool>(source.attr("undirected")),
                  this,
                  GiveColumn};
    }

    const gembed_table *Get() const {
        return &table_;
    }

private:
    using Values = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>;

    struct Column {
        Values values;
        nb::object names;
        std::vector<const char *> strings;
    };

    static gembed_status GiveColumn(void *user, size_t index, gembed_column_role role, gembed_column *column,
                                    gembed_error *) {
        auto *self = static_cast<Table *>(user);
        return self->watcher_.WithPython([&] { *column = self->Fetch(index, role); }) ? GEMBED_OK
                                                                                      : GEMBED_CANCELLED;
    }

    gembed_column Fetch(size_t index, gembed_column_role role) {
        const nb::object given = source_.attr("fetch")(index, (int)role), names = given.attr("texts");
        const Column &held =
            columns_.emplace_back(Column{nb::cast<Values>(given.attr("values")), names, Strings(names)});
        return {held.values.data(),
                held.values.size(),
                held.values.itemsize(),
                (ptrdiff_t)(held.values.stride(0) * (int64_t)held.values.itemsize()),
                held.strings.empty() ? nullptr : held.strings.data(),
                held.strings.size()};
    }

    nb::handle source_;
    Watcher &watcher_;
    std::string title_;
    nb::object text_;
    gembed_table table_ = {};
    std::deque<Column> columns_;
};

// A command's rows, by column. What is no node of the model has a negative number: -1 - its place in
// `others_`.
class Rows {
public:
    static bool Take(void *user, const result_row *row) {
        try {
            static_cast<Rows *>(user)->Add(*row);
            return true;
        } catch (const std::bad_alloc &) {
            return false;
        }
    }

    nb::dict Release() {
        nb::dict rows;
        rows["nodes"] = ArrayOf(std::move(nodes_), 2);
        rows["relations"] = ArrayOf(std::move(relations_));
        rows["values"] = ArrayOf(std::move(values_), 2);
        rows["depths"] = ArrayOf(std::move(depths_), 2);
        rows["others"] = Names(others_.size(), [&](uint64_t i) { return others_[i].c_str(); });
        return rows;
    }

private:
    int64_t Other(const char *name) {
        const auto [place, added] = places_.try_emplace(name, (int64_t)others_.size());
        if (added) others_.emplace_back(name);
        return -1 - place->second;
    }

    void Add(const result_row &row) {
        const bool has_depths = !std::isnan(row.depths[0]) || !std::isnan(row.depths[1]) || !depths_.empty();
        if (has_depths) depths_.resize(nodes_.size(), NAN);
        for (size_t end = 0; end < 2; end++) {
            nodes_.push_back(row.numbers[end] == UINT64_MAX ? Other(row.names[end])
                                                            : (int64_t)row.numbers[end]);
            values_.push_back(row.values[end]);
            if (has_depths) depths_.push_back(row.depths[end]);
        }
        if (row.relation) relations_.push_back(Other(row.relation));
    }

    std::vector<int64_t> nodes_, relations_;
    std::vector<double> values_, depths_;
    std::vector<std::string> others_;
    std::unordered_map<std::string, int64_t> places_;
};

struct Call : command_call {
    Call() : command_call() {}
    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;

    ~Call() {
        gembed_model_free(model);
        gembed_graph_free(train);
        gembed_graph_free(test);
        free(json);
        free(text);
    }
};

nb::dict EdgesOf(const gembed_graph *graph) {
    gembed_graph_info info = {};
    info.struct_size = sizeof info;
    gembed_graph_describe(graph, &info);
    std::vector<int64_t> sources(info.edges), targets(info.edges), relations(info.relations ? info.edges : 0);
    std::vector<double> weights(info.weighted && !info.relations ? info.edges : 0);
    gembed_graph_edges(graph, sources.data(), targets.data(), weights.empty() ? nullptr : weights.data(),
                       relations.empty() ? nullptr : relations.data());
    nb::dict edges;
    edges["sources"] = ArrayOf(std::move(sources));
    edges["targets"] = ArrayOf(std::move(targets));
    edges["weights"] = ArrayOf(std::move(weights));
    edges["relations"] = ArrayOf(std::move(relations));
    edges["names"] = Names(info.nodes, [&](uint64_t i) { return gembed_graph_node_name(graph, i); });
    edges["relation_names"] =
        Names(info.relations, [&](uint64_t i) { return gembed_graph_relation_name(graph, i); });
    edges["integer_ids"] = info.integer_ids;
    edges["bipartite"] = info.bipartite;
    return edges;
}

nb::dict ResultOf(Call &call, Rows &rows) {
    nb::dict result;
    result["json"] = Text(call.json ? call.json : "{}");
    result["text"] = Text(call.text ? call.text : "");
    result["rows"] = rows.Release();
    if (call.train) result["parts"] = nb::make_tuple(EdgesOf(call.train), EdgesOf(call.test));
    Model made;
    made.handle.reset(std::exchange(call.model, nullptr));
    if (made.handle) result["model"] = nb::cast(std::move(made));
    return result;
}

const char *BytesOrNull(nb::handle value) {
    return value.is_none() ? nullptr : nb::cast<nb::bytes>(value).c_str();
}

nb::dict Run(const char *command, const nb::list &operands, const nb::list &options, const nb::dict &inputs,
             nb::object listener) {
    Watcher watcher(std::move(listener));
    std::vector<const char *> words;
    for (const nb::handle operand : operands) words.push_back(BytesOrNull(operand));
    std::vector<given_option> given;
    for (const nb::handle option : options) given.push_back({BytesOrNull(option[0]), BytesOrNull(option[1])});
    std::vector<held_input> held;
    std::deque<Table> tables;
    std::vector<const gembed_table *> listed;
    for (const auto [name, input] : inputs) {
        if (nb::isinstance<Model>(input))
            held.push_back({nb::cast<const char *>(name), nb::cast<Model &>(input).handle.get(), nullptr});
        else if (nb::isinstance<Features>(input))
            held.push_back({nb::cast<const char *>(name), nullptr, nb::cast<Features &>(input).handle.get()});
        else
            listed.push_back(tables.emplace_back(input, watcher).Get());
    }
    Rows rows;
    Call call;
    static_cast<command_call &>(call) = {command,       words.data(), words.size(), given.data(),
                                         given.size(),  held.data(),  held.size(),  listed.data(),
                                         listed.size(), &rows,        Rows::Take,   nullptr,
                                         nullptr,       nullptr,      nullptr,      nullptr};
    watcher.Run([&](const gembed_monitor *monitor, gembed_error *err) {
        return command_call_run(&call, monitor, err);
    });
    return ResultOf(call, rows);
}

nb::dict Options() {
    nb::dict commands;
    for (size_t command = 0; command_name_at(command); command++) {
        nb::list options;
        option_description option;
        for (size_t i = 0; command_describe_option(command, i, &option); i++) {
            nb::list choices;
            for (int32_t value = 0; option.choice_name && option.choice_name(value); value++)
                choices.append(option.choice_name(value));
            const char letter[] = {option.letter, 0};
            options.append(nb::make_tuple(option.name, Text(option.member), Text(letter), option.takes_value,
                                          option.repeats, Text(option.help), Text(option.usual), choices));
        }
        commands[command_name_at(command)] = options;
    }
    return commands;
}

} // namespace

NB_MODULE(_core, module) {        // NOLINT(performance-unnecessary-value-param): nanobind's signature
    nb::set_leak_warnings(false); // a notebook may end with models still alive
    BindHandles(module);
    module.def("run", Run);
    module.def("options", Options);
    module.def("version", gembed_version);
    module.def("release_threads", [] { omp_pause_resource_all(omp_pause_hard); });
}
