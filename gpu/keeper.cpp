#include "gpu/keeper.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

namespace xlog::gpu {
namespace {

struct Keeper {
  pollfd owner{};
  std::vector<int> unwanted;
  alignas(16) char stack[1 << 16];
};

// It shares the owner's memory without being one of its threads, so it may make nothing but system calls.
int keep(void* argument) {
  auto& keeper = *static_cast<Keeper*>(argument);
  for (const int descriptor : keeper.unwanted) syscall(SYS_close, descriptor);
  syscall(SYS_ppoll, &keeper.owner, 1, nullptr, nullptr, 0);
  // Once nobody has the GPU open, the driver shuts it down. A script's next run would wait for that and a cold start.
  const timespec linger{0, 40'000'000};
  syscall(SYS_nanosleep, &linger, nullptr);
  return 0;
}

}  // namespace

void start_keeper() {
  // The keeper needs it for as long as there is any memory.
  auto* keeper = new Keeper;
  bool has_device = false;
  std::error_code error;
  // Someone may be waiting for a pipe to close, or for a lock.
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code closed;
    const bool is_device = std::filesystem::read_symlink(entry->path(), closed).string().starts_with("/dev/nvidia");
    if (!is_device) keeper->unwanted.push_back(std::stoi(entry->path().filename()));
    has_device = has_device || is_device;
  }
  keeper->owner = {static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)), POLLIN};
  std::erase(keeper->unwanted, keeper->owner.fd);
  const bool possible = has_device && !error && keeper->owner.fd >= 0;
  if (!possible || clone(keep, std::end(keeper->stack), CLONE_VM | SIGCHLD, keeper) < 0) delete keeper;
}

}  // namespace xlog::gpu
