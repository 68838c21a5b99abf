// Calls a function that the host has registered, with no host wrapper; see docs/by-name.md.
//
//   double root = hostrpc::call_by_name<double(double)>("cbrt", 27.0);
#pragma once

#include <hostrpc/detail/site.h>

namespace hostrpc {

// Ahead of the name: the call starts with this errno, and leaves its own there.
struct with_errno {
  HOSTRPC_INLINED explicit with_errno(int &variable) : number(&variable) {}

  int *number;
};

namespace detail {

struct Name {
  HOSTRPC_INLINED Name(const char *name, const char *file = __builtin_FILE(),
                       uint32_t line = __builtin_LINE())
      : text(name), where(file, line) {}

  const char *text;
  Where where;
};

template <typename T>
constexpr bool kMayBeText =
    kSame<T, char *> || kSame<T, const char *> || kSame<T, void *> || kSame<T, const void *> ||
    kSame<T, unsigned char *> || kSame<T, const unsigned char *> || kSame<T, signed char *> ||
    kSame<T, const signed char *>;

// The caller may free a result that is `allocated`, so that must be a block of the kernel's heap.
HOSTRPC_INLINED inline char *move_if_allocated(const char *result) {
  const uint64_t address = reinterpret_cast<uint64_t>(result) ^ wire::kAllocatedResult;
  if (address >> 56 != 0) return const_cast<char *>(result);
  const char *text = reinterpret_cast<const char *>(address);
  size_t size = 1;
  while (text[size - 1] != 0) ++size;
  char *own = static_cast<char *>(::malloc(size));
  for (size_t i = 0; own != nullptr && i < size; ++i) own[i] = text[i];
  return own;
}

template <bool kIsVariadic, typename Result, typename... Parameters>
struct NamedCaller {
  static_assert(((kKind<Result> != wire::TypeKind::kRecord) && ... &&
                 (kKind<Parameters> != wire::TypeKind::kRecord && !kIsReference<Parameters>)),
                "hostrpc: a call by name takes and returns only numbers and pointers; pass a "
                "struct through a pointer");

  template <typename... Extra>
  HOSTRPC_INLINED Result operator()(Name name, Argument<Parameters, true>... arguments,
                                    Extra... extra) const {
    return send<sizeof...(Extra)>(name, nullptr, arguments..., extra_argument(extra)...);
  }

  template <typename... Extra>
  HOSTRPC_INLINED Result operator()(with_errno error, Name name,
                                    Argument<Parameters, true>... arguments, Extra... extra) const {
    return send<sizeof...(Extra)>(name, error.number, arguments..., extra_argument(extra)...);
  }

 private:
  template <size_t kExtra, typename... Arguments>
  HOSTRPC_INLINED static Result send(const Name &name, int *error_number,
                                     const Arguments &...arguments) {
    static_assert(kIsVariadic || kExtra == 0, "hostrpc: too many arguments for this signature");
    constexpr uint32_t kFlags = sizeof...(Parameters) << wire::kParametersShift |
                                (kIsVariadic ? uint32_t{wire::kIsVariadic} : 0);
    const Site site{name.where, name.text != nullptr ? name.text : "", nullptr, kFlags};
    if constexpr (kMayBeText<Result>) {
      return reinterpret_cast<Result>(move_if_allocated(
          reinterpret_cast<const char *>(call_host<Result>(site, error_number, arguments...))));
    } else {
      return call_host<Result>(site, error_number, arguments...);
    }
  }
};

template <typename Signature>
struct ByName {
  static_assert(kNever<Signature>, "hostrpc: call_by_name takes a type such as int(double)");
};
template <typename Result, typename... Parameters>
struct ByName<Result(Parameters...)> : NamedCaller<false, Result, Parameters...> {};
template <typename Result, typename... Parameters>
struct ByName<Result(Parameters..., ...)> : NamedCaller<true, Result, Parameters...> {};
template <typename Result, typename... Parameters>
struct ByName<Result(Parameters...) noexcept> : ByName<Result(Parameters...)> {};
template <typename Result, typename... Parameters>
struct ByName<Result(Parameters..., ...) noexcept> : ByName<Result(Parameters..., ...)> {};

}  // namespace detail

// An object, as a function template could not have parameters of exactly these types.
template <typename Signature>
static __device__ detail::ByName<Signature> call_by_name;

}  // namespace hostrpc
