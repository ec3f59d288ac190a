#include "cc/kernels/unpublished/iterator_prefix.h"

#include <charconv>

namespace tf_sliding {
namespace {

struct Ancestor {
  bool Has(std::string_view part) const {
    return name.find(part) != std::string_view::npos;
  }

  bool Repeats() const {
    return name == "ForeverRepeat" || name == "FiniteRepeat";
  }

  // `DirectedInterleave`, of `sample_from_datasets`, makes each input once.
  bool MakesManyIterators() const {
    return Has("FlatMap") || Has("ShuffleAndRepeat") ||
           (Has("Interleave") && !Has("Directed"));
  }

  // Most iterators let go of an input that has ended. These never do.
  bool KeepsItsInput() const {
    return name == "Map" || name == "Prefetch" || Has("ParallelMap");
  }

  bool MakesNoBatches() const {
    return KeepsItsInput() || Repeats() || Has("Shuffle") ||
           name == "FiniteTake";
  }

  // A cache or a snapshot replays one order.
  bool StoresItsInput() const { return Has("Cache") || Has("Snapshot"); }

  std::string_view name;
  std::vector<int64_t> indices;
};

std::vector<Ancestor> SplitPrefix(std::string_view prefix) {
  std::vector<Ancestor> ancestors;
  // The last name is that of the iterator itself.
  for (size_t end; (end = prefix.find("::")) != std::string_view::npos;
       prefix.remove_prefix(end + 2)) {
    const std::string_view text = prefix.substr(0, end);
    size_t bracket = text.find('[');
    Ancestor& ancestor = ancestors.emplace_back();
    ancestor.name = text.substr(0, bracket);
    for (; bracket != std::string_view::npos;
         bracket = text.find('[', bracket + 1)) {
      std::from_chars(text.data() + bracket + 1, text.data() + text.size(),
                      ancestor.indices.emplace_back());
    }
  }
  return ancestors;
}

}  // namespace

IteratorPath ParseIteratorPrefix(std::string_view prefix) {
  IteratorPath path;
  int repeats = 0;
  bool many_iterators = false;
  bool may_drop = false;
  const Ancestor* above = nullptr;
  const std::vector<Ancestor> ancestors = SplitPrefix(prefix);
  for (const Ancestor& ancestor : ancestors) {
    if (ancestor.name == "Zip" && !ancestor.indices.empty())
      path.zips[path.site] = ancestor.indices[0];
    path.site += ancestor.name;
    for (int64_t index : ancestor.indices) {
      path.indices.push_back(index);
      if (!ancestor.Repeats()) path.site += std::to_string(index);
    }
    if (ancestor.Repeats()) {
      // An inner `repeat` drops its input at its end, which shows if anything
      // that reads ahead lies between the two.
      may_drop |= repeats++ > 0 && !above->Repeats();
      path.in_first_outer_pass &= path.repetition == 0;
      path.repetition = ancestor.indices.empty() ? 0 : ancestor.indices[0];
    } else if (ancestor.MakesManyIterators()) {
      many_iterators = true;
      path.repetition = 0;
    } else {
      may_drop |= repeats > 0 && !ancestor.KeepsItsInput();
    }
    path.dealt_by_batch |=
        above && above->name == "Shard" && ancestor.Has("Rebatch");
    path.dealt_out |= ancestor.name == "Shard";
    if (ancestor.Repeats() || ancestor.MakesManyIterators() ||
        ancestor.StoresItsInput())
      path.skipped = false;
    path.skipped |= ancestor.name == "FiniteSkip";
    path.rebatched = ancestor.Has("Rebatch") ||
                     (path.rebatched && ancestor.MakesNoBatches());
    above = &ancestor;
  }
  path.repeated = repeats > 0 || many_iterators;
  path.may_lose_count = repeats > 1 && may_drop && !many_iterators;
  return path;
}

}  // namespace tf_sliding
