#include "engine/live/fact_reader.hpp"

#include <algorithm>

#include "engine/io/fact_files.hpp"
#include "engine/io/file_uses.hpp"
#include "engine/io/readers.hpp"
#include "engine/io/text/input_text.hpp"
#include "engine/job/file_job.hpp"
#include "engine/job/loading.hpp"
#include "engine/job/table_input.hpp"
#include "planner/rewrite/liveness.hpp"

namespace xlog::live {
namespace {

class FactReader {
 public:
  FactReader(const Program& program, const Catalog& catalog, const IoContext& context, const EvaluationOptions& options,
             RdfFiles& rdf_files)
      : program_(program), catalog_(catalog), context_(context), options_(options), rdf_files_(rdf_files) {}

  void read(const std::string& name, const InputTable& table) {
    const Directive& input = find(name);
    Endpoint endpoint = plain_endpoint(input);
    endpoint.feeds_sum = table.columns.size() > columns(input).size() && feeds_sum(input);
    rows[input.relation].push_back(take_table(table, endpoint, all_columns(input), context_, options_));
  }

  void read(const std::string& name, const Facts::Text& text) {
    const Directive& input = find(name);
    rows[input.relation].push_back(
        read_delimited(InputText(text.content, name, context_), plain_endpoint(input), all_columns(input), context_));
  }

  void read(const std::string& name, const Facts::File& file) {
    const Directive& input = find(name);
    load(input, locate_given_file(input, columns(input), file.path, context_));
  }

  // Every missing file is reported at once, and before any is read.
  void read(const std::string& /*name*/, const Facts::Folder& folder) {
    Diagnostics diagnostics(program_.schema.silenced);
    std::vector<std::pair<const Directive*, Endpoint>> files;
    for (const Directive& input : program_.schema.directives) {
      if (input.action != Directive::Action::Input) continue;
      Endpoint endpoint = endpoint_in({.facts = folder.path}, input, columns(input), program_.schema, diagnostics);
      const Need need = catalog_.find(input.name).feeds_result ? folder.need : Need::Optional;
      if (!endpoint.standard_stream) {
        if (locate_input(endpoint, need, context_, diagnostics)) files.emplace_back(&input, std::move(endpoint));
      } else if (need == Need::Required) {
        diagnostics.error(input.location, "a live database does not read standard input; give this .input a file");
      }
    }
    for (const std::string& warning : diagnostics.warnings(*program_.schema.sources)) context_.warn(warning);
    diagnostics.throw_if_failed(*program_.schema.sources);
    for (auto& [input, endpoint] : files) load(*input, std::move(endpoint));
  }

  void read(const std::string& /*name*/, const Facts::Clauses& /*clauses*/) {}

  HostFacts rows;

 private:
  const std::vector<Attribute>& columns(const Directive& input) const {
    return program_.relations[input.relation].columns;
  }
  std::vector<bool> all_columns(const Directive& input) const { return std::vector(columns(input).size(), true); }

  const Directive& find(const std::string& name) const {
    const RelationId id = catalog_.input(name);
    return *std::ranges::find_if(program_.schema.directives, [&](const Directive& directive) {
      return directive.action == Directive::Action::Input && directive.relation == id;
    });
  }

  bool feeds_sum(const Directive& input) const { return summed_relations(program_)[input.relation]; }

  Endpoint plain_endpoint(const Directive& input) const {
    return {.name = input.name, .attributes = columns(input), .location = input.location};
  }

  void load(const Directive& input, Endpoint endpoint) {
    if (endpoint.format == Format::Rdf)
      endpoint.rdf_file = rdf_files_.try_emplace(resolved_path(endpoint.path), rdf_files_.size() + 1).first->second;
    endpoint.feeds_sum = feeds_sum(input);
    rows[input.relation].push_back(read_table(endpoint, all_columns(input), context_));
  }

  const Program& program_;
  const Catalog& catalog_;
  const IoContext& context_;
  const EvaluationOptions& options_;
  RdfFiles& rdf_files_;
};

}  // namespace

HostFacts read_facts(const Facts& facts, const Program& program, const Catalog& catalog, const IoContext& context,
                     const EvaluationOptions& options, RdfFiles& rdf_files) {
  FactReader reader(program, catalog, context, options, rdf_files);
  for (const Facts::Part& part : facts.parts())
    std::visit([&](const auto& rows) { reader.read(part.relation, rows); }, part.rows);
  return std::move(reader.rows);
}

}  // namespace xlog::live
