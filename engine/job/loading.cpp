#include "engine/job/loading.hpp"

#include <fmt/format.h>

#include "engine/base/machine.hpp"
#include "engine/io/fact_files.hpp"
#include "parser/error.hpp"

namespace xlog {

Checkpoint make_checkpoint(const EvaluationOptions& options) {
  return [cancel = options.cancel, limit = options.host_memory] {
    if (cancel->load()) throw LimitError("error: the run was stopped while it was reading or writing files");
    if (limit == 0 || resident_bytes() <= limit) return;
    throw LimitError(fmt::format(
        "error: out of memory: reading or writing files takes more than the {} bytes of --host-memory", limit));
  };
}

Endpoint locate_given_file(Directive input, std::vector<Attribute> attributes, const std::filesystem::path& path,
                           const IoContext& context) {
  if (input.parameters["IO"].empty() || input.parameters["IO"] == "stdin") input.parameters.erase("IO");
  input.parameters.erase("dbname");
  input.parameters.erase("fact-dir");
  input.parameters["filename"] = path.string();
  Diagnostics diagnostics(context.schema.silenced);
  Endpoint endpoint = make_endpoint(input, std::move(attributes), context.schema, ".", diagnostics);
  endpoint.standard_stream = false;
  locate_input(endpoint, Need::Required, context, diagnostics);
  for (const std::string& warning : diagnostics.warnings(*context.schema.sources)) context.warn(warning);
  diagnostics.throw_if_failed(*context.schema.sources);
  return endpoint;
}

}  // namespace xlog
