#include "study/axes.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "input/text_file.hpp"

namespace overlapsim {
namespace {

/// Takes `sign` and a whole number off the front.
bool take(std::string_view& text, std::string_view sign, int& number) {
  if (!text.starts_with(sign)) return false;
  const auto [end, fault] = std::from_chars(text.data() + sign.size(), text.data() + text.size(), number);
  if (fault == std::errc()) text.remove_prefix(end - text.data());
  return fault == std::errc();
}

std::vector<std::string> expand_range(std::string_view item) {
  std::string_view rest = item;
  int first = 0;
  int last = 0;
  if (!take(rest, "", first) || !take(rest, "..", last)) return {std::string(item)};
  int factor = 1;
  int step = 1;
  if (take(rest, "*", factor)) step = 0;
  take(rest, "+", step);
  if (!rest.empty() || last < first || factor < 1 || step < 0 || 1.0 * first * factor + step <= first) {
    refuse(R"("{}" is no rising range: write as in 1..8, 10..50+10 or 16..1024*2)", printable(item));
  }
  std::vector<std::string> values;
  for (long value = first; value <= last && values.size() <= limits::sweep_points; value = value * factor + step) {
    values.push_back(std::to_string(value));
  }
  return values;
}

void check_point_count(double points) {
  if (points > limits::sweep_points) refuse("the sweep is past the limit of {} points", limits::sweep_points);
}

}  // namespace

Settings list_values(const std::string& text) {
  const Setting setting = split_setting(text);
  Settings settings;
  for (const std::string_view item : split_at_commas(setting.value)) {
    if (item.empty()) refuse(R"("{}" has an empty value: remove a comma)", printable(text));
    for (const std::string& value : expand_range(item)) settings.push_back(setting.path + "=" + value);
    check_point_count(std::ssize(settings));
  }
  return settings;
}

void Axes::note_path(const std::string& text) {
  const std::string path = split_setting(text).path;
  if (std::any_of(paths_.begin(), paths_.end(), [&](const std::string& other) { return same_name(path, other); })) {
    refuse("{} is varied twice: give all its values at once", printable(path));
  }
  paths_.push_back(path);
  axis_of_path_.push_back(std::ssize(axes_) - 1);
}

void Axes::add(const std::string& text) {
  std::vector<Settings>& axis = axes_.emplace_back();
  for (const std::string& setting : list_values(text)) axis.push_back({setting});
  note_path(text);
}

void Axes::add_to_last(const std::string& text) {
  const Settings values = list_values(text);
  if (axes_.empty()) refuse("--with goes after the --vary that it moves with");
  if (values.size() != axes_.back().size()) {
    refuse(R"(--with "{}" has {} values, but the --vary before it has {})", printable(text), values.size(),
           axes_.back().size());
  }
  for (std::size_t index = 0; index < values.size(); ++index) axes_.back()[index].push_back(values[index]);
  note_path(text);
}

std::vector<Settings> Axes::points() const {
  std::vector<Settings> points{{}};
  for (const std::vector<Settings>& axis : axes_) {
    check_point_count(1.0 * std::ssize(points) * std::ssize(axis));
    std::vector<Settings> longer;
    for (const Settings& point : points) {
      for (const Settings& place : axis) longer.push_back(overlaid(point, place));
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace overlapsim
