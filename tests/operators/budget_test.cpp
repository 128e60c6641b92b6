// The default budget of host memory, on a file tree that stands in for the system's.
#include <fstream>

#include "engine/cpu/memory.hpp"
#include "engine/io/scratch_folder.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {

TEST_CASE("free host memory is the least that the machine and each enclosing control group have left") {
  const ScratchFolder root;
  const auto put = [&](const std::filesystem::path& name, const std::string& text) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
  };
  put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  put("proc/self/cgroup", "0::/jobs/mine\n");
  put("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  CHECK(cpu::free_host_memory(root.path()) == 8'192'000);

  put("sys/fs/cgroup/jobs/memory.max", "5000000\n");
  put("sys/fs/cgroup/jobs/memory.stat", "anon 1000000\nfile 3000000\n");
  CHECK(cpu::free_host_memory(root.path()) == 4'000'000);

  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000000\n");
  put("sys/fs/cgroup/memory/memory.stat", "cache 7\ntotal_rss 500000\n");
  CHECK(cpu::free_host_memory(root.path()) == 2'500'000);
}

}  // namespace xlog::test
