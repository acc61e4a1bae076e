#include "input/value.hpp"

#include <charconv>
#include <cmath>

#include <nlohmann/json.hpp>

namespace overlapsim {
namespace {

/// Also a number in quotes, and "2%".
std::optional<double> as_number(const Json& json) {
  if (json.is_number()) return json.get<double>();
  if (!json.is_string()) return std::nullopt;
  const std::string_view text = trimmed(json.get_ref<const std::string&>());
  double number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view rest = trimmed(text.substr(end - text.data()));
  if (fault != std::errc() || !std::isfinite(number) || !(rest.empty() || rest == "%")) return std::nullopt;
  return rest.empty() ? number : number / 100;
}

}  // namespace

bool Value::is_object() const { return json_->is_object(); }
bool Value::is_list() const { return json_->is_array(); }
bool Value::is_text() const { return json_->is_string(); }

bool Value::is_flag() const { return json_->is_boolean(); }

std::string Value::shown() const { return printable(json_text(*json_)); }

std::optional<Value> Value::find(const std::string& key) const {
  if (!is_object()) fail("write an object in braces here, not {}", shown());
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return std::nullopt;
  return Value(*found, path_.empty() ? key : path_ + "." + printable(key));
}

Value Value::at(const std::string& key) const {
  std::optional<Value> found = find(key);
  if (!found) fail(R"(add the key "{}")", key);
  return std::move(*found);
}

std::vector<std::string> Value::keys() const {
  if (!is_object()) fail("write an object in braces here, not {}", shown());
  std::vector<std::string> names;
  for (const auto& entry : json_->items()) names.push_back(entry.key());
  return names;
}

std::vector<Value> Value::items() const {
  if (!is_list()) return {*this};
  std::vector<Value> values;
  for (const Json& item : *json_) {
    const bool has_id = item.is_object() && item.contains("id") && item["id"].is_string();
    values.emplace_back(item, has_id ? path_ + "." + printable(item["id"].get<std::string>())
                                     : fmt::format("{}[{}]", path_, values.size()));
  }
  return values;
}

bool Value::flag() const {
  if (json_->is_boolean()) return json_->get<bool>();
  if (is_text() && (same_name(text(), "true") || same_name(text(), "false"))) return same_name(text(), "true");
  fail("write true or false, not {}", shown());
}

std::string Value::text() const {
  if (!is_text()) fail("write text in quotes, not {}", shown());
  return json_->get<std::string>();
}

double Value::number(double least, double most) const {
  const auto number = as_number(*json_);
  if (!number) fail("write a number, not {}", shown());
  if (*number < least) fail("{} is too small: write at least {:.10g}", shown(), least);
  if (*number > most) fail("{} is past the limit: write at most {:.10g}", shown(), most);
  return *number;
}

int Value::count(int least, int most) const {
  const double whole = number(least, most);
  if (whole != std::floor(whole)) fail("write a whole number, not {}", shown());
  return static_cast<int>(whole);
}

double Value::quantity(Dimension dimension) const {
  if (!is_text()) fail(R"({} needs a unit: write it as text, as in "{}")", shown(), example_quantity(dimension));
  try {
    return parse_quantity(text(), dimension);
  } catch (const InputError& error) {
    fail("{}", error.what());
  }
}

std::size_t Value::position_in(const std::vector<std::string>& known) const {
  if (!is_text()) fail("write one of {}, not {}", joined(known), shown());
  const std::string name(trimmed(text()));
  for (std::size_t position = 0; position < known.size(); ++position) {
    if (same_name(name, known[position])) return position;
  }
  fail(R"(unknown value "{}". {})", printable(name), suggestion(name, known));
}

}  // namespace overlapsim
