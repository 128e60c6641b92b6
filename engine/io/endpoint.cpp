#include "engine/io/endpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/numbers.hpp"
#include "engine/base/wording.hpp"
#include "engine/io/sqlite/sqlite_uri.hpp"
#include "parser/suggest.hpp"

namespace xlog {

namespace {

constexpr Value max_field = 1'000'000;

std::optional<std::string> intended_parameter(const std::string& key) {
  constexpr std::array<std::string_view, 14> known{"IO",      "columns",   "comment",    "compress", "dbname",
                                                   "decimal", "delimiter", "fact-dir",   "filename", "format",
                                                   "headers", "name",      "output-dir", "rfc4180"};
  if (std::ranges::count(known, key) != 0) return std::nullopt;
  if (lower_case(key) == "io") return "IO";
  if (key == "sep" || key == "separator") return "delimiter";
  const auto* whole = std::ranges::find_if(known, [&](std::string_view name) { return name.starts_with(key); });
  return key.size() > 2 && whole != known.end() ? std::string(*whole) : nearest_name(key, known);
}

// Hands out each parameter once, so that those left over are unknown.
class Parameters {
 public:
  Parameters(const Directive& directive, Diagnostics& diagnostics)
      : left_(directive.parameters), location_(directive.location), diagnostics_(diagnostics) {}

  std::optional<std::string> text(const std::string& key) {
    auto entry = left_.extract(key);
    return entry.empty() ? std::nullopt : std::optional(entry.mapped());
  }

  // Whether the value is `yes` rather than `no`.
  std::optional<bool> choice(const std::string& key, std::string_view yes = "true", std::string_view no = "false") {
    const std::optional<std::string> value = text(key);
    if (!value) return std::nullopt;
    const std::string word = lower_case(*value);
    if (word != yes && word != no)
      refuse(fmt::format("{} must be \"{}\" or \"{}\", not {}", key, yes, no, in_quotes(*value)));
    return word == yes;
  }

  void refuse(std::string message) { diagnostics_.error(location_, std::move(message)); }

  // Soufflé ignores any parameter that it does not know, so only a slip of the pen is an error.
  void report_the_rest() {
    for (const auto& entry : left_) {
      if (const std::optional<std::string> meant = intended_parameter(entry.first)) {
        refuse(fmt::format("there is no parameter {}; did you mean `{}`?", entry.first, *meant));
      } else {
        diagnostics_.warning(Warning::IgnoredParameter, location_,
                             fmt::format("the parameter {} means nothing here and is ignored", entry.first));
      }
    }
  }

 private:
  std::map<std::string, std::string> left_;
  Location location_;
  Diagnostics& diagnostics_;
};

void read_medium(Parameters& parameters, bool input, Endpoint& endpoint) {
  const std::string stream = input ? "stdin" : "stdout";
  const std::string io = parameters.text("IO").value_or("file");
  endpoint.standard_stream = io == stream || io == "json";
  if (io == "json" || io == "jsonfile") {
    endpoint.format = Format::Json;
  } else if (io == "sqlite") {
    endpoint.format = Format::Sqlite;
  } else if (io == "parquet") {
    endpoint.format = Format::Parquet;
  } else if (io == "rdf") {
    endpoint.format = Format::Rdf;
  } else if (io != "file" && io != stream) {
    parameters.refuse(
        fmt::format("IO={} is not supported here; use file, {}, parquet, rdf, sqlite, json or jsonfile", io, stream));
  }
}

// As in Soufflé, a URI is not relative to the folder of facts or results.
void read_uri(Parameters& parameters, const std::string& text, bool input, Endpoint& endpoint) {
  const SqliteUri uri = parse_sqlite_uri(text);
  endpoint.uri = text;
  endpoint.path = uri.path;
  if (!uri.is_local) {
    parameters.refuse(fmt::format("{} names another host; an absolute path starts with file:///", in_quotes(text)));
  } else if (uri.path.empty()) {
    parameters.refuse(fmt::format("{} names no file, and a database in memory {}", in_quotes(text),
                                  input ? "has no table to read" : "would be lost when the run ends"));
  } else if (!input && uri.is_read_only) {
    parameters.refuse(fmt::format("{} opens the database only for reading", in_quotes(text)));
  }
}

void read_path(Parameters& parameters, bool input, std::filesystem::path folder, Endpoint& endpoint) {
  if (const auto own = parameters.text(input ? "fact-dir" : "output-dir"); own && folder != "-") folder = *own;
  std::optional<std::string> file = parameters.text("filename");
  if (endpoint.format == Format::Sqlite) {
    if (auto database = parameters.text("dbname")) file = std::move(database);
  }
  if (file && (file->empty() || file->find('\0') != std::string::npos)) {
    parameters.refuse(fmt::format("{} is not a file name", in_quotes(*file)));
  }
  const char* text_extension = input ? ".facts" : endpoint.compress ? ".csv.gz" : ".csv";
  const char* extension = endpoint.format == Format::Sqlite    ? ".sqlite"
                          : endpoint.format == Format::Rdf     ? (endpoint.compress && !input ? ".nt.gz" : ".nt")
                          : endpoint.format == Format::Parquet ? ".parquet"
                          : endpoint.format == Format::Json    ? ".json"
                                                               : text_extension;
  endpoint.default_name = !file;
  endpoint.path = (folder == "." ? "" : folder) / std::filesystem::path(file.value_or(endpoint.name + extension));
  if (endpoint.format == Format::Sqlite && file && is_sqlite_uri(*file)) read_uri(parameters, *file, input, endpoint);
  take_format_from_name(endpoint);
  if (endpoint.format == Format::Parquet && endpoint.attributes.empty())
    parameters.refuse("a Parquet file needs a column");
  if (input || folder != "-") return;
  if (endpoint.format != Format::Json && endpoint.format != Format::Rdf) endpoint.format = Format::Delimited;
  endpoint.standard_stream = true;
  endpoint.headers = endpoint.headers.value_or(true);
}

bool has_rdf_name(const Endpoint& endpoint) {
  const std::string extension = unpacked_extension(endpoint.path);
  return extension == ".nt" || extension == ".ttl";
}

bool holds_triples(const Endpoint& endpoint, const Schema& schema) {
  const auto is_symbol = [&](const Attribute& column) { return schema.kind(column) == Kind::Symbol; };
  return endpoint.attributes.size() == 3 && std::ranges::all_of(endpoint.attributes, is_symbol);
}

bool describes_text(const Directive& directive) {
  const auto is_given = [&](const char* key) { return directive.parameters.contains(key); };
  return std::ranges::any_of(std::array{"columns", "comment", "delimiter", "headers", "rfc4180"}, is_given);
}

void read_delimiter(Parameters& parameters, Endpoint& endpoint) {
  endpoint.delimiter = parameters.text("delimiter");
  if (!endpoint.delimiter) return;
  if (*endpoint.delimiter == "\\t") endpoint.delimiter.emplace("\t");
  if (endpoint.rfc4180 && endpoint.delimiter->find('"') != std::string::npos) {
    parameters.refuse("with rfc4180=true, the delimiter cannot hold a quote");
  }
}

void read_fields(Parameters& parameters, Endpoint& endpoint) {
  const std::string list = parameters.text("columns").value_or("");
  if (list.empty()) return;
  for (std::size_t at = 0; at <= list.size();) {
    const std::size_t colon = std::min(list.find(':', at), list.size());
    const auto field = parse_number(Kind::Unsigned, trim(std::string_view(list).substr(at, colon - at)));
    if (!field || *field > max_field) {
      parameters.refuse(fmt::format("columns={} must list field numbers from 0, as in \"2:0\"", in_quotes(list)));
      return;
    }
    endpoint.fields.push_back(*field);
    at = colon + 1;
  }
  if (endpoint.fields.size() == endpoint.attributes.size()) return;
  parameters.refuse(fmt::format("columns={} picks {}, but {} has {}", in_quotes(list),
                                counted(endpoint.fields.size(), "field"), endpoint.name,
                                counted(endpoint.attributes.size(), "column")));
}

}  // namespace

std::string unpacked_extension(const std::filesystem::path& path) {
  return lower_case((path.extension() == ".gz" ? path.stem() : path).extension().string());
}

void take_format_from_name(Endpoint& endpoint) {
  if (endpoint.format != Format::Delimited || endpoint.standard_stream) return;
  if (endpoint.path.extension() == ".parquet") endpoint.format = Format::Parquet;
  if (endpoint.may_be_rdf && has_rdf_name(endpoint)) endpoint.format = Format::Rdf;
}

Endpoint make_endpoint(const Directive& directive, std::vector<Attribute> attributes, const Schema& schema,
                       const std::filesystem::path& folder, Diagnostics& diagnostics) {
  const bool input = directive.action == Directive::Action::Input;
  Parameters parameters(directive, diagnostics);
  Endpoint endpoint{parameters.text("name").value_or(directive.name), std::move(attributes), directive.location};
  if (directive.action == Directive::Action::PrintSize) return endpoint;
  endpoint.ends_lines = directive.ends_lines;
  endpoint.headers = parameters.choice("headers");
  const std::optional<bool> rfc4180 = parameters.choice("rfc4180");
  endpoint.rfc4180 = rfc4180 == true;
  endpoint.quotes_are_data = rfc4180 == false;
  endpoint.compress = parameters.choice("compress").value_or(false);
  endpoint.json_objects = parameters.choice("format", "object", "list").value_or(false);
  endpoint.may_be_rdf = holds_triples(endpoint, schema) && !describes_text(directive);
  read_medium(parameters, input, endpoint);
  read_path(parameters, input, folder, endpoint);
  if (endpoint.format == Format::Rdf) {
    if (!holds_triples(endpoint, schema))
      parameters.refuse(
          fmt::format("for RDF, {} needs three columns of symbols: subject, predicate and object", endpoint.name));
    endpoint.compress = endpoint.compress || endpoint.path.extension() == ".gz";
    parameters.report_the_rest();
    return endpoint;
  }
  if (input && endpoint.format == Format::Delimited && has_rdf_name(endpoint) && !describes_text(directive)) {
    diagnostics.warning(
        Warning::FileForm, directive.location,
        fmt::format("{} is read as delimited text, since RDF needs three columns of symbols", endpoint.path.string()));
  }
  read_delimiter(parameters, endpoint);
  if (input) {
    endpoint.decimal_comma = parameters.choice("decimal", ",", ".");
    read_fields(parameters, endpoint);
    endpoint.comment = parameters.text("comment");
    if (std::ranges::any_of(endpoint.comment.value_or(""), [](char c) { return (c & 0x80) != 0 || c <= ' '; }))
      parameters.refuse("comment must list visible ASCII characters, as in \"#%\"");
  }
  // One column needs no delimiter, and programs that print text give it an empty one or a newline.
  const std::string delimiter = endpoint.delimiter_or_default();
  if (delimiter.empty() || delimiter.find_first_of("\r\n") != std::string::npos) {
    if (endpoint.attributes.size() > 1 || !endpoint.fields.empty()) {
      parameters.refuse("the delimiter cannot be empty or hold a line end");
    }
    endpoint.delimiter.emplace("\n");
  }
  parameters.report_the_rest();
  return endpoint;
}

}  // namespace xlog
