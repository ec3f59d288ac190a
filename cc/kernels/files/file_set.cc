#include "cc/kernels/files/file_set.h"

#include <map>

namespace tf_sliding {
namespace {

struct OpenSets {
  Mutex mutex;
  std::map<std::string, std::weak_ptr<const FileSet>> by_id
      SLIDE_GUARDED_BY(mutex);
};

}  // namespace

Status OpenFileSet(const std::string& id, const std::vector<FileSpec>& specs,
                   std::shared_ptr<const FileSet>* files) {
  static OpenSets& sets = *new OpenSets();
  if (const Lock lock(sets.mutex); sets.by_id.count(id)) {
    if ((*files = sets.by_id[id].lock())) return OkStatus();
  }
  const std::shared_ptr<FileSet> fresh(new FileSet(), [id](FileSet* set) {
    delete set;
    const Lock lock(sets.mutex);
    if (sets.by_id[id].expired()) sets.by_id.erase(id);
  });
  for (const FileSpec& spec : specs)
    SLIDE_TRY(fresh->emplace_back(spec).Open(/*pins=*/!id.empty()));
  *files = fresh;
  if (id.empty()) return OkStatus();
  const Lock lock(sets.mutex);
  sets.by_id[id] = fresh;
  return OkStatus();
}

}  // namespace tf_sliding
