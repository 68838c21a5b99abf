#include "host-rt/runtime/images.h"

#include <hostrpc/wire.h>

#include <algorithm>

#include "host-rt/base/fatal.h"
#include "host-rt/memory/allocation_table.h"

namespace hostrpc {

void Images::add(const Image &image) {
  if (image.version != kImageVersion) {
    fatal("this program was linked for version " + std::to_string(image.version) +
          " of the call format, but this libhostrpc has version " + std::to_string(kImageVersion) +
          "; link it again, or run it with the libhostrpc that it was linked with");
  }
  const std::lock_guard lock(mutex_);
  Family &family = family_of(image);
  if (family.size != 0 && family.driver_library != image.driver_library)
    fatal("one process cannot hold kernels for both the CPU device and a GPU");
  if (family.size++ == wire::kMaxImages) fatal("too many libraries with host calls are loaded");
  family.driver_library = image.driver_library;
  if ((image.needs & Image::kBounds) != 0) AllocationTable::instance().require_bounds();
  const auto by_id = std::make_shared<ById>(*family.by_id);
  for (uint32_t id = 0; !by_id->emplace(id, &image).second;) ++id;
  family.by_id = by_id;
  family.has_images = true;
}

// Attached modules count as one image, whose id is the last.
void Images::expect_modules(const char *driver_library) {
  const std::lock_guard lock(mutex_);
  Family &family = families_[static_cast<size_t>(Api::kCuda)];
  if (expects_modules_.exchange(true)) return;
  if (family.size == wire::kMaxImages) fatal("too many libraries with host calls are loaded");
  if (family.size++ == 0) family.driver_library = driver_library;
}

Images::Family &Images::family_of(const Image &image) {
  return families_[static_cast<size_t>(api_of(image.driver_library))];
}

std::string Images::driver_library(Api api) const {
  const std::lock_guard lock(mutex_);
  const Family &family = families_[static_cast<size_t>(api)];
  return family.size == 0 ? "" : family.driver_library;
}

std::shared_ptr<const Images::ById> Images::by_id(Api api) const {
  const std::lock_guard lock(mutex_);
  return families_[static_cast<size_t>(api)].by_id;
}

std::optional<Images::Id> Images::remove(const Image &image) {
  const std::lock_guard lock(mutex_);
  Family &family = family_of(image);
  const auto by_id = std::make_shared<ById>(*family.by_id);
  const auto found = std::ranges::find(*by_id, &image, &ById::value_type::second);
  if (found == by_id->end()) return std::nullopt;
  --family.size;
  family.by_id = by_id;
  family.has_images = by_id->size() > 1;
  return Id{api_of(family.driver_library), by_id->extract(found).key()};
}

}  // namespace hostrpc
