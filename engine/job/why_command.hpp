// `xlog why`: from a fact to its derivation.
#pragma once

#include "engine/job/request.hpp"
#include "engine/show/derivation.hpp"

namespace xlog {

// One evaluation, that says why all the facts hold.
using AskWhy = std::function<Derivation(const std::vector<std::string>& facts)>;

// Asks about the fact, and then about the rows that its aggregates range over.
Derivation derive_in_full(const std::string& fact, const AskWhy& ask, const std::function<bool()>& may_ask_again);

// `program` is the request's, compiled as for a run. Reads the fact files, and writes nothing.
Derivation derive_fact(const Request& request, const Program& program, Accelerator* accelerator);

}  // namespace xlog
