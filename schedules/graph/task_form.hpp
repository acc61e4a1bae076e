#pragma once

#include <map>
#include <optional>

#include "graph/task.hpp"
#include "input/expression.hpp"
#include "input/form.hpp"

namespace overlapsim {

/// Reads the tasks of a user's graph, all but the keys that name other tasks or ranks.
class TaskForm {
 public:
  TaskForm(Scope& scope, const Grid& ranks);

  Task read(const Value& object);
  std::vector<FieldHelp> help() const;

 private:
  void declare(Form& form, Op op);
  void declare_compute(Form& form);
  void declare_operation(Form& form, Op op);
  Field& count(Form& form, const char* key, int& target, int least, int most, const char* help);
  Field& quantity(Form& form, const char* key, double& target, Dimension dimension, const char* help);
  int read_axis(const Value& value);

  Scope& scope_;
  const Grid& ranks_;
  Task task_;
  std::map<Op, Form> forms_;
};

}  // namespace overlapsim
