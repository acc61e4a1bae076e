#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/names.hpp"
#include "input/json.hpp"
#include "input/units.hpp"

namespace overlapsim {

/// A part of a JSON document that knows its path, so that every refusal names the key.
class Value {
 public:
  explicit Value(const Json& json, std::string path = {}) : json_(&json), path_(std::move(path)) {}

  const Json& json() const { return *json_; }
  const std::string& path() const { return path_; }
  bool is_object() const;
  bool is_list() const;
  bool is_text() const;
  bool is_flag() const;

  /// A key whose value is null counts as left out.
  std::optional<Value> find(const std::string& key) const;
  /// Of a key that must be there.
  Value at(const std::string& key) const;
  std::vector<std::string> keys() const;

  /// A lone value counts as a list of one.
  std::vector<Value> items() const;

  bool flag() const;
  std::string text() const;
  double number(double least, double most) const;
  int count(int least, int most) const;
  double quantity(Dimension dimension) const;

  template <class Enum>
  Enum choice(const Names<Enum>& names) const {
    std::vector<std::string> known;
    for (const auto& named : names) known.push_back(named.first);
    return names[position_in(known)].second;
  }
  std::size_t position_in(const std::vector<std::string>& known) const;

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) const {
    refuse("{}{}{}", path_, path_.empty() ? "" : ": ", fmt::format(message, std::forward<Args>(args)...));
  }

 private:
  std::string shown() const;

  const Json* json_;
  std::string path_;
};

}  // namespace overlapsim
