#include "engine/job/executable.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/io/gzip.hpp"
#include "engine/io/staged_file.hpp"

namespace xlog {

namespace {

constexpr int executable_format = 1;

// The shell reads no further than `exec`. No path holds a zero byte, so the first one ends the script.
std::string launcher_script() {
  std::string quoted;
  for (const char c : std::filesystem::read_symlink("/proc/self/exe").string())
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return fmt::format(
      "#!/bin/sh\n"
      "# Written by xlog -o. The rest of this file is the Datalog program.\n"
      "xlog='{}'\n"
      "[ -x \"$xlog\" ] || xlog=xlog\n"
      "exec \"$xlog\" {} \"$0\" \"$@\"\n{}",
      quoted, executable_flag, '\0');
}

nlohmann::json encode_executable(const Executable& executable) {
  nlohmann::json saved{{"format", executable_format}, {"flags", executable.flags}};
  for (const std::filesystem::path& folder : executable.library_folders) saved["libraries"].push_back(folder.string());
  const Sources& sources = executable.program.sources;
  for (std::uint32_t file = 0; file < sources.size(); ++file)
    saved["files"].push_back({{"name", sources.name(file)}, {"text", sources.text(file)}});
  for (const auto& [file, preprocessed] : executable.program.readings) {
    nlohmann::json& reading = saved["readings"].emplace_back(nlohmann::json{{"file", file}});
    if (!preprocessed) continue;
    reading["text"] = preprocessed->text;
    for (const Location& origin : preprocessed->origins) reading["origins"].push_back({origin.file, origin.line});
  }
  return saved;
}

Executable decode_executable(const nlohmann::json& saved) {
  Executable executable{saved.at("flags")};
  for (const nlohmann::json& folder : saved.value("libraries", nlohmann::json::array()))
    executable.library_folders.emplace_back(folder.get<std::string>());
  for (const nlohmann::json& file : saved.at("files")) executable.program.sources.add(file.at("name"), file.at("text"));
  for (const nlohmann::json& reading : saved.at("readings")) {
    Snapshot::Reading& next = executable.program.readings.emplace_back(Snapshot::Reading{reading.at("file")});
    if (!reading.contains("text")) continue;
    Preprocessed& preprocessed = next.preprocessed.emplace(Preprocessed{reading.at("text")});
    for (const nlohmann::json& origin : reading.at("origins"))
      preprocessed.origins.push_back({origin.at(0), origin.at(1), 1});
  }
  return executable;
}

}  // namespace

void write_executable(const std::filesystem::path& path, const Executable& executable) {
  TextBuffer bytes;
  bytes.append(nlohmann::json::to_cbor(encode_executable(executable)));
  StagedFiles staged;
  staged.add(path, [&](const Descriptor& file) {
    file.write(launcher_script());
    GzipWriter gzip(file);
    gzip.write(std::move(bytes));
    gzip.finish();
    file.make_executable();
  });
  staged.commit();
}

Executable read_executable(const std::filesystem::path& path) {
  const std::string bytes = Descriptor::open_for_reading(path, [] {}).read_to_end();
  const std::string_view packed = std::string_view(bytes).substr(bytes.find('\0') + 1);
  const auto refusal = [&](std::string_view why) {
    return ProgramError(fmt::format("{}: error: {}; write it again with xlog -o", path.string(), why));
  };
  if (!is_gzip(packed)) throw refusal("this executable holds no program");
  const nlohmann::json saved = nlohmann::json::from_cbor(gunzip(packed, path.string(), [] {}));
  if (saved.at("format") != executable_format) throw refusal("a newer xlog wrote this executable");
  return decode_executable(saved);
}

}  // namespace xlog
