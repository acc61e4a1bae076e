#include "input/units.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"

namespace overlapsim {
namespace {

struct DimensionText {
  const char* name;
  const char* unit;
  const char* example;
};

constexpr std::array<DimensionText, 5> dimension_texts{{{"time", "s", "1.2 us"},
                                                        {"size", "B", "64 KiB"},
                                                        {"bandwidth", "B/s", "5 GB/s"},
                                                        {"flop count", "flop", "32 Gflop"},
                                                        {"speed", "flop/s", "16 Gflop/s"}}};

const DimensionText& text_of(Dimension dimension) { return dimension_texts.at(static_cast<int>(dimension)); }

struct Unit {
  Dimension dimension;
  double scale;
};

std::optional<double> look_up(const Names<double>& table, std::string_view word) {
  for (const auto& [name, scale] : table) {
    if (name == word) return scale;
  }
  return std::nullopt;
}

std::optional<double> time_scale(std::string word) {
  static const Names<double> symbols{{"ps", 1e-12}, {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3},
                                     {"s", 1},      {"min", 60},  {"h", 3600},  {"d", 86400}};
  static const Names<double> words{{"nsec", 1e-9},       {"usec", 1e-6},        {"msec", 1e-3},        {"sec", 1},
                                   {"nanosecond", 1e-9}, {"microsecond", 1e-6}, {"millisecond", 1e-3}, {"second", 1},
                                   {"min", 60},          {"minute", 60},        {"hr", 3600},          {"hour", 3600},
                                   {"day", 86400}};
  if (const auto scale = look_up(symbols, word)) return scale;
  if (word.ends_with('s')) word.pop_back();
  return look_up(words, word);
}

std::optional<double> prefix_scale(std::string_view prefix) {
  static const Names<double> prefixes{{"", 1},        {"k", 1e3},     {"m", 1e6},     {"g", 1e9},     {"t", 1e12},
                                      {"p", 1e15},    {"e", 1e18},    {"ki", 0x1p10}, {"mi", 0x1p20}, {"gi", 0x1p30},
                                      {"ti", 0x1p40}, {"pi", 0x1p50}, {"kilo", 1e3},  {"mega", 1e6},  {"giga", 1e9},
                                      {"tera", 1e12}, {"peta", 1e15}};
  return look_up(prefixes, lower_case(prefix));
}

bool strip_suffix(std::string& word, std::initializer_list<std::string_view> suffixes) {
  for (const std::string_view suffix : suffixes) {
    if (!lower_case(word).ends_with(suffix)) continue;
    word.resize(word.size() - suffix.size());
    return true;
  }
  return false;
}

/// Bytes in one unit. Only case tells B from b, so a unit all in lower case could be either.
std::optional<double> size_scale(std::string word, bool per_second, std::string_view whole_text) {
  double bytes = 1;
  if (strip_suffix(word, {"bits", "bit"})) {
    bytes = 0.125;
  } else if (word.ends_with('b')) {
    word.pop_back();
    const bool is_binary = word.ends_with('i') && word == lower_case(word);
    const bool is_link_rate = per_second && word != lower_case(word);
    if (prefix_scale(word) && !is_binary && !is_link_rate) {
      refuse(R"("{}" could be bits or bytes: write B for bytes or bit for bits)", printable(whole_text));
    }
    bytes = is_binary ? 1 : 0.125;
  } else if (!strip_suffix(word, {"bytes", "byte", "b"})) {
    return std::nullopt;
  }
  const auto prefix = prefix_scale(word);
  return prefix ? std::optional(*prefix * bytes) : std::nullopt;
}

std::optional<Unit> read_unit(std::string word, Dimension wanted, std::string_view whole_text) {
  if (const auto scale = time_scale(lower_case(word))) return Unit{Dimension::time, *scale};
  // "Gflops" is a count to some and a speed to others: the key decides.
  if (strip_suffix(word, {"flops"})) word += wanted == Dimension::speed ? "flop/s" : "flop";
  const bool per_second = strip_suffix(word, {"/second", "/sec", "/s", "ps"});
  if (strip_suffix(word, {"flops", "flop", "f"})) {
    const auto scale = prefix_scale(word);
    return scale ? std::optional(Unit{per_second ? Dimension::speed : Dimension::flops, *scale}) : std::nullopt;
  }
  const auto scale = size_scale(word, per_second, whole_text);
  return scale ? std::optional(Unit{per_second ? Dimension::bandwidth : Dimension::size, *scale}) : std::nullopt;
}

std::string plain_unit(std::string word) {
  for (const char* space : {" ", "\t", "\u00a0", "\u202f", "\u2009"}) boost::replace_all(word, space, "");
  for (const char* micro : {"\u00b5", "\u03bc"}) boost::replace_all(word, micro, "u");
  return word;
}

}  // namespace

Dimension dimension_of(std::string_view unit) {
  const auto found = read_unit(plain_unit(std::string(unit)), Dimension::flops, unit);
  if (!found) refuse(R"("{}" is an unknown unit: write one such as us, KiB, GB/s or Gflop)", printable(unit));
  return found->dimension;
}

double parse_quantity(std::string_view text, Dimension dimension) {
  const DimensionText& wanted = text_of(dimension);
  const std::string shown = printable(text);
  std::string_view rest = trimmed(text);
  if (rest.starts_with('+')) rest.remove_prefix(1);
  double number = 0;
  const auto [end, fault] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (fault != std::errc() || !std::isfinite(number)) {
    refuse(R"("{}" is not a {}: write a number and its unit, as in "{}")", shown, wanted.name, wanted.example);
  }
  std::string word(end, rest.data() + rest.size());
  if (word.starts_with(',')) refuse(R"("{}" has a comma: use a decimal point, and no thousands separator)", shown);
  word = plain_unit(word);
  if (word.empty()) refuse(R"({} needs a unit, as in "{}")", shown, wanted.example);

  const auto unit = read_unit(word, dimension, text);
  if (!unit) refuse(R"("{}" has an unknown unit: write a {}, as in "{}")", shown, wanted.name, wanted.example);
  if (unit->dimension != dimension) {
    refuse(R"("{}" is a {}: write a {}, as in "{}")", shown, text_of(unit->dimension).name, wanted.name,
           wanted.example);
  }
  const double value = number * unit->scale;
  if (value < 0) refuse(R"("{}" is negative: write 0 or more)", shown);
  if (value > limits::largest_quantity || (value > 0 && value < limits::smallest_quantity)) {
    refuse(R"("{}" is past the limit: keep it between {:g} and {:g} {})", shown, limits::smallest_quantity,
           limits::largest_quantity, wanted.unit);
  }
  return value;
}

std::string quantity_text(double value, Dimension dimension, int digits) {
  static const Names<double> small{{"n", 1e-9}, {"u", 1e-6}, {"m", 1e-3}, {"", 1}};
  static const Names<double> large{{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}, {"P", 1e15}, {"E", 1e18}};
  std::pair<std::string, double> chosen{"", 1};
  const Names<double>& prefixes = dimension == Dimension::time ? small : large;
  if (value > 0) chosen = prefixes.front();
  for (const auto& prefix : prefixes) {
    if (value >= prefix.second * (1 - 1e-9)) chosen = prefix;
  }
  const double number = value / chosen.second;
  if (number >= std::pow(10, digits) && number < 1e12) {
    return fmt::format("{:.0f} {}{}", number, chosen.first, text_of(dimension).unit);
  }
  return fmt::format("{:.{}g} {}{}", number, digits, chosen.first, text_of(dimension).unit);
}

std::string base_unit(Dimension dimension) { return text_of(dimension).unit; }

std::string dimension_name(Dimension dimension) { return text_of(dimension).name; }

std::string example_quantity(Dimension dimension) { return text_of(dimension).example; }

}  // namespace overlapsim
