#include "input/expression.hpp"

#include <muParser.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "base/draw.hpp"
#include "base/grid.hpp"
#include "base/limits.hpp"

namespace overlapsim {
namespace {

using Powers = std::array<double, 3>;

constexpr std::array<const char*, 3> base_units{"s", "B", "flop"};
constexpr std::size_t longest_expression = 2000;
constexpr std::size_t longest_written_out = 10'000;

/// To find a dimension, each base unit in turn is made this many powers of two larger.
constexpr int probe_bits = 32;

Powers powers_of(Dimension dimension) {
  constexpr std::array<Powers, 5> table{{{1, 0, 0}, {0, 1, 0}, {-1, 1, 0}, {0, 0, 1}, {-1, 0, 1}}};
  return table.at(static_cast<int>(dimension));
}

std::string unit_text(const Powers& powers) {
  std::vector<std::string> factors;
  for (std::size_t base = 0; base < powers.size(); ++base) {
    if (powers.at(base) == 0) continue;
    factors.push_back(powers.at(base) == 1 ? base_units.at(base)
                                           : fmt::format("{}^{:g}", base_units.at(base), powers.at(base)));
  }
  return factors.empty() ? "no unit" : "the unit " + joined(factors, " ");
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) {
  return std::isalpha(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

std::string_view take_word(std::string_view& text) {
  const auto* end =
      std::find_if(text.begin(), text.end(), [](char letter) { return !is_letter(letter) && !is_digit(letter); });
  const std::string_view word(text.begin(), end);
  text.remove_prefix(word.size());
  return word;
}

/// "0 < rank < 2" would compare a truth value with 2.
void check_no_chained_comparison(std::string_view text) {
  std::vector<bool> has_compared{false};  // By depth of parentheses.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto is_one_of = [&](std::string_view signs) { return signs.find(text[at]) != signs.npos; };
    if (text[at] == '(') has_compared.push_back(false);
    if (text[at] == ')' && has_compared.size() > 1) has_compared.pop_back();
    if (is_one_of("&|?:,")) has_compared.back() = false;
    if (!is_one_of("<>=!")) continue;
    const bool is_double = text.substr(at + 1).starts_with('=');
    if (text[at] == '=' && !is_double) refuse("write == to compare");
    if (has_compared.back()) refuse("comparisons do not chain: join them with &&");
    has_compared.back() = true;
    at += is_double ? 1 : 0;
  }
}

double random_share(const double* keys, int count) {
  double share = 0;
  for (int index = 0; index < count; ++index)
    share = draw({std::bit_cast<std::int64_t>(share), std::bit_cast<std::int64_t>(keys[index] + 0.0)});
  return share;
}

/// One side of MPI_Dims_create's grid. The same grid is asked for again for each rank.
double side_of_grid(double points, double axes, double axis) {
  if (points != std::floor(points) || points < 1 || points > limits::ranks || !(axes <= limits::axes) || axis < 0 ||
      !(std::floor(axis) < std::floor(axes)))
    refuse("dims() takes a whole number of ranks, a count of axes, and one of those axes from 0");
  static std::map<std::pair<int, int>, Shape> grids;
  const auto [grid, is_new] = grids.try_emplace({static_cast<int>(points), static_cast<int>(axes)});
  if (is_new) grid->second = nearest_cube(grid->first.first, grid->first.second);
  return grid->second[static_cast<int>(axis)];
}

}  // namespace

struct Scope::State {
  struct Variable {
    Amount amount;
    double live = 0;  ///< What the parser reads.
    std::function<Amount()> find;
    bool is_being_found = false;
  };

  mu::Parser parser;
  std::map<std::string, Variable> variables;
  std::map<std::string, std::string> formulas;
  std::vector<Variable*> with_units;  ///< Of the expression that the parser holds.
  int depth = 0;

  Variable& variable(const std::string& name) {
    const auto [entry, is_new] = variables.try_emplace(name);
    if (is_new) parser.DefineVar(name, &entry->second.live);
    return entry->second;
  }

  Variable& resolve(const std::string& name) {
    const auto entry = variables.find(name);
    if (entry == variables.end() && name == "rank") {
      refuse(R"(this is the same on all ranks, so it cannot use "rank": a task's numbers and its "only" can)");
    }
    if (entry == variables.end()) {
      std::vector<std::string> known;
      for (const auto& other : variables) {
        if (!other.first.starts_with('_')) known.push_back(other.first);
      }
      refuse(R"(unknown name "{}". {})", printable(name), suggestion(name, known));
    }
    Variable& found = entry->second;
    if (!found.find) return found;
    if (std::exchange(found.is_being_found, true)) refuse(R"("{}" is defined by way of itself: give it a value)", name);
    if (++depth > limits::nesting) refuse("names defined by names are past the limit of {} levels", limits::nesting);
    found.amount = found.find();
    --depth;
    found.live = found.amount.value;
    found.find = nullptr;
    return found;
  }

  /// A number and the unit after it become a product with a variable that stands for the base unit.
  std::string take_number(std::string_view& text, std::vector<Variable*>& used) {
    double number = 0;
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (fault != std::errc()) refuse("a number is mistyped, or past the limit");
    text = trimmed(text.substr(end - text.data()));
    if (text.empty() || !is_letter(text.front())) return fmt::format("{} ", number);
    std::string unit(take_word(text));
    if (std::string_view rest = text.substr(text.starts_with('/') ? 1 : 0); rest.size() < text.size()) {
      const std::string below = lower_case(take_word(rest));
      if (below == "s" || below == "sec") {
        unit += "/s";
        text = rest;
      }
    }
    const Dimension dimension = dimension_of(unit);
    const std::string name = fmt::format("_unit{}", static_cast<int>(dimension));
    Variable& base = variable(name) = {{1, powers_of(dimension)}, 1};
    used.push_back(&base);
    return fmt::format("({}*{})", number * parse_quantity("1 " + unit, dimension), name);
  }

  /// As the parser takes it, with formulas written out.
  std::string plain_text(std::string_view text, std::vector<Variable*>& used) {
    if (text.size() > longest_expression)
      refuse("the expression is past the limit of {} characters", longest_expression);
    check_no_chained_comparison(text);
    std::string plain;
    while (!text.empty()) {
      if (is_digit(text.front()) || text.front() == '.') {
        plain += take_number(text, used);
      } else if (is_letter(text.front())) {
        const std::string name = lower_case(take_word(text));
        const bool is_function = trimmed(text).starts_with('(');
        if (!is_function && formulas.contains(name)) {
          plain += written_out(name, used);
          if (plain.size() > longest_written_out)
            refuse("with its parameters written out, it is past the limit of {} characters", longest_written_out);
          continue;
        }
        if (!is_function) used.push_back(&resolve(name));
        plain += name;
      } else {
        plain += text.front();
        text.remove_prefix(1);
      }
    }
    return plain;
  }

  std::string written_out(const std::string& formula, std::vector<Variable*>& used) {
    if (std::exchange(variables.at(formula).is_being_found, true))
      refuse(R"("{}" is defined by way of itself: give it a value)", formula);
    if (++depth > limits::nesting) refuse("names defined by names are past the limit of {} levels", limits::nesting);
    const std::string plain = plain_text(formulas.at(formula), used);
    --depth;
    variables.at(formula).is_being_found = false;
    return "(" + plain + ")";
  }

  void load(std::string_view text) {
    std::vector<Variable*> used;
    const std::string plain = plain_text(text, used);
    std::erase_if(used, [](const Variable* entry) { return entry->amount.powers == Powers{}; });
    with_units = std::move(used);
    parser.SetExpr(plain);
  }

  double power_of(std::size_t base, double value) {
    for (Variable* entry : with_units)
      entry->live = entry->amount.value * std::exp2(probe_bits * entry->amount.powers.at(base));
    const double power = std::log2(parser.Eval() / value) / probe_bits;
    for (Variable* entry : with_units) entry->live = entry->amount.value;
    const double twelfths = std::round(power * 12);
    if (!(std::abs(power - twelfths / 12) < 1e-11)) refuse("it adds, compares or rounds things whose units differ");
    return twelfths / 12;
  }

  Amount evaluate(std::string_view text, const Value& place) {
    try {
      load(text);
      Amount result{parser.Eval()};
      if (parser.GetNumResults() != 1) refuse("it has a comma: use a decimal point, and no thousands separator");
      if (!std::isfinite(result.value)) refuse("it has no finite value");
      for (std::size_t base = 0; base < result.powers.size() && !with_units.empty(); ++base) {
        // Zero is zero in any unit, so it takes that of the first quantity in it.
        result.powers.at(base) =
            result.value == 0 ? with_units.front()->amount.powers.at(base) : power_of(base, result.value);
      }
      return result;
    } catch (const mu::ParserError& error) {
      place.fail(R"(in "{}": {})", printable(text), printable(error.GetMsg()));
    } catch (const InputError& error) {
      place.fail(R"(in "{}": {})", printable(text), error.what());
    }
  }
};

Scope::Scope() : state_(std::make_unique<State>()) {
  mu::Parser& parser = state_->parser;
  parser.DefineFun(
      "ceil", +[](double number) { return std::ceil(number - 1e-12 * std::abs(number)); });
  parser.DefineFun(
      "floor", +[](double number) { return std::floor(number + 1e-12 * std::abs(number)); });
  parser.DefineFun(
      "round", +[](double number) { return std::round(number); });
  parser.DefineFun(
      "cbrt", +[](double number) { return std::cbrt(number); });
  parser.DefineFun(
      "mod", +[](double number, double period) { return number - period * std::floor(number / period); });
  parser.DefineFun("random", random_share);
  parser.DefineFun("dims", side_of_grid);
}

Scope::~Scope() = default;

double& Scope::set(const std::string& name, double value) { return (state_->variable(name) = {{value}, value}).live; }

void Scope::define(const std::string& name, std::function<Amount()> find) {
  const bool is_name = !name.empty() && name.front() >= 'a' && name.front() <= 'z' && name.size() < 64 &&
                       name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == name.npos;
  // A call is told from a name by its bracket. Scenarios of format 1 were free to use these two as names.
  const bool is_free = name == "random" || name == "dims" || !state_->parser.GetFunDef().contains(name);
  if (!is_name || !is_free) {
    refuse(R"("{}" cannot be a name: use letters, digits and underscores, and no function's name)", printable(name));
  }
  state_->variable(name) = {.find = std::move(find)};
}

void Scope::define_formula(const std::string& name, const std::string& text) {
  define(name, nullptr);
  state_->formulas[name] = text;
}

void Scope::forget(const std::string& name) {
  state_->parser.RemoveVar(name);
  state_->variables.erase(name);
}

bool Scope::has(const std::string& name) const { return state_->variables.contains(name); }

Amount Scope::amount(const Value& value) {
  if (value.is_flag()) return {value.flag() ? 1.0 : 0.0};
  return value.is_text() ? state_->evaluate(value.text(), value) : Amount{value.number(-1e300, 1e300)};
}

double Scope::quantity(const Value& value, Dimension dimension) {
  const std::string text = value.is_text() ? value.text() : "";
  const bool is_literal = text.empty() || (is_digit(text.front()) && text.find_first_of("*/+^(-<>=?") == text.npos);
  if (is_literal) return value.quantity(dimension);
  const Amount result = amount(value);
  if (result.powers != powers_of(dimension) && (result.value != 0 || result.powers == Powers{})) {
    value.fail(R"("{}" has {}, but a {} is needed, as in "{}")", printable(text), unit_text(result.powers),
               dimension_name(dimension), example_quantity(dimension));
  }
  if (result.value < 0) value.fail(R"("{}" is negative: it must be 0 or more)", printable(text));
  if (result.value > limits::largest_quantity)
    value.fail(R"("{}" is past the limit of {:g})", printable(text), limits::largest_quantity);
  return result.value < limits::smallest_quantity ? 0 : result.value;
}

double Scope::number(const Value& value, double least, double most) {
  if (!value.is_text() || value.text().ends_with('%')) return value.number(least, most);
  const Amount result = amount(value);
  if (result.powers != Powers{})
    value.fail(R"("{}" has {}, but a plain number is needed)", printable(value.text()), unit_text(result.powers));
  if (result.value < least || result.value > most) {
    value.fail(R"("{}" is {:.10g}, past the limits of {:.10g} and {:.10g})", printable(value.text()), result.value,
               least, most);
  }
  return result.value;
}

int Scope::count(const Value& value, int least, int most) {
  if (!value.is_text()) return value.count(least, most);
  const double result = number(value, least - 1e-6, most + 1e-6);
  if (std::abs(result - std::round(result)) > 1e-6) {
    value.fail(R"("{}" is {:.10g}, but a whole number is needed: use ceil() or floor())", printable(value.text()),
               result);
  }
  return static_cast<int>(std::lround(result));
}

int Scope::whole_number(const std::string& text, const Value& place) {
  const Amount result = state_->evaluate(text, place);
  if (result.powers != Powers{} || result.value != std::round(result.value) || std::abs(result.value) > 1e9) {
    place.fail(R"("{}" is not a whole number)", printable(text));
  }
  return static_cast<int>(result.value);
}

std::function<double()> Scope::compile(const Value& value) {
  state_->evaluate(value.text(), value);
  return [this] { return state_->parser.Eval(); };
}

}  // namespace overlapsim
