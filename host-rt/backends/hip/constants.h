// The values that the back end and the hooks take from HIP's headers.
#pragma once

namespace hostrpc::hip {

using Status = int;

constexpr Status kOk = 0;
constexpr unsigned kHostMallocPortable = 0x1;
constexpr unsigned kHostMallocMapped = 0x2;
constexpr unsigned kHostMallocCoherent = 0x4000'0000;
constexpr unsigned kHostMallocNonCoherent = 0x8000'0000;
constexpr unsigned kHostRegisterMapped = 0x2;
constexpr unsigned kHostRegisterCoarseGrained = 0x8;
constexpr int kAdviseCoarseGrain = 100;
constexpr unsigned kNonBlockingStream = 0x1;
constexpr int kRelaxedCaptureMode = 2;
constexpr int kHostToDevice = 1;
constexpr int kDeviceToHost = 2;
constexpr int kMultiprocessorCount = 63;
constexpr int kPageableMemoryAccess = 65;

// Whether this error can say that a device's kernels have been ended. HIP 7 may also say so with
// hipErrorInvalidValue, but programs cause that one too often for each to be looked into.
constexpr bool is_fault(Status status) {
  switch (status) {
    case 214:  // Uncorrectable ECC error.
    case 218:  // Invalid kernel file.
    case 300:  // Invalid source.
    case 700:  // Illegal address.
    case 702:  // Launch timeout.
    case 710:  // Assertion.
    case 719:  // Launch failure.
    case 999:  // Unknown.
      return true;
    default: return false;
  }
}

}  // namespace hostrpc::hip
