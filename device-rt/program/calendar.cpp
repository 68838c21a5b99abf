// The functions that fill a struct tm, whose tm_zone would point to the host's own memory.
#include <time.h>

#include "device-rt/program/library.h"

namespace {

// glibc never frees or changes a zone's name.
void copy_zone(tm *parts) {
  const hostrpc::program::LibraryLock lock;
  static const char *original;
  static const char *copy;
  if (parts->tm_zone != original) {
    original = parts->tm_zone;
    copy = __hostrpc_host_string(original);
  }
  parts->tm_zone = copy;
}

tm *with_zone(tm *parts) {
  if (parts != nullptr) copy_zone(parts);
  return parts;
}

// On failure tm_zone is what the program left there.
time_t with_zone(time_t time, tm *parts) {
  if (time != -1) copy_zone(parts);
  return time;
}

}  // namespace

extern "C" {

tm *HOSTRPC_C(localtime_r)(const time_t *time, tm *parts) {
  return with_zone(localtime_r(time, parts));
}

tm *HOSTRPC_C(gmtime_r)(const time_t *time, tm *parts) { return with_zone(gmtime_r(time, parts)); }
time_t HOSTRPC_C(mktime)(tm *parts) { return with_zone(mktime(parts), parts); }
time_t HOSTRPC_C(timelocal)(tm *parts) { return HOSTRPC_C(mktime)(parts); }
time_t HOSTRPC_C(timegm)(tm *parts) { return with_zone(timegm(parts), parts); }
}
