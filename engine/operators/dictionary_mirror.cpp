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
    const Array<const TextValue> entries = on_host(entries_.get() + count_, count - count_);
    const Array<const Value> added = on_host(arena_ + pulled_words_, words - pulled_words_);
    if (!is_symbols_) dictionary_.records.reserve(count - count_, words - pulled_words_);
    for (const TextValue& entry : std::span(entries.get(), count - count_)) {
      const Value* first = added.get() + (entry.first - reinterpret_cast<Value>(arena_ + pulled_words_)) / 8;
      const Value id = is_symbols_ ? dictionary_.symbols.intern({reinterpret_cast<const char*>(first), entry.length})
                                   : dictionary_.records.add({first, entry.length / 8});
      XLOG_ASSERT(id == count_);
      ++count_;
    }
    pulled_words_ = words;
    if (used[0] != count_ || used[1] != words) write_counts();
  }

  void free_slots() { slots_ = nullptr; }

  // False if it has used up its bounds.
  bool grow() {
    pull();
    // Growing costs a pass over all the entries, so a small table grows fourfold, and a large one doubles.
    if (slots_ && count_ >= capacity_) reserve(count_ < 1 << 20 ? 2 * count_ : count_);
    if (pulled_words_ == arena_words_ || count_ >= limit) slots_ = nullptr;
    return count_ < limit;
  }

  Value limit = UINT32_MAX;

 private:
  // Running out of room costs a pass over all the entries.
  std::uint64_t least_spare(std::uint64_t count) const {
    return 16 * backend_.model().sinks.least_hash_rows + count / 8;
  }

  InternTable view() const {
    return {entries_.get(), slots_.get(), slot_count_ - 1, arena_, arena_words_, std::min(capacity_, limit),
            limit,          used_.get()};
  }

  template <class T>
  Array<const T> on_host(const T* items, std::uint64_t count) const {
    if (backend_.is_host()) return {Array<T>(), items};
    const auto copy = std::static_pointer_cast<T>(allocate_host_bytes(count * sizeof(T)));
    backend_.download(copy.get(), items, count * sizeof(T));
    return copy;
  }

  // Sends what the host has added.
  void push() {
    const std::uint64_t count = is_symbols_ ? dictionary_.symbols.size() : dictionary_.records.size() + 1;
    if (entries_ && count == count_) return;
    XLOG_ASSERT(!is_ahead_);
    if (count >= capacity_) reserve(count + least_spare(count));
    const HostVector<TextValue> entries =
        is_symbols_ ? symbols_in_backend({count_, count}) : records_in_backend({count_, count});
    backend_.upload(entries_.get() + count_, entries.data(), entries.size() * sizeof(TextValue));
    const Range added{std::exchange(count_, count), count};
    if (!slots_) return;
    // If this is interrupted, the slots are filled anew.
    const EnterIds enter{view(), added.begin};
    Array<Value> slots = std::exchange(slots_, nullptr);
    backend_.for_each(added.size(), enter);
    write_counts();
    slots_ = std::move(slots);
  }

  // The host's symbols never move, so the CPU reads them in place. They lie in a few long runs, which travel as they
  // are.
  HostVector<TextValue> symbols_in_backend(Range ids) {
    const auto texts = dictionary_.symbols.texts().subspan(ids.begin, ids.size());
    const auto is_gap = [](std::string_view a, std::string_view b) { return a.data() + a.size() + 1 != b.data(); };
    HostVector<TextValue> entries(texts.size());
    for (std::size_t first = 0, end = 0; first < texts.size(); first = end) {
      end = std::min<std::size_t>(std::ranges::adjacent_find(texts.subspan(first), is_gap) - texts.begin() + 1,
                                  texts.size());
      const char* const run = texts[first].data();
      const char* const copy =
          backend_.is_host() ? run : send(run, texts[end - 1].data() + texts[end - 1].size() - run);
      for (std::size_t i = first; i < end; ++i)
        entries[i] = {reinterpret_cast<Value>(copy + (texts[i].data() - run)), texts[i].size()};
    }
    return entries;
  }

  // The host's records are one run. Nil has no fields.
  HostVector<TextValue> records_in_backend(Range ids) {
    const std::span<const Value> run = dictionary_.records.fields_from(std::max<Value>(ids.begin, 1));
    auto place = reinterpret_cast<Value>(send(reinterpret_cast<const char*>(run.data()), run.size_bytes()));
    HostVector<TextValue> entries(ids.size());
    for (Value id = ids.begin; id < ids.end; ++id) {
      const Value length = id == nil_record ? 0 : dictionary_.records.fields(id).size_bytes();
      entries[id - ids.begin] = {std::exchange(place, place + length), length};
    }
    return entries;
  }

  const char* send(const char* bytes, std::uint64_t length) {
    char* const copy = keep(backend_.allocate<char>(length));
    backend_.upload(copy, bytes, length);
    return copy;
  }

  template <class T>
  T* keep(const Array<T>& block) {
    blocks_.push_back(block);
    return block.get();
  }

  // The slots must be filled again. They are at most two thirds full.
  void reserve(std::uint64_t ids) {
    const std::uint64_t slots = std::bit_ceil(ids + ids / 2 + 4);
    const Array<TextValue> larger = backend_.allocate<TextValue>(slots / 3 * 2, Backend::Fill::Zero);
    backend_.copy(larger.get(), entries_.get(), count_ * sizeof(TextValue));
    entries_ = larger;
    capacity_ = slots / 3 * 2;
    slot_count_ = slots;
    slots_ = nullptr;
  }

  // By the entries that the arena has got.
  std::uint64_t words_for_more(std::uint64_t entries) const {
    return count_ == arena_start_ ? 0 : divide_up(pulled_words_, count_ - arena_start_) * entries;
  }

  void new_arena(std::uint64_t words) {
    arena_ = keep(backend_.allocate(words));
    arena_words_ = words;
    arena_start_ = count_;
    pulled_words_ = 0;
  }

  // Anew, without the slots that a join has claimed in vain. After a failed allocation it is called again.
  void fill_slots() {
    slots_ = nullptr;
    if (!used_) used_ = backend_.allocate(2);
    // The arena should last as long as the entries do. One that is used up is at least doubled.
    const std::uint64_t wanted = std::min(words_for_more(capacity_ - count_), 8 * arena_words_);
    if (pulled_words_ + wanted >= arena_words_)
      new_arena(std::max({wanted, 4 * least_spare(count_), pulled_words_ == arena_words_ ? 2 * arena_words_ : 0}));
    Array<Value> slots = backend_.allocate(slot_count_, Backend::Fill::Zero);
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
  std::uint64_t slot_count_ = 0;
  std::uint64_t count_ = 0;  // That both sides have.
  std::vector<std::shared_ptr<void>> blocks_;
  Array<Value> slots_;
  Array<Value> used_;
  Value* arena_ = nullptr;
  std::uint64_t arena_words_ = 0;
  std::uint64_t arena_start_ = 0;  // The count when it was made.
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

void DictionaryMirror::free_tables() {
  settle();
  symbols_->free_slots();
  records_->free_slots();
}

void DictionaryMirror::clear() {
  settle();
  for (const Kind kind : {Kind::Symbol, Kind::Record}) {
    auto empty = std::make_unique<Store>(backend_, dictionary_, kind);
    empty->limit = store(kind).limit;
    (kind == Kind::Symbol ? symbols_ : records_).swap(empty);
  }
  ranks_ = nullptr;
  ranked_ = 0;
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
