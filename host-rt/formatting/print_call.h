// One call of hostrpc::print, by whichever route it has come.
#pragma once

#include <hostrpc/detail/format_value.h>

#include <cstdio>
#include <memory_resource>
#include <string>
#include <vector>

namespace hostrpc::formatting {

// Of each call site that is hostrpc::print.
constexpr const char *kFunctionName = "hostrpc::print";

class PrintCall {
 public:
  PrintCall();
  PrintCall(const PrintCall &) = delete;
  PrintCall &operator=(const PrintCall &) = delete;
  ~PrintCall();

  void add(Type type, const Value &value) {
    types_.push_back(type);
    values_.push_back(value);
  }

  // Writes all the text at once. A call that is wrong writes none, and ends the process with a
  // message that names `place`, and `line` unless that is 0.
  void write(FILE *stream, const char *format, bool ends_line, const char *place, uint32_t line);

 private:
  void resolve(Count &count, const char *what) const;
  void append(Field field);
  void make_text(const char *format);

  bool is_kernels_;       // Rather than host code's, which may itself be running for a kernel.
  std::byte room_[2048];  // An ordinary line needs no other memory.
  std::pmr::monotonic_buffer_resource memory_{room_, sizeof room_};
  std::pmr::vector<Type> types_{&memory_};
  std::pmr::vector<Value> values_{&memory_};
  std::pmr::string text_{&memory_};
};

}  // namespace hostrpc::formatting
