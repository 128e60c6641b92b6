// Turns Ctrl-C, a request to terminate and the time limit into a cancelled run. Signals belong to the process, so this
// is the one place with global state.
#pragma once

#include <atomic>

namespace xlog {

// Sets `cancel`, which must last as long as the process. A run that has not ended a few seconds later, or at a second
// Ctrl-C, is ended on the spot. A closed pipe and a file size limit become failed writes.
void watch_signals(std::atomic<bool>& cancel, double timeout_seconds);

// From now on Ctrl-C only sets the flag, which the caller may clear again.
void let_interrupts_only_cancel();

bool timed_out();
// By a signal or the time limit.
bool was_told_to_end();

// Ends the process without running destructors. A run that a signal stopped dies of that signal, as shells expect.
[[noreturn]] void end_process(int status);

}  // namespace xlog
