#include "engine/operators/dictionary_mirror.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/backend/kernels/intern.hpp"
#include "engine/base/dictionary.hpp"
#include "engine/base/parallel.hpp"

namespace xlog {

// The entries of one kind. It has slots and an arena only once a join has asked to make one.
class DictionaryMirror::Store {
 public:
  Store(Backend& backend, Dictionary& dictionary, Kind kind)
      : backend_(backend), dictionary_(dictionary), is_symbols_(kind == Kind::Symbol) {}

  bool is_ahead() const { return is_ahead_; }

  void add_entries(SymbolsView& view) {
    push();
    view.texts = entries_.get();
    view.last = capacity_ - 1;
  }

  InternTable table() {
    push();
    if (!slots_) fill_slots();
    is_ahead_ = true;
    return view();
  }

  void pull() {
    if (!std::exchange(is_ahead_, false)) return;
    const std::vector<Value> used = backend_.to_host(used_.get(), 2);
    const std::uint64_t count = std::max(count_, std::min(used[0], view().capacity));
    const std::uint64_t words = std::min(used[1], arena_words_);
    HostBudget(backend_.options().host_memory)
        .charge((count - count_) * sizeof(TextValue) + (words - pulled_words_) * sizeof(Value),
                is_symbols_ ? "symbols" : "records");
    const std::vector<TextValue> entries = backend_.to_host(entries_.get() + count_, count - count_);
    const std::vector<Value> added = backend_.to_host(arena_ + pulled_words_, words - pulled_words_);
    for (const TextValue& entry : entries) {
      const Value* first = added.data() + (entry.first - reinterpret_cast<Value>(arena_ + pulled_words_)) / 8;
      const Value id = is_symbols_ ? dictionary_.symbols.intern({reinterpret_cast<const char*>(first), entry.length})
                                   : dictionary_.records.add({first, entry.length / 8});
      XLOG_ASSERT(id == count_);
      ++count_;
    }
    pulled_words_ = words;
    if (used[0] != count_ || used[1] != words) write_counts();
  }

  // False if it has used up its bounds.
  bool grow() {
    pull();
    // Only a table that has filled a good part of its room can have been the one to stop the join.
    if (slots_ && 2 * count_ > capacity_) reserve(4 * count_);
    if (2 * pulled_words_ > arena_words_ || count_ >= limit) slots_ = nullptr;
    return count_ < limit;
  }

  Value limit = UINT32_MAX;

 private:
  // Running out of room costs a pass over all the entries.
  std::uint64_t least_spare(std::uint64_t count) const {
    return 16 * backend_.model().sinks.least_hash_rows + count / 4;
  }

  InternTable view() const {
    return {entries_.get(), slots_.get(), 2 * capacity_ - 1, arena_, arena_words_, std::min(capacity_, limit),
            limit,          used_.get()};
  }

  std::string_view bytes_of(Value id) const {
    if (is_symbols_) return dictionary_.symbols.text(id);
    if (id == nil_record) return {};
    const std::span<const Value> fields = dictionary_.records.fields(id);
    return {reinterpret_cast<const char*>(fields.data()), fields.size_bytes()};
  }

  // Sends what the host has added.
  void push() {
    const std::uint64_t count = is_symbols_ ? dictionary_.symbols.size() : dictionary_.records.size() + 1;
    if (entries_ && count == count_) return;
    XLOG_ASSERT(!is_ahead_);
    if (count >= capacity_) reserve(count + least_spare(count));
    const std::vector<TextValue> entries = entries_of({count_, count});
    backend_.upload(entries_.get() + count_, entries.data(), entries.size() * sizeof(TextValue));
    const Range added{std::exchange(count_, count), count};
    if (!slots_) return;
    backend_.for_each(added.size(), EnterIds{view(), added.begin});
    write_counts();
  }

  // The host's symbols never move, so the CPU reads them in place.
  std::vector<TextValue> entries_of(Range ids) {
    const bool copies = !is_symbols_ || !backend_.is_host();
    std::uint64_t length = 0;
    for (Value id = ids.begin; copies && id < ids.end; ++id) length += bytes_of(id).size();
    char* const start = keep(backend_.allocate<char>(length));
    std::string bytes;
    bytes.reserve(length);
    std::vector<TextValue> entries;
    entries.reserve(ids.size());
    for (Value id = ids.begin; id < ids.end; ++id) {
      const std::string_view text = bytes_of(id);
      entries.push_back({reinterpret_cast<Value>(copies ? start + bytes.size() : text.data()), text.size()});
      if (copies) bytes += text;
    }
    backend_.upload(start, bytes.data(), length);
    return entries;
  }

  template <class T>
  T* keep(const Array<T>& block) {
    blocks_.push_back(block);
    return block.get();
  }

  // The slots must be filled again.
  void reserve(std::uint64_t ids) {
    const Array<TextValue> larger = backend_.allocate<TextValue>(std::bit_ceil(ids), Backend::Fill::Zero);
    backend_.copy(larger.get(), entries_.get(), count_ * sizeof(TextValue));
    entries_ = larger;
    capacity_ = std::bit_ceil(ids);
    slots_ = nullptr;
  }

  void new_arena(std::uint64_t words) {
    arena_ = keep(backend_.allocate(words));
    arena_words_ = words;
    pulled_words_ = 0;
  }

  // Anew, without the slots that a join has claimed in vain. After a failed allocation it is called again.
  void fill_slots() {
    slots_ = nullptr;
    if (!used_) used_ = backend_.allocate(2);
    if (arena_ == nullptr || 2 * pulled_words_ > arena_words_)
      new_arena(std::max(4 * arena_words_, 8 * least_spare(count_)));
    Array<Value> slots = backend_.allocate(2 * capacity_, Backend::Fill::Zero);
    EnterIds enter{view(), is_symbols_ ? Value{0} : 1};
    enter.table.slots = slots.get();
    backend_.for_each(count_ - enter.first, enter);
    write_counts();
    slots_ = std::move(slots);
  }

  void write_counts() {
    const Value counts[] = {count_, pulled_words_};
    backend_.upload(used_.get(), counts, sizeof counts);
  }

  Backend& backend_;
  Dictionary& dictionary_;
  bool is_symbols_;
  bool is_ahead_ = false;
  Array<TextValue> entries_;
  std::uint64_t capacity_ = 0;
  std::uint64_t count_ = 0;  // That both sides have.
  std::vector<std::shared_ptr<void>> blocks_;
  Array<Value> slots_;
  Array<Value> used_;
  Value* arena_ = nullptr;
  std::uint64_t arena_words_ = 0;
  std::uint64_t pulled_words_ = 0;
};

DictionaryMirror::DictionaryMirror(Backend& backend, Dictionary& dictionary)
    : backend_(backend),
      dictionary_(dictionary),
      symbols_(std::make_unique<Store>(backend, dictionary, Kind::Symbol)),
      records_(std::make_unique<Store>(backend, dictionary, Kind::Record)) {}

DictionaryMirror::~DictionaryMirror() = default;

void DictionaryMirror::add_texts(SymbolsView& view) {
  const std::lock_guard lock(mutex_);
  in_isolation([&] { symbols_->add_entries(view); });
}

// The ranks are made again only when the symbols have doubled.
void DictionaryMirror::add_order(SymbolsView& view) {
  const std::lock_guard lock(mutex_);
  const SymbolTable& symbols = dictionary_.symbols;
  if (symbols.size() > 2 * ranked_) {
    in_isolation([&] { ranks_ = backend_.to_backend(symbols.ranks()); });
    ranked_ = symbols.size();
  }
  view.ranks = ranks_.get();
  view.ranked = ranked_;
  if (ranked_ < symbols.size() || symbols_->is_ahead()) add_texts(view);
}

void DictionaryMirror::sort_symbols(std::vector<std::uint32_t>& ids) {
  const std::lock_guard lock(mutex_);
  symbols_->pull();
  std::erase_if(ids, [&](std::uint32_t id) { return id >= dictionary_.symbols.size(); });
  in_isolation([&] { dictionary_.symbols.sort(ids); });
}

InternTable DictionaryMirror::table(Kind kind) { return store(kind).table(); }

void DictionaryMirror::settle() {
  symbols_->pull();
  records_->pull();
}

bool DictionaryMirror::grow() {
  bool has_room = true;
  for (Store* kind : {symbols_.get(), records_.get()}) {
    if (kind->grow()) continue;
    if (kind->limit == UINT32_MAX) throw Halt("the run has made more than 4 billion distinct symbols or records");
    has_room = false;
  }
  return has_room;
}

Bounds DictionaryMirror::ids(Kind kind) const {
  return store(kind).limit == UINT32_MAX ? Bounds::ids() : Bounds{0, store(kind).limit - 1};
}

// Slots that were claimed in vain under the old bounds must go.
void DictionaryMirror::bound_ids(Kind kind, Bounds ids) {
  store(kind).grow();
  store(kind).limit = std::min<Value>(ids.high + 1, UINT32_MAX);
}

}  // namespace xlog
