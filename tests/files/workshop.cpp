#include "tests/files/workshop.hpp"

#include <algorithm>

#include "engine/io/gzip.hpp"
#include "engine/io/staged_file.hpp"
#include "engine/job/runner.hpp"
#include "tests/support/environment.hpp"

namespace xlog::test {

Workshop::Workshop() {
  request.program = path("program.dl");
  request.facts = {folder_.path()};
  request.output = path("out");
  request.evaluation.backend = backend();
}

void Workshop::put(const std::string& name, const std::string& content) const { write_file(path(name), content); }

std::string Workshop::get(const std::string& name) const {
  return Descriptor::open_for_reading(path(name), [] {}).read_to_end();
}

std::vector<std::string> Workshop::list(const std::string& name) const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path(name)))
    names.push_back(entry.path().filename().string());
  std::ranges::sort(names);
  return names;
}

Ending Workshop::run(const std::string& program) const {
  put("program.dl", program);
  Ending ending;
  Request connected = request;
  connected.print = [&](std::string_view text) { ending.printed += text; };
  connected.evaluation.warn = [&](const std::string& note) { ending.notes += note + '\n'; };
  connected.fail = [&](const std::string& error) { ending.errors += error + '\n'; };
  ending.status = Runner(connected, accelerator()).run();
  if (std::filesystem::is_regular_file(path("out/copy.csv"))) ending.rows = get("out/copy.csv");
  return ending;
}

Ending Workshop::copy(const std::string& columns, const std::string& parameters, const std::string& types) const {
  return run(types + "\n.decl r(" + columns + ")\n.input r(" + parameters + ")\n.output r(filename=\"copy.csv\")\n");
}

Ending read_facts(const std::string& columns, const std::string& content, const std::string& parameters) {
  const Workshop shop;
  shop.put("r.facts", content);
  return shop.copy(columns, parameters);
}

std::string gzipped(const std::string& text) {
  const Workshop shop;
  StagedFiles staged;
  staged.add(shop.path("packed"), [&](const Descriptor& file) {
    GzipWriter gzip(file);
    TextBuffer block;
    append(block, text);
    gzip.write(std::move(block));
    gzip.finish();
  });
  staged.commit();
  return shop.get("packed");
}

}  // namespace xlog::test
