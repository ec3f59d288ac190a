#ifndef TF_SLIDING_CC_CORE_MUTEX_H_
#define TF_SLIDING_CC_CORE_MUTEX_H_

// A mutex that clang's thread-safety analysis understands, as it does not
// libstdc++'s. `.ci/run` has it check every use.

#include <mutex>

#ifdef __clang__
#define SLIDE_LOCK_NOTE(note) __attribute__((note))
#else
#define SLIDE_LOCK_NOTE(note)
#endif

#define SLIDE_GUARDED_BY(mutex) SLIDE_LOCK_NOTE(guarded_by(mutex))
#define SLIDE_REQUIRES(mutex) SLIDE_LOCK_NOTE(requires_capability(mutex))

namespace tf_sliding {

class SLIDE_LOCK_NOTE(capability("mutex")) Mutex {
 private:
  friend class Lock;
  std::mutex mutex_;
};

class SLIDE_LOCK_NOTE(scoped_lockable) Lock {
 public:
  explicit Lock(Mutex& mutex) SLIDE_LOCK_NOTE(acquire_capability(mutex))
      : lock_(mutex.mutex_) {}
  ~Lock() SLIDE_LOCK_NOTE(release_capability()) {}

 private:
  const std::lock_guard<std::mutex> lock_;
};

}  // namespace tf_sliding

#endif  // TF_SLIDING_CC_CORE_MUTEX_H_
