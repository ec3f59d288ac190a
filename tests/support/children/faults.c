// Preloaded, it stands in for odd file systems, a cold disk and low memory.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

// While set, all files look alike to `stat`, as they can on virtio-fs. And as
// under FUSE's `direct_io`, none has a shared map.
int odd_file_system;

static int Disguise(int result, struct stat* file) {
  if (result == 0 && odd_file_system && S_ISREG(file->st_mode)) {
    file->st_ino = 1;
    file->st_ctim = file->st_mtim = (struct timespec){0, 0};
  }
  return result;
}

int stat(const char* path, struct stat* file) {
  return Disguise(NEXT(stat)(path, file), file);
}

int fstat(int descriptor, struct stat* file) {
  return Disguise(NEXT(fstat)(descriptor, file), file);
}

void* mmap(void* at, size_t size, int use, int flags, int file, off_t offset) {
  if (odd_file_system && file >= 0 && (flags & MAP_SHARED)) {
    errno = ENODEV;
    return MAP_FAILED;
  }
  return NEXT(mmap)(at, size, use, flags, file, offset);
}

void* mmap64(void* at, size_t size, int use, int flags, int file,
             off_t offset) {
  return mmap(at, size, use, flags, file, offset);
}

// How often the process is told that it has waited for the disk.
long major_faults;

int getrusage(__rusage_who_t who, struct rusage* usage) {
  int result = NEXT(getrusage)(who, usage);
  usage->ru_majflt = major_faults;
  return result;
}

// While set, it hears of the memory that is announced to the system.
void (*on_announcement)(void* begin, size_t size);

int madvise(void* begin, size_t size, int advice) {
  if (on_announcement && advice == MADV_WILLNEED) on_announcement(begin, size);
  return NEXT(madvise)(begin, size, advice);
}

// The calls of `operator new` from this range of addresses are counted, and the
// one with this number fails.
char *library_begin, *library_end;
_Atomic long allocations, failing_allocation = -1;

void* _Znwm(size_t size) {
  static void* (*allocate)(size_t);
  if (!allocate) allocate = dlsym(dlopen("libstdc++.so.6", RTLD_LAZY), "_Znwm");
  char* caller = __builtin_return_address(0);
  if (caller >= library_begin && caller < library_end &&
      allocations++ == failing_allocation) {
    size = (size_t)1 << 62;
  }
  return allocate(size);
}
