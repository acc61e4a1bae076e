#include "replay/accounting/tally.hpp"

#include <algorithm>

namespace overlapsim {

void Tally::add(const Tally& other, double times) {
  for (const auto part : {&TimeParts::compute, &TimeParts::exposed, &TimeParts::communication_thread, &TimeParts::idle,
                          &TimeParts::hidden, &TimeParts::stalled, &TimeParts::in_mpi, &TimeParts::writing,
                          &TimeParts::in_kernels, &TimeParts::crowded}) {
    parts.*part += times * other.parts.*part;
  }
  for (const auto total : {&Tally::messages, &Tally::bytes, &Tally::crossings}) this->*total += times * other.*total;
  stage_time.resize(std::max(stage_time.size(), other.stage_time.size()));
  for (std::size_t index = 0; index < other.stage_time.size(); ++index)
    stage_time[index] += times * other.stage_time[index];
  carried.resize(std::max(carried.size(), other.carried.size()));
  for (std::size_t index = 0; index < other.carried.size(); ++index) {
    carried[index].bytes += times * other.carried[index].bytes;
    carried[index].load += times * other.carried[index].load;
  }
}

}  // namespace overlapsim
