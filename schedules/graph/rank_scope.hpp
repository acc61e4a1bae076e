#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/grid.hpp"
#include "input/expression.hpp"

namespace overlapsim {

/// In rising order.
using RankSet = std::vector<int>;

/// The parameters that have no one value, since they name a loop's index or a rank, by themselves or through others.
struct Formulas {
  Formulas() = default;
  Formulas(const Value& parameters, const Value& tasks);

  std::map<std::string, std::string> texts;
  std::vector<std::string> by_rank;  ///< Those that name a rank, its coordinates or its peer.
};

/// Works out expressions for every rank. Each is worked out once, however many turns of a loop use it.
class RankScope {
 public:
  using Column = std::shared_ptr<const std::vector<double>>;  ///< A value for each rank.

  /// While it lives, expressions know `rank` and the coordinates, and perhaps `peer`.
  class Visit {
   public:
    Visit(RankScope& owner, int rank, bool has_peer = false);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    void go_to(int rank);
    void set_peer(int peer) { *peer_ = peer; }

   private:
    double* lend(const std::string& name);

    RankScope& owner_;
    std::vector<std::string> lent_;
    double unused_ = 0;
    double* rank_;
    double* peer_;
    std::vector<double*> coordinates_;
  };

  RankScope(Scope& scope, const Grid& grid, Formulas formulas)
      : scope_(scope), grid_(grid), formulas_(std::move(formulas)) {}

  Scope& scope() { return scope_; }
  /// The indexes of the loops around the task at hand, and their values.
  std::vector<std::pair<std::string, int>>& indexes() { return indexes_; }
  const std::vector<std::pair<std::string, int>>& indexes() const { return indexes_; }

  /// Whether it is an expression that can differ from rank to rank.
  bool varies(const Value& value) const;
  /// Equal for values that are sure to give the same.
  std::string key_of(const Value& value) const;
  /// Refuses an expression in which a parameter or an index hides the name of a rank or a coordinate.
  void check_names(const Value& value) const;

  /// Its units are checked on `example`. Ranks that do not run the task may get any value.
  Column column_of(const Value& expression, int example);
  std::vector<double> values_of(const Value& expression, int example);
  /// Counts a table of all ranks against the limit.
  void count_table(const Value& place);

  /// Equal sets are one and the same. They live as long as this object.
  const RankSet* keep(RankSet ranks) { return &*sets_.insert(std::move(ranks)).first; }
  const RankSet* all();
  const RankSet* ranks_of(const Value& only);

 private:
  std::vector<std::string> rank_names() const;
  RankSet select(const Value& only);

  Scope& scope_;
  const Grid& grid_;
  Formulas formulas_;
  std::vector<std::pair<std::string, int>> indexes_;
  std::set<RankSet> sets_;
  const RankSet* all_ = nullptr;
  std::map<std::string, const RankSet*> set_by_key_;
  std::map<std::string, Column> column_by_key_;
  double evaluations_ = 0;
  double tabled_ = 0;
};

}  // namespace overlapsim
