// The strong components of a graph, for rules that ask which nodes reach each other.
#pragma once

#include "engine/base/host_table.hpp"

namespace xlog::host {

// (node, the least node of its component), for each node that reaches itself.
HostTable nodes_on_cycles(const HostTable& edges);

}  // namespace xlog::host
