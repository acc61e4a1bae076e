#pragma once

#include <string>
#include <vector>

#include "schedules/generator.hpp"

namespace overlapsim {

struct ScheduleKind {
  std::string name;
  std::string summary;
  std::unique_ptr<Generator> (*make)();
};

const std::vector<ScheduleKind>& schedule_kinds();

/// Reads a scenario's `schedule`, and generates it.
Schedule make_schedule(const Value& object, JobSize job);

/// Reads it without generating it. Absent if it is faulty: later settings may yet mend that.
std::optional<Scaling> scaling_of(const Value& object);

std::vector<FieldHelp> schedule_help(const ScheduleKind& kind, bool is_on_gpus = false);

}  // namespace overlapsim
