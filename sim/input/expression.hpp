#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "input/value.hpp"

namespace overlapsim {

/// A number with its powers of the second, the byte and the flop.
struct Amount {
  double value = 0;
  std::array<double, 3> powers{};
};

/// Named amounts, and expressions over them such as "16 B * n^3 / ranks". Names are of any letter case.
class Scope {
 public:
  Scope();
  ~Scope();

  /// Sets a plain number, and returns where it is kept.
  double& set(const std::string& name, double value);
  /// `find` runs when the name is first used, so definitions can come in any order.
  void define(const std::string& name, std::function<Amount()> find);
  /// The name stands for `text`, which is worked out anew wherever it is used.
  void define_formula(const std::string& name, const std::string& text);
  void forget(const std::string& name);
  bool has(const std::string& name) const;

  /// Each takes a literal too, and refuses with the value's path.
  Amount amount(const Value& value);
  double quantity(const Value& value, Dimension dimension);
  double number(const Value& value, double least, double most);
  int count(const Value& value, int least, int most);
  /// For an expression that is a part of the text at `place`.
  int whole_number(const std::string& text, const Value& place);

  /// For many evaluations while plain numbers change. It holds until the next call on this scope.
  std::function<double()> compile(const Value& value);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace overlapsim
