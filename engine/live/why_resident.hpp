// `why` on a live database. The relations that it holds are read as they are, and only the derivation is searched for.
#pragma once

#include "engine/io/context.hpp"
#include "engine/live/compilation.hpp"
#include "engine/maintain/resident.hpp"
#include "engine/show/derivation.hpp"

namespace xlog::live {

Derivation derive_resident(const std::string& fact, const ProgramText& text, const Catalog& catalog, Resident& resident,
                           const IoContext& context);

}  // namespace xlog::live
