// The driver takes longer to undo a context than most runs take to evaluate, and does so when the last process that
// shares it ends. A keeper is a process that does nothing but outlive this one, so that nobody waits for that.
#pragma once

namespace xlog::gpu {

// For a process that is about to end. Where the system refuses, it merely ends slowly.
void start_keeper();

}  // namespace xlog::gpu
