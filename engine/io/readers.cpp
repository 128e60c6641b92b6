#include "engine/io/readers.hpp"

#include "engine/io/arrow/parquet.hpp"

namespace xlog {

namespace {

HostTable read_text(const InputText& text, const Endpoint& endpoint, const std::vector<bool>& stored,
                    const IoContext& context) {
  if (endpoint.format == Format::Rdf) return read_rdf(text, endpoint, stored, context);
  return endpoint.format == Format::Json ? read_json(text, endpoint, stored, context)
                                         : read_delimited(text, endpoint, stored, context);
}

}  // namespace

HostTable read_table(const Endpoint& endpoint, const std::vector<bool>& stored, const IoContext& context) {
  if (endpoint.format == Format::Sqlite) return read_sqlite(endpoint, stored, context);
  if (endpoint.format == Format::Parquet) return read_parquet(endpoint, stored, context);
  if (endpoint.standard_stream)
    return read_table(Descriptor::standard_input(context.checkpoint).read_to_end(), endpoint, stored, context);
  return read_text({Descriptor::open_for_reading(endpoint.path, context.checkpoint), context}, endpoint, stored,
                   context);
}

HostTable read_table(std::string bytes, const Endpoint& endpoint, const std::vector<bool>& stored,
                     const IoContext& context) {
  const std::string name = endpoint.standard_stream ? "<stdin>" : endpoint.path.string();
  return read_text({std::move(bytes), name, context}, endpoint, stored, context);
}

}  // namespace xlog
