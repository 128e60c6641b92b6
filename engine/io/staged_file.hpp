// Files that take their names together, and only when all are whole and on the disk.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "engine/io/descriptor.hpp"
#include "engine/io/drafts.hpp"

namespace xlog {

// Each is drafted beside its target. A symbolic link is followed, and the target keeps its permissions. A device or a
// pipe has no earlier content to keep, and is written directly. Every method throws ProgramError.
class StagedFiles {
 public:
  explicit StagedFiles(Checkpoint checkpoint = [] {}) : checkpoint_(std::move(checkpoint)) {}

  // Creates the folders above the target. Several threads may add files at once.
  void add(const std::filesystem::path& target, const std::function<void(const Descriptor&)>& fill);
  // Renames the drafts, and then calls `last_step`. If any of that fails, the earlier files come back.
  void commit(const std::function<void()>& last_step = [] {});

 private:
  struct Staged {
    std::filesystem::path target;
    std::filesystem::path draft;
    std::filesystem::path earlier;  // Where the target's earlier file now is. Empty if there was none.
  };

  void sync_unsynced();
  void replace(Staged& file);

  Checkpoint checkpoint_;
  std::mutex mutex_;
  std::map<std::filesystem::path, DraftFolder> folders_;
  std::vector<Staged> files_;
  std::vector<Descriptor> unsynced_;
};

// Stages, writes and commits.
void write_file(const std::filesystem::path& target, std::string_view content);

// Whether the path names one of the process's own streams, as /dev/stdout does.
bool is_own_stream(const std::filesystem::path& path);
// That, a device or a pipe.
bool is_written_directly(const std::filesystem::path& path);

// Where a write to the path would go. A link need not lead to a file that exists.
std::filesystem::path follow_links(std::filesystem::path path);

// With those above it. Throws ProgramError.
void create_folder(const std::filesystem::path& folder);

// Creates the folders above `target`, and throws ProgramError where it plainly cannot be written.
void prepare_folder_of(const std::filesystem::path& target);
// Likewise, where it must also be replaced by a rename.
void prepare_target(const std::filesystem::path& target);

}  // namespace xlog
