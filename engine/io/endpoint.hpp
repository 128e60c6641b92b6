// Where and how one `.input` or `.output` reads or writes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "parser/diagnostics.hpp"
#include "planner/ir/row_filter.hpp"
#include "planner/ir/schema.hpp"

namespace xlog {

enum class Format { Delimited, Json, Parquet, Rdf, Sqlite };

struct Endpoint {
  std::string name;  // Of the relation, and of its table in a database.
  std::vector<Attribute> attributes;
  Location location;

  Format format = Format::Delimited;
  bool standard_stream = false;
  std::filesystem::path path;
  std::string uri;            // The SQLite URI that names `path`, where the directive gives one.
  bool default_name = false;  // The directive names no file.

  std::optional<std::string> delimiter;
  std::optional<bool> headers;
  std::vector<std::size_t> fields;     // `columns`: the field that each attribute reads. Empty means its own.
  std::optional<std::string> comment;  // The characters that start a comment line.
  std::optional<bool> decimal_comma;
  bool rfc4180 = false;
  bool quotes_are_data = false;  // The directive says rfc4180=false.
  bool compress = false;
  bool json_objects = false;
  bool feeds_sum = false;   // Every column of this input can change a sum or a count.
  bool ends_lines = false;  // As its directive.
  RowFilter filter;  // A reader of typed columns leaves out the rows that it does not want, but checks their values.

  bool may_be_rdf = false;   // It has three columns of symbols, and no parameter of delimited text.
  std::size_t rdf_file = 1;  // Its place among the RDF files of the run, which share no blank node.

  std::string delimiter_or_default() const { return delimiter.value_or(rfc4180 ? "," : "\t"); }
};

// The extension of the file's name, or the one before `.gz`.
std::string unpacked_extension(const std::filesystem::path& path);
// Gives an endpoint for delimited text the format that its file's name stands for, if that is another.
void take_format_from_name(Endpoint& endpoint);

// `folder` is that of the facts or the results. For an output, "-" means standard output.
// Reports the parameters that are wrong or mean nothing.
Endpoint make_endpoint(const Directive& directive, std::vector<Attribute> attributes, const Schema& schema,
                       const std::filesystem::path& folder, Diagnostics& diagnostics);

}  // namespace xlog
