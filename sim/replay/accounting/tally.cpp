#include "replay/accounting/tally.hpp"

#include <algorithm>

namespace overlapsim {

void Tally::add(const Tally& other, double times) {
  for (const auto part : {&TimeParts::compute, &TimeParts::exposed, &TimeParts::communication_thread, &TimeParts::idle,
                          &TimeParts::hidden, &TimeParts::stalled, &TimeParts::in_mpi, &TimeParts::writing}) {
    parts.*part += times * other.parts.*part;
  }
  for (const auto total : {&Tally::messages, &Tally::bytes, &Tally::crossings}) this->*total += times * other.*total;
  for (const auto list : {&Tally::stage_time, &Tally::carried}) {
    std::vector<double>& sums = this->*list;
    const std::vector<double>& terms = other.*list;
    sums.resize(std::max(sums.size(), terms.size()));
    for (std::size_t index = 0; index < terms.size(); ++index) sums[index] += times * terms[index];
  }
}

}  // namespace overlapsim
