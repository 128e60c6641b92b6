// From the words of the command line to a request.
#pragma once

#include <span>
#include <string>

#include "apps/warning_flags.hpp"
#include "engine/job/example_suite.hpp"

namespace xlog {

struct CommandLine {
  Request request;
  std::optional<Suite> suite;  // For `xlog test`, which takes only its flags from the request.
  bool shell = false;
  double timeout = 0;  // Seconds. Zero means none.
  bool no_mpi = false;
  bool compile_and_run = false;  // Soufflé's -c, which matters only beside -o.
  bool quiet = false;
  WarningFlags warnings;
  bool verbose = false;
  // Each of these stands in place of the request.
  std::string help;
  bool version = false;
  bool functor_headers = false;
};

// `words` leaves out the program's own name. Throws UsageError.
CommandLine parse_command_line(std::span<char* const> words);

}  // namespace xlog
