// Evaluates a program whose inputs are resident rows, and leaves those as they are.
#pragma once

#include "engine/maintain/resident.hpp"

namespace xlog::live {

enum class Answering {
  ByIndexes,  // For a query. Its joins read the layers and the indexes of the resident rows.
  AsRun,      // For a program with recursions, which the routes of a plain run serve better.
};

// The rows of each relation. `input_rows` gives those of an `.input`.
std::vector<SharedVersion> answer(const Program& program, Answering how,
                                  const std::function<SharedVersion(const Directive&)>& input_rows, Resident& resident,
                                  Dictionary& dictionary);

}  // namespace xlog::live
