#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/grid.hpp"
#include "input/field_type.hpp"
#include "input/value.hpp"

namespace overlapsim {

class Form;

/// What is known of a key without any input.
struct FieldHelp {
  std::string path;
  FieldType type;
  std::string help;
  std::string default_text{};  ///< Empty if nothing holds when it is left out.
  bool is_required = false;
  double prior = type.typical();  ///< What to expect where a scenario says nothing. A fit starts there.
  double doubt = 0;               ///< The factor by which an estimate of it tends to be off; 0 for a fact.
};

/// One key of a JSON object, which is its `path`, and how its value is checked and stored.
struct Field : FieldHelp {
  std::function<void(const Value&)> store;  ///< If empty, `section` reads the value.
  std::shared_ptr<Form> section{};
  std::vector<FieldHelp> item_help{};  ///< Of a list of objects: their keys.
  bool is_given = false;

  Field& required();
  Field& in_doubt(double factor);
  /// Says in words what holds when the key is left out.
  Field& otherwise(std::string text);
};

/// The keys of a JSON object, each declared once and bound to a variable whose first value is its default.
/// The same declarations read the input and print `overlapsim describe`.
class Form {
 public:
  Field& flag(std::string key, bool& target, std::string help);
  Field& text(std::string key, std::string& target, std::string help);
  Field& count(std::string key, int& target, int least, int most, std::string help);
  Field& number(std::string key, double& target, double least, double most, std::string help);
  Field& quantity(std::string key, double& target, Dimension dimension, std::string help);
  Field& quantity(std::string key, std::optional<double>& target, Dimension dimension, std::string help);
  /// A quantity that must be above zero.
  Field& rate(std::string key, double& target, Dimension dimension, std::string help);
  /// Between `least_axes` and `most_axes` whole numbers from `least` up.
  Field& shape(std::string key, Shape& target, int least_axes, int most_axes, std::string help, int least = 1);
  Field& custom(std::string key, FieldType type, std::string help, std::function<void(const Value&)> store);

  enum class Need { optional, required };
  Form& section(std::string key, std::string help, Need need = Need::optional);

  template <class Enum>
  Field& choice(const std::string& key, Enum& target, const Names<Enum>& names, const std::string& help) {
    std::vector<std::string> known;
    for (const auto& named : names) known.push_back(named.first);
    return custom(key, FieldType::choice(known), help,
                  [&target, names](const Value& value) { target = value.choice(names); })
        .otherwise(name_of(target, names));
  }

  enum class Missing { refuse, allow };

  /// Refuses unknown keys first, then stores the values in the order of their declarations.
  void read(const Value& object, Missing missing = Missing::refuse);
  Field& field(std::string_view key);
  bool given(std::string_view key) const;
  std::vector<FieldHelp> help(const std::string& prefix = {}) const;

 private:
  std::deque<Field> fields_;
};

}  // namespace overlapsim
