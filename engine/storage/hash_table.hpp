// An open-addressing hash table beside a log of its keys in order of arrival.
#pragma once

#include "engine/backend/kernels/sink.hpp"
#include "engine/storage/table_ops.hpp"

namespace xlog {

class HashTable {
 public:
  // `form` is one of the sink's hashing forms.
  HashTable(Backend& backend, SharedLayout layout, SinkView::Form form);

  std::uint64_t size() const { return size_; }
  std::uint64_t capacity() const { return log_.count; }
  Table keys(Range range) const;
  SinkView view() const;
  std::uint64_t bytes_for(std::uint64_t capacity) const;

  // After a join. Keys that found no room in the log are dropped by the reserve() that must follow.
  void note(const Control& control) { size_ = std::min(control.logged, capacity()); }
  // The capacity that reserve() would give for so many keys.
  std::uint64_t capacity_for(std::uint64_t keys) const;
  void reserve(std::uint64_t keys);
  // Each key keeps its place in the log.
  void repack(const SharedLayout& layout);
  // How many keys a bitmap of the column would hold on average, by a sample. Only for keys of one word.
  double rows_per_bitmap(std::uint32_t column) const;
  void clear() { size_ = 0; }

 private:
  std::uint64_t slots_for(std::uint64_t keys) const;
  std::uint64_t slot_words(std::uint64_t keys) const;

  Backend& backend_;
  SinkView::Form form_;
  bool narrow_;
  Table log_;
  Array<Value> slots_;
  std::uint64_t size_ = 0;
};

}  // namespace xlog
