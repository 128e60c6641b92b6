// Transitive closures, and rules that look like one but must not be rewritten as one.
#include <utility>

#include "tests/differential/programs.hpp"
#include "tests/differential/sketch.hpp"
#include "tests/differential/values.hpp"

namespace oracle {
namespace {

// In each rule x is where the path starts, z where it ends, y where it is joined, and l its label if it has one.
class ClosureMaker {
 public:
  ClosureMaker(Random& random, std::size_t nodes) : random_(random), sketch_(random, nodes), edge_(sketch_.graph()) {
    std::vector<Type> columns(2, sketch_.key);
    if (random.percent(25)) {
      const Row labels = distinct_values(random, random.one_of({sketch_.key, Type::Number, Type::Symbol}), 2);
      labelled_ = sketch_.labelled_graph(labels);
      columns.push_back(labels[0].type());
    }
    do paths_.push_back(sketch_.declare(columns));
    while (paths_.size() < 3 && random.percent(30));
    if (random.percent(25)) common_filter_ = {sketch_.filter(random.one_of({"xz", "xz", "xy", "yz"}))};
  }

  Program make() {
    do add_base();
    while (random_.percent(25));
    const std::size_t form = random_.below(3);
    for (from_ = 0; from_ < paths_.size(); ++from_) {
      std::size_t to = (from_ + 1) % paths_.size();
      do add_step(random_.percent(85) ? form : random_.below(5), std::exchange(to, random_.below(paths_.size())));
      while (random_.percent(25));
    }
    sketch_.add_readers(random_.pick(paths_));
    return sketch_.finish();
  }

 private:
  Literal path(const std::string& ends) { return sketch_.at(paths_[from_], ends + "l"); }

  Literal edge(const std::string& ends) {
    if (labelled_ != 0 && random_.percent(50)) return sketch_.at(labelled_, ends + random_.one_of({"l", "l", "_"}));
    return sketch_.at(random_.percent(75) ? edge_ : sketch_.graph(), ends);
  }

  void add_base() {
    const Literal first = labelled_ != 0 ? sketch_.at(labelled_, "xzl") : edge("xz");
    switch (random_.below(10)) {
      case 0: return sketch_.rule(path("xx"), {first});
      case 1: return sketch_.rule(path("zx"), {first});
      case 2: return sketch_.rule(path("xz"), {first, sketch_.at(sketch_.subset(5), random_.one_of({"x", "z"}))});
      case 3:
        sketch_.relation(paths_[0]).facts = sketch_.relation(labelled_ != 0 ? labelled_ : sketch_.graph()).facts;
        return;
      default: return sketch_.filtered_rule(path("xz"), {first}, "xz", 15);
    }
  }

  Body step(std::size_t form) {
    switch (form) {
      case 0: return {path("xy"), edge(random_.percent(90) ? "yz" : "zy")};
      case 1: return {edge(random_.percent(90) ? "xy" : "yx"), path("yz")};
      case 2: return {path("xy"), path("yz")};
      case 3: return {path("xy"), edge("yw"), edge("wz")};
      default: return {path("yx"), edge("yz")};
    }
  }

  void add_step(std::size_t form, std::size_t to) {
    const char* filtered = random_.one_of({"x", "z", "y", "xz", "xz", "xy", "yz", "xyz"});
    Body body = step(form);
    body.insert(body.end(), common_filter_.begin(), common_filter_.end());
    sketch_.filtered_rule(sketch_.at(paths_[to], "xzl"), body, filtered, common_filter_.empty() ? 40 : 10);
  }

  Random& random_;
  Sketch sketch_;
  std::size_t edge_;
  std::size_t labelled_ = 0;        // Zero where paths have no label.
  std::vector<std::size_t> paths_;  // Each derives the next, and the last the first.
  std::size_t from_ = 0;            // The one that the present rule reads.
  Body common_filter_;
};

}  // namespace

Program closure_program(Random& random, std::size_t nodes) { return ClosureMaker(random, nodes).make(); }

}  // namespace oracle
