// Reads Facts into the engine's values.
#pragma once

#include "engine/io/context.hpp"
#include "engine/live/compilation.hpp"
#include "engine/live/facts.hpp"

namespace xlog::live {

// By the relation that takes them.
using HostFacts = std::map<RelationId, std::vector<HostTable>>;

// The number of each RDF file so far. A file keeps it, so that its blank nodes are the same when it is deleted.
using RdfFiles = std::map<std::filesystem::path, std::size_t>;

// Reads all parts but the clauses. Every column is kept, since any may tell a row from one that is deleted later.
// Throws ProgramError or UsageError.
HostFacts read_facts(const Facts& facts, const Program& program, const Catalog& catalog, const IoContext& context,
                     const EvaluationOptions& options, RdfFiles& rdf_files);

}  // namespace xlog::live
