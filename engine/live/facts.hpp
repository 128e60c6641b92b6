// Rows for the inputs of a live database, to load, to insert or to delete.
#pragma once

#include "engine/io/fact_files.hpp"
#include "engine/job/job.hpp"

namespace xlog {

// It only lists where the rows are. They are read, and their errors are found, by the call that takes it. Rows may come
// in any order, with repeats, and in several parts for one relation.
class Facts {
 public:
  struct Text {
    std::string content;
  };
  struct File {
    std::filesystem::path path;
  };
  struct Folder {
    std::filesystem::path path;
    Need need = Need::Required;
  };
  struct Clauses {
    std::string text;
  };
  struct Part {
    std::string relation;
    std::variant<InputTable, Text, File, Folder, Clauses> rows;
  };

  // These four are as those of a Job.
  Facts& add(std::string relation, std::vector<AnyColumn> columns);
  Facts& add_table(std::string relation, InputTable table) { return with({std::move(relation), std::move(table)}); }
  Facts& add_text(std::string relation, std::string text) { return with({std::move(relation), Text{std::move(text)}}); }
  Facts& add_file(std::string relation, std::filesystem::path path) {
    return with({std::move(relation), File{std::move(path)}});
  }
  // The file of every `.input`, as a run reads them. A missing one that is optional gets only a warning.
  Facts& add_folder(std::filesystem::path path, Need need = Need::Required) {
    return with({"", Folder{std::move(path), need}});
  }
  // Only for an update: facts in the program's syntax, or rules whose bodies read the database as it is before it.
  Facts& add_clauses(std::string text) { return with({"", Clauses{std::move(text)}}); }

  const std::vector<Part>& parts() const { return parts_; }

 private:
  Facts& with(Part part) {
    parts_.push_back(std::move(part));
    return *this;
  }

  std::vector<Part> parts_;
};

}  // namespace xlog
