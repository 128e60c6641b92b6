// Runs a program on columns in memory, on the GPU where that is faster.
#include <iostream>

#include "engine/job/job.hpp"
#include "gpu/gpu.hpp"

int main() try {
  const xlog::Compiled compiled = xlog::compile_text(R"(
    .decl road(from: symbol, to: symbol, km: number)
    .input road
    .decl distance(to: symbol, km: number)
    .output distance
    distance("Bern", 0).
    distance(b, min(d + km)) :- distance(a, d), road(a, b, km).
  )");
  const auto gpu = xlog::gpu::make_accelerator();
  xlog::Job job(compiled.program, {}, gpu.get());
  job.add("road",
          {xlog::Texts{"Bern", "Olten", "Bern"}, xlog::Texts{"Olten", "Basel", "Basel"}, xlog::Numbers{67, 45, 130}});
  job.run();

  const std::vector<xlog::AnyColumn> distance = job.read("distance");
  for (std::size_t row = 0; row < job.size("distance"); ++row) {
    std::cout << std::get<xlog::Texts>(distance[0])[row] << ' ' << std::get<xlog::Numbers>(distance[1])[row] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
