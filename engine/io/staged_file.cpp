#include "engine/io/staged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace xlog {

namespace fs = std::filesystem;

namespace {

constexpr int max_links = 40;
// Files that are synced one after the other, once all are written, share one commit of the file system's journal. Each
// holds a descriptor until then.
constexpr std::size_t max_unsynced = 64;

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// These may lead to a plain file that the shell has opened, and that a rename would take from under it.
std::optional<int> own_stream(const fs::path& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return std::nullopt;
  const std::string name = path.filename().string();
  if (name.empty() || name.size() > 6 || name.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  return std::stoi(name);
}

Descriptor open_directly(const fs::path& target, const Checkpoint& checkpoint) {
  const std::optional<int> stream = own_stream(target);
  for (;; checkpoint()) {
    const int number = stream ? fcntl(*stream, F_DUPFD_CLOEXEC, 0) : open(target.c_str(), O_WRONLY | O_CLOEXEC);
    if (number >= 0) return {number, target.string(), checkpoint};
    if (errno != EINTR) throw_file_error("write", target.string(), errno);
  }
}

bool is_mount_point(const fs::path& path) {
  struct statx status {};
  return statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

}  // namespace

bool is_own_stream(const fs::path& path) { return own_stream(path).has_value(); }

bool is_written_directly(const fs::path& path) {
  std::error_code error;
  return is_own_stream(path) || fs::is_other(path, error);
}

fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int links = 0; links < max_links && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw_file_error("create the folder", folder.string(), error.value());
}

void prepare_folder_of(const fs::path& target) {
  const fs::path folder = folder_of(follow_links(target));
  create_folder(folder);
  if (std::error_code error; fs::is_directory(target, error)) throw_file_error("write", target.string(), EISDIR);
  if (access(folder.c_str(), W_OK | X_OK) != 0) throw_file_error("write in the folder", folder.string(), errno);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) throw_file_error("write", target.string(), errno);
}

void prepare_target(const fs::path& target) {
  if (is_written_directly(target)) return;
  prepare_folder_of(target);
  if (!is_mount_point(target)) return;
  throw ProgramError(
      fmt::format("error: cannot write {}: it is a mount point, which no rename can replace; mount its folder instead",
                  target.string()));
}

void StagedFiles::add(const fs::path& target, const std::function<void(const Descriptor&)>& fill) {
  if (is_written_directly(target)) {
    Descriptor file = open_directly(target, checkpoint_);
    fill(file);
    return file.close();
  }
  prepare_target(target);
  const fs::path real = follow_links(target);
  std::unique_lock lock(mutex_);
  const fs::path draft = folders_.try_emplace(folder_of(real), folder_of(real)).first->second.new_name();
  lock.unlock();
  const int number = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (number < 0) throw_file_error("write", target.string(), errno);
  if (struct stat old{}; stat(real.c_str(), &old) == 0) fchmod(number, old.st_mode & 0777);
  Descriptor file(number, target.string(), checkpoint_);
  fill(file);
  file.start_writeback();
  lock.lock();
  unsynced_.push_back(std::move(file));
  files_.push_back({real, draft});
  if (unsynced_.size() == max_unsynced) sync_unsynced();
}

void StagedFiles::sync_unsynced() {
  for (Descriptor& file : std::exchange(unsynced_, {})) {
    checkpoint_();
    file.sync();
    file.close();
  }
}

void StagedFiles::replace(Staged& file) {
  const char* target = file.target.c_str();
  if (std::error_code error; fs::is_directory(file.target, error)) throw_file_error("write", target, EISDIR);
  if (renameat2(AT_FDCWD, file.draft.c_str(), AT_FDCWD, target, RENAME_EXCHANGE) == 0) {
    file.earlier = file.draft;
    return;
  }
  if (errno != ENOENT && errno != EINVAL && errno != ENOSYS) throw_file_error("write", target, errno);
  // There is no earlier file, or the file system cannot exchange names, as NFS cannot. Some cannot link either.
  const fs::path aside = folders_.at(folder_of(file.target)).new_name();
  if (link(target, aside.c_str()) == 0 || rename(target, aside.c_str()) == 0) file.earlier = aside;
  if (file.earlier.empty() && errno != ENOENT) throw_file_error("write", target, errno);
  if (rename(file.draft.c_str(), target) == 0) return;
  const int error = errno;
  if (!file.earlier.empty()) rename(aside.c_str(), target);
  throw_file_error("write", target, error);
}

void StagedFiles::commit(const std::function<void()>& last_step) {
  sync_unsynced();
  checkpoint_();
  std::size_t replaced = 0;
  try {
    for (; replaced < files_.size(); ++replaced) replace(files_[replaced]);
    for (const auto& [path, folder] : folders_) folder.sync();
    last_step();
  } catch (...) {
    while (replaced-- > 0) {
      const Staged& file = files_[replaced];
      file.earlier.empty() ? unlink(file.target.c_str()) : rename(file.earlier.c_str(), file.target.c_str());
    }
    throw;
  }
  files_.clear();
  folders_.clear();
}

void write_file(const fs::path& target, std::string_view content) {
  StagedFiles staged;
  staged.add(target, [&](const Descriptor& file) { file.write(content); });
  staged.commit();
}

}  // namespace xlog
