// Feeds a job from the files that its program names, and writes its results to theirs.
#pragma once

#include <filesystem>
#include <vector>

#include "engine/io/context.hpp"
#include "engine/job/job.hpp"

namespace xlog {

class ResultWriter;

struct Folders {
  std::filesystem::path facts = ".";
  std::filesystem::path output = ".";  // "-" means standard output.
  // A result that its directive puts elsewhere goes below `output` all the same, as if that were the root folder.
  bool confined = false;
};

// make_endpoint(), in the folder that the directive's kind has.
Endpoint endpoint_in(const Folders& folders, const Directive& directive, std::vector<Attribute> attributes,
                     const Schema& schema, Diagnostics& diagnostics);

class FileJob {
 public:
  // Checks the parameters of every directive, and touches no file. The job must outlive this.
  FileJob(Job& job, const Folders& folders);

  // Reports every missing file at once. Where they are not `required`, it warns and leaves their relations empty.
  void locate_inputs(bool required);
  // The size on disk of what load() will read.
  std::uint64_t input_bytes() const;
  bool reads_standard_input() const;
  // Reads the files in the order of their directives, and reports the first error of each.
  void load();

  // Creates the output folder, and fails now where write() plainly would.
  void prepare_outputs() const;
  // `heading` is printed before anything else that goes to standard output.
  void write(const TextSink& standard_output, std::string heading = {});

 private:
  struct Entry {
    const Directive* directive;
    Endpoint endpoint;
  };

  void report(const Diagnostics& diagnostics) const;
  std::vector<Endpoint> outputs() const;
  void write_files(const std::vector<const Entry*>& results, ResultWriter& writer);

  Job& job_;
  std::filesystem::path output_folder_;
  std::vector<Entry> inputs_;
  std::vector<Entry> results_;
};

}  // namespace xlog
