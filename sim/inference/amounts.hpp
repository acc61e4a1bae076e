#pragma once

#include <string>
#include <vector>

#include "inference/laws.hpp"
#include "inference/roles.hpp"

namespace overlapsim::recorded {

/// The parameter that all recorded compute is written in.
inline constexpr const char* work_unit = "cpu_ms";

/// How well the laws give back what was recorded.
struct Account {
  /// Sums over all ranks and steps.
  struct Totals {
    double calls = 0;  ///< Sends and collectives.
    double bytes = 0;
    double work = 0;
  };
  struct Row {
    std::string stage;
    bool is_work = false;
    std::string law;
    double error = 0;
    double total = 0;  ///< In the largest trace.
  };

  std::vector<Totals> recorded;  ///< By trace.
  std::vector<Totals> modelled;
  std::vector<Row> rows;
  int random_tasks = 0;  ///< Whose imbalance follows no law.
};

/// Writes the bytes and the work of items: as laws for several traces, and as they were for one.
class Amounts {
 public:
  struct Work {
    bool follows_call = false;  ///< Only the ranks that make the item's call have it.
    std::string mean;           ///< As an expression.
    std::string even;           ///< The same for the usual rank.
    std::vector<std::string> by_rank{};
  };

  Amounts(const Outline& outline, const Population& population);

  /// One value, or one for each part.
  std::vector<std::string> bytes_of(const Item& item, const Role& role, const std::string& stage);
  Work work_of(const Item& item, bool has_conditions, const std::string& stage);

  /// Of one run of the item, by trace.
  std::vector<Account::Totals> traffic_of(const Item& item) const;
  const Account& account() const { return account_; }

 private:
  std::string fit_work(const Item& item, const std::vector<double>& work, const std::vector<int>& members,
                       const std::string& stage, bool shrinks);
  /// The busiest member's excess over the mean, as a share of that: in the trace where it is least, and in the largest.
  std::pair<double, double> imbalance_of(const Item& item, const std::vector<int>& members) const;
  /// 1 if that member of each trace has far more work than the others, -1 if far less, and else 0.
  int stands_out(const Item& item, const std::vector<int>& chosen) const;
  std::string scaled_work(const Item& item, std::vector<int> members, const std::string& stage, std::string& even);

  const Population& population_;
  bool shrinks_ = false;
  Account account_;
};

}  // namespace overlapsim::recorded
