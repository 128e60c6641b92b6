#include "apps/signals.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <string_view>

namespace xlog {

namespace {

constexpr unsigned grace_seconds = 3;
constexpr int limit_status = 3;

std::atomic<bool>* cancel_flag = nullptr;
std::atomic<int> first_signal = 0;

[[noreturn]] void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  _exit(128 + signal);
}

void on_signal(int signal) {
  int earlier = 0;
  if (first_signal.compare_exchange_strong(earlier, signal)) {
    cancel_flag->store(true);
    alarm(grace_seconds);
    return;
  }
  // A supervisor may send its signal to both the process and its group.
  if (signal != SIGALRM && signal != SIGINT) return;
  if (earlier != SIGALRM) die_of(earlier);
  constexpr std::string_view message = "error: out of time: the run passed its --timeout\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(limit_status);
}

// Without SA_RESTART, so that a wait for a pipe or a terminal ends.
void handle(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  // As under nohup.
  if (action.sa_handler == SIG_IGN && signal != SIGALRM) return;
  action = {};
  action.sa_handler = on_signal;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void watch_signals(std::atomic<bool>& cancel, double timeout_seconds) {
  cancel_flag = &cancel;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGALRM}) handle(signal);
  if (timeout_seconds <= 0) return;
  const auto microseconds = static_cast<time_t>(std::max(1.0, timeout_seconds * 1e6));
  const itimerval timer{{0, 0}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void let_interrupts_only_cancel() {
  struct sigaction action {};
  action.sa_handler = [](int) { cancel_flag->store(true); };
  sigaction(SIGINT, &action, nullptr);
}

bool was_told_to_end() { return first_signal != 0; }

bool timed_out() { return first_signal == SIGALRM; }

void end_process(int status) {
  // A user's functor may have printed.
  std::fflush(nullptr);
  if (status != 0 && first_signal != 0 && !timed_out()) die_of(first_signal);
  _exit(status);
}

}  // namespace xlog
