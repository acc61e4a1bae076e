#pragma once

#include <deque>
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
  /// The form of one `op`. It is bound to `action`, which starts as `blank` for each task.
  struct OpForm {
    Action blank;
    Action action = blank;
    Form form{};
  };

  void declare_task(Form& form);
  Field& declare_bytes(Form& form, double& bytes);
  void declare_blocking(Form& form);
  void declare_peer(Form& form, const char* key, int& peer, Tag& tag);
  void declare(Form& form, Compute& loop);
  void declare(Form& form, Send& send);
  void declare(Form& form, Receive& receive);
  void declare(Form& form, Exchange& exchange);
  static void declare(Form& form, Wait& wait);
  void declare(Form& form, Write& write);
  void declare(Form& form, Collective& collective);
  Field& count(Form& form, const char* key, int& target, int least, int most, const char* help);
  template <class Target>
  Field& quantity(Form& form, const char* key, Target& target, Dimension dimension, const char* help);
  int read_axis(const Value& value);

  Scope& scope_;
  const Grid& ranks_;
  Task task_;
  bool is_blocking_ = true;
  std::vector<std::string> ops_;
  std::deque<OpForm> forms_;  ///< In the order of `ops_`.
};

}  // namespace overlapsim
