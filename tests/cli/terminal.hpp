// Runs shell commands in a scratch folder, as a user would.
#pragma once

#include <sys/wait.h>

#include <string>

#include "engine/io/scratch_folder.hpp"
#include "engine/io/staged_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/environment.hpp"

namespace xlog::test {

struct Reply {
  int status = 0;
  std::string out;
  std::string err;
};

class Terminal {
 public:
  void put(const std::string& name, const std::string& content) const { write_file(folder_.path() / name, content); }
  std::string get(const std::string& name) const {
    return Descriptor::open_for_reading(folder_.path() / name, [] {}).read_to_end();
  }
  bool has(const std::string& name) const { return std::filesystem::exists(folder_.path() / name); }

  // `xlog` is on the PATH, and $B is the flag for the backend under test.
  Reply run(const std::string& script) const {
    put(".script", script);
    const std::string command = "cd '" + folder_.path().string() + "' && PATH='" + beside_executable("").string() +
                                "':$PATH B=--backend=" + backend_name() + " bash .script </dev/null >.out 2>.err";
    // NOLINTNEXTLINE(bugprone-command-processor): these tests are shell scripts.
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), get(".out"), get(".err")};
  }

 private:
  ScratchFolder folder_;
};

inline constexpr const char* reach_program = R"(.decl edge, path(x: number, y: number)
.input edge
.output path
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).
)";

// Has reach.dl and facts/edge.facts.
struct ReachTerminal : Terminal {
  ReachTerminal() {
    put("reach.dl", reach_program);
    put("facts/edge.facts", "2\t3\n1\t2\n");
  }

  static constexpr const char* paths = "1\t2\n1\t3\n2\t3\n";
};

}  // namespace xlog::test
