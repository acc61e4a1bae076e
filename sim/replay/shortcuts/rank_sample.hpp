#pragma once

#include <vector>

#include "replay/setup.hpp"

namespace overlapsim {

/// Whether noise can be repeated from one part of the job to the next with little effect. Jitter and a spread of node
/// speeds have a greatest size, which a few thousand ranks come close to. Detours grow rarer in a smaller job.
bool can_sample_ranks(const Noise& noise);

/// How many ranks in a line need their own draws, and how many in all.
///
/// The latest of n ranks with a jitter of j is late by j n / (n + 1) on average. So a shift that leaves n ranks in a
/// line their own draws takes at most j / (n + 1) off a step. With 10% jitter, a ring of 48 can be cut to 12, but not
/// to 8.
double least_noisy_period(const Noise& noise);
double least_noisy_ranks(const Job& job);

/// Shifts under which a noisy job is folded all the same, so that a sample of its ranks stands for all. They are
/// multiples of `symmetries`, which hold without the noise, and leave a sample with about `task_runs` to simulate.
std::vector<Shift> sample_ranks(const Setup& setup, std::vector<Shift> symmetries, double task_runs);

}  // namespace overlapsim
