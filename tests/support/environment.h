#ifndef GEMBED_TESTS_SUPPORT_ENVIRONMENT_H
#define GEMBED_TESTS_SUPPORT_ENVIRONMENT_H

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

// Whether the code under test was built with the sanitizers.
bool IsSanitized();

// Sets environment variables, and puts them back at the end of its life.
class Environment {
public:
    Environment() = default;
    Environment(const Environment &) = delete;
    Environment &operator=(const Environment &) = delete;

    ~Environment() {
        for (const auto &[name, value] : before_)
            value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }

    void Set(const std::string &name, const std::string &value) {
        const char *old = std::getenv(name.c_str());
        before_.emplace(name, old ? std::optional<std::string>(old) : std::nullopt);
        setenv(name.c_str(), value.c_str(), 1);
    }

private:
    std::map<std::string, std::optional<std::string>> before_;
};

#endif
