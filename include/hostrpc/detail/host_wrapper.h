// The host's half of hostrpc::call: from a call's words to the function's parameters, and back.
#pragma once

#include <hostrpc/detail/parameter.h>

#include <utility>

namespace hostrpc::detail {

template <typename P>
decltype(auto) parameter_from(const uint64_t *words) {
  using Value = typename Parameter<P>::Value;
  using Target = typename Parameter<P>::Target;
  if constexpr (Parameter<P>::kForm == Form::kView) {
    return View<Value>::make(reinterpret_cast<Target *>(words[0]),
                             from_bytes<typename View<Value>::Shape>(words + 1));
  } else if constexpr (Parameter<P>::kForm != Form::kReference) {
    return from_bytes<Value>(words);
  } else if constexpr (kSame<P, Target &>) {
    return *reinterpret_cast<Target *>(words[0]);
  } else {
    return from_bytes<Value>(reinterpret_cast<const void *>(words[0]));
  }
}

template <typename Type, Type Function>
struct Wrapper;

template <typename Declared, typename... Parameters, Declared (*Function)(Parameters...)>
struct Wrapper<Declared (*)(Parameters...), Function> {
  using Result = Bare<Declared>;

  static uint64_t call(const uint64_t *words) {
    constexpr auto kEach = std::index_sequence_for<Parameters...>();
    uint64_t word = 0;
    if constexpr (kSame<Result, void>) {
      apply(words, kEach);
    } else if constexpr (kFitsReply<Result>) {
      to_words(apply(words, kEach), &word);
    } else if constexpr (kIsView<Result>) {
      using Returned = View<Result>;
      const Result view = apply(words, kEach);
      word = reinterpret_cast<uint64_t>(Returned::first(view));
      leave(ReturnedView<Result>{bytes_of<typename Returned::Element>(Returned::count(view)),
                                 Returned::shape(view)},
            words);
    } else {
      leave(apply(words, kEach), words);
    }
    return word;
  }

 private:
  static constexpr size_t first_word(size_t parameter) {
    constexpr size_t kWords[] = {Parameter<Parameters>::kWords..., 0};
    size_t sum = 0;
    for (size_t i = 0; i != parameter; ++i) sum += kWords[i];
    return sum;
  }

  template <typename T>
  static void leave(const T &result, const uint64_t *words) {
    memcpy(reinterpret_cast<void *>(words[first_word(sizeof...(Parameters))]), &result,
           sizeof result);
  }

  template <size_t... kIndex>
  static Result apply([[maybe_unused]] const uint64_t *words, std::index_sequence<kIndex...>) {
    return Function(parameter_from<Parameters>(words + first_word(kIndex))...);
  }
};

template <typename Type, Type Function>
const char *description_of() noexcept {
  return __PRETTY_FUNCTION__;
}

}  // namespace hostrpc::detail
