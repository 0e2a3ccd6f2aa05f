// A library call without the GIL: its notes and progress, signals, and its failure as an exception.
#ifndef GEMBED_PYTHON_WATCHER_H
#define GEMBED_PYTHON_WATCHER_H

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <exception>
#include <utility>

#include "gembed/gembed.h"

namespace nb = nanobind;

// A message may have been cut within a character, or quote a path that is not UTF-8.
inline nb::object Text(const char *text) {
    if (!text) return nb::none();
    PyObject *decoded = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    if (!decoded) throw nb::python_error();
    return nb::steal(decoded);
}

class Watcher {
public:
    // `listener` has the methods of _listener.Listener.
    explicit Watcher(nb::object listener) : listener_(std::move(listener)) {}

    // `call` takes a monitor and an error, and returns a status.
    template <typename Call>
    void Run(Call call) {
        const gembed_monitor monitor = {sizeof monitor, this, Note, Progress};
        gembed_error error = {""};
        gembed_status status = GEMBED_OK;
        state_ = PyEval_SaveThread();
        try {
            status = call(&monitor, &error);
        } catch (const std::bad_alloc &) {
            raised_ = std::current_exception();
        }
        TakeGil();
        if (raised_) std::rethrow_exception(raised_);
        if (status != GEMBED_OK) listener_.attr("fail")((int)status, Text(error.message));
    }

    // From within the call. An exception cannot pass through C, so it cancels the call and waits for its end.
    template <typename Work>
    bool WithPython(Work work) {
        if (raised_) return false;
        TakeGil();
        try {
            work();
        } catch (const abi::__forced_unwind &) {
            WaitForExit();
        } catch (...) {
            raised_ = std::current_exception();
        }
        state_ = PyEval_SaveThread();
        return !raised_;
    }

private:
    using Clock = std::chrono::steady_clock;

    // Taking the GIL can cost 5 ms beside a busy thread.
    static constexpr std::chrono::milliseconds kInterval{100};

    // At exit, Python ends a daemon thread that asks for the GIL by unwinding it, which would abort here.
    [[noreturn]] static void WaitForExit() {
        for (;;) pause();
    }

    void TakeGil() {
        try {
            PyEval_RestoreThread(state_);
        } catch (const abi::__forced_unwind &) {
            WaitForExit();
        }
    }

    static void Note(void *user, const char *line) {
        auto *self = static_cast<Watcher *>(user);
        self->WithPython([&] { self->listener_.attr("note")(Text(line)); });
    }

    static bool Progress(void *user, const gembed_progress *progress) {
        auto *self = static_cast<Watcher *>(user);
        if (Clock::now() < self->next_) return !self->raised_;
        self->next_ = Clock::now() + kInterval;
        return self->WithPython([&] {
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
            self->listener_.attr("progress")(progress->stage, progress->unit, progress->done, progress->total,
                                             progress->loss);
        });
    }

    nb::object listener_;
    PyThreadState *state_ = nullptr;
    std::exception_ptr raised_;
    Clock::time_point next_ = Clock::now() + kInterval;
};

#endif
