// hostrpc::print as an ordinary call of libhostrpc: in host code, and wherever the pass forwards
// it.
#pragma once

#include <hostrpc/detail/format_string.h>
#include <hostrpc/detail/print_entry_points.h>

#include <utility>

namespace hostrpc::formatting {

// The `types` of print_layout.h.
template <size_t kArguments>
struct TypeList {
  HOSTRPC_ANYWHERE constexpr void add(char character) { text[size++] = character; }

  char text[1 + kArguments * sizeof "%p%p"] = {};
  size_t size = 0;
};

template <bool kHasNewline, Type... kTypes>
HOSTRPC_ANYWHERE constexpr TypeList<sizeof...(kTypes)> list_types() {
  const Type types[] = {kTypes..., Type::kUnprintable};
  TypeList<sizeof...(kTypes)> list;
  list.add(kHasNewline ? kEndsLine : kGoesOn);
  for (size_t i = 0; i != sizeof...(kTypes); ++i) {
    list.add(static_cast<char>(types[i]));
    for (const char *at = conversions_of(types[i]); *at != 0; ++at) list.add(*at);
  }
  return list;
}

template <bool kHasNewline, Type... kTypes>
class OrdinaryPrint {
 public:
  // `values` has one for each type.
  HOSTRPC_TRANSPARENT static void send(FILE *stream, const Format &format, const Value *values) {
    iovec views[kViews > kNamedViews ? kViews : kNamedViews] = {};
    gather<0, 0>(stream, format, values, views);
  }

 private:
  static constexpr size_t kViews = (0 + ... + (kTypes == Type::kView ? 1 : 0));
  static constexpr TypeList<sizeof...(kTypes)> kList = list_types<kHasNewline, kTypes...>();

  // Moves one value at a time to `views` or `words`.
  template <size_t kIndex, size_t kView, typename... Words>
  HOSTRPC_TRANSPARENT static void gather(FILE *stream, const Format &format, const Value *values,
                                         iovec *views, Words... words) {
    constexpr Type kAll[] = {kTypes..., Type::kUnprintable};
    constexpr Type kType = kAll[kIndex];
    [[maybe_unused]] const Value *value = values + kIndex;
    if constexpr (kIndex == sizeof...(kTypes)) {
      call(std::make_index_sequence<kList.size>(), stream, format, views, words...);
    } else if constexpr (kType == Type::kView) {
      views[kView] = {const_cast<char *>(value->text), value->word};
      gather<kIndex + 1, kView + 1>(stream, format, values, views, words...);
    } else if constexpr (kType == Type::kString) {
      gather<kIndex + 1, kView>(stream, format, values, views, words..., value->text);
    } else if constexpr (is_128_bits(kType)) {
      gather<kIndex + 1, kView>(stream, format, values, views, words..., value->word,
                                value->high_word);
    } else {
      gather<kIndex + 1, kView>(stream, format, values, views, words..., value->word);
    }
  }

  HOSTRPC_TRANSPARENT static const char *text_of(const iovec &view) {
    return static_cast<const char *>(view.iov_base);
  }

  template <size_t... kIndices, typename... Words>
  HOSTRPC_TRANSPARENT static void call(std::index_sequence<kIndices...> /*unused*/, FILE *stream,
                                       const Format &format, [[maybe_unused]] const iovec *views,
                                       Words... words) {
    // The pass takes only a bare array for a constant string.
    static constexpr char kText[] = {kList.text[kIndices]..., '\0'};
    const Line line{format.line};
    if constexpr (kViews == 0) {
      hostrpc::print(line, format.file, stream, format.text, kText, words...);
    } else if constexpr (kViews <= kNamedViews) {
      hostrpc::print(line, format.file, stream, format.text, text_of(views[0]), views[0].iov_len,
                     text_of(views[1]), views[1].iov_len, text_of(views[2]), views[2].iov_len,
                     text_of(views[3]), views[3].iov_len, kText, words...);
    } else {
      hostrpc::print(line, format.file, stream, format.text, views, kViews, kText, words...);
    }
  }
};

// A Stream of nullptr_t stands for stdout.
template <bool kHasNewline, typename Stream, typename... Arguments>
HOSTRPC_TRANSPARENT inline void print_by_call(Stream stream, const Format &format,
                                              const Arguments &...arguments) {
  const Value values[] = {value_of(arguments)..., {}};
  using Print = OrdinaryPrint<kHasNewline, kTypeOf<Arguments>...>;
  if constexpr (detail::kSame<Stream, FILE *>) {
    Print::send(stream, format, values);
  } else {
    Print::send(stdout, format, values);
  }
}

}  // namespace hostrpc::formatting
