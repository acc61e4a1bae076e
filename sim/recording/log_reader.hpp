#pragma once

#include "recording/builder.hpp"

namespace overlapsim::recorded {

struct LogSurvey {
  int ranks = 0;
  std::map<std::string, double> left_out;
};

/// Refuses a folder in which a rank's log is missing or cut off, and names the rank. It holds one line at a time.
LogSurvey survey_logs(const std::filesystem::path& folder);

/// Reads the logs that the recorder has written.
void read_logs(const std::filesystem::path& folder, TraceBuilder& builder);

}  // namespace overlapsim::recorded
