// The symbols and records as kernels read and make them, in the backend's memory.
//
// Either side may be ahead of the other, never both: the host adds to its dictionary only after settle(). Only what is
// new travels. A join that makes ids runs beside no other task.
#pragma once

#include <memory>
#include <mutex>

#include "engine/backend/backend.hpp"
#include "planner/plan/bounds.hpp"

namespace xlog {

class Dictionary;
struct InternTable;
struct SymbolsView;

class DictionaryMirror {
 public:
  DictionaryMirror(Backend& backend, Dictionary& dictionary);
  ~DictionaryMirror();

  // For joins. Any thread may ask.
  void add_texts(SymbolsView& view);
  void add_order(SymbolsView& view);
  // Puts distinct ids in the order of their bytes, and drops those that are no symbol's.
  void sort_symbols(std::vector<std::uint32_t>& ids);
  InternTable table(Kind kind);

  // Gives the host's dictionary what the joins have made.
  void settle();
  // The same, and frees the hash tables until a join asks for them again.
  void free_tables();
  // Likewise, but it frees all that it has in the backend.
  void clear();

  // After a join has stopped for want of ids. False if the bounds are what it lacks.
  bool grow();

  // The ids that joins may make or find. They are unbounded at first.
  Bounds ids(Kind kind) const;
  void bound_ids(Kind kind, Bounds ids);

 private:
  class Store;

  Store& store(Kind kind) const { return kind == Kind::Symbol ? *symbols_ : *records_; }

  Backend& backend_;
  Dictionary& dictionary_;
  std::recursive_mutex mutex_;
  std::unique_ptr<Store> symbols_;
  std::unique_ptr<Store> records_;
  Array<std::uint32_t> ranks_;
  std::size_t ranked_ = 0;
};

}  // namespace xlog
