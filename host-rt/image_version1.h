// Lets a program that was linked for version 1 run unchanged. Its messages are a subset of today's,
// so only its tables need converting.
#pragma once

#include <hostrpc/image.h>

namespace hostrpc {

// The result is never freed, as the service thread may be reading it when the image is unloaded.
const Image &upgrade_version1(const void *image);

}  // namespace hostrpc
