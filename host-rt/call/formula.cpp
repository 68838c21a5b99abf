#include "host-rt/call/formula.h"

#include <optional>
#include <utility>

#include "common/contracts/evaluate.h"
#include "host-rt/base/address_space.h"
#include "host-rt/base/fatal.h"
#include "host-rt/call/invoke.h"

namespace hostrpc {
namespace {

// While a count's function runs, its thread is in the owner's call: for the watchdog, for exit, and
// for the message about a fault.
class CountCall : public Serving {
 public:
  explicit CountCall(const CallSite &site)
      : Serving{site, {}, {}},
        no_arguments_(site.shape.num_arguments),
        outer_(std::exchange(serving, this)),
        outer_site_(activity.site.load(std::memory_order_relaxed)) {
    invocation.arguments = no_arguments_.data();
    activity.site.store(&site, std::memory_order_relaxed);
    activity.begin_call();
  }
  CountCall(const CountCall &) = delete;
  CountCall &operator=(const CountCall &) = delete;
  ~CountCall() {
    serving = outer_;
    activity.site.store(outer_site_, std::memory_order_relaxed);
  }

 private:
  std::vector<uint64_t> no_arguments_;
  Serving *outer_;
  const CallSite *outer_site_;
};

// Integers and pointers go in the same registers, and a function ignores those that it lacks.
__attribute__((no_sanitize("undefined"))) uint64_t call(uint64_t function,
                                                        const contracts::CallOperands &words) {
  using Function = uint64_t(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
  return reinterpret_cast<Function *>(function)(words[0], words[1], words[2], words[3], words[4],
                                                words[5]);
}

[[noreturn]] void refuse(FormulaOwner owner, const std::string &problem) {
  fatal((owner.site != nullptr ? about(*owner.site) : "") +
        (owner.argument != nullptr ? about(*owner.argument) : "the result ") + problem);
}

uint64_t ask_host(const Image &image, std::span<const Term> terms, size_t index,
                  const contracts::CallOperands &operands, FormulaOwner owner) {
  if (terms[index].op == Term::kRefuse) {
    const std::string problem = "is refused by its contract: " + contracts::text_of(terms, index);
    if (owner.refusal == nullptr) refuse(owner, problem);
    if (owner.refusal->empty()) *owner.refusal = problem;
    return 0;
  }
  const KeptErrno kept;
  std::optional<CountCall> in_call;
  if (owner.site != nullptr) in_call.emplace(*owner.site);
  std::string what;
  try {
    return call(image.functions[terms[index].operand], operands);
  } catch (const std::exception &error) {
    what = std::string(": ") + error.what();
  } catch (...) {
    what = "";
  }
  refuse(owner, "has a count that calls '" + contracts::text_of(terms, index) +
                    "', which threw an exception" + what + ". Catch it in that function");
}

}  // namespace

uint64_t evaluate(const Image &image, Formula formula, const ReadTerm &read, FormulaOwner owner) {
  const std::span<const Term> terms = terms_of(image, formula);
  return contracts::evaluate(terms, read, [&](size_t i, const contracts::CallOperands &operands) {
    return ask_host(image, terms, i, operands, owner);
  });
}

int64_t evaluate_signed(const Image &image, Formula formula, const ReadTerm &read) {
  const std::span<const Term> terms = terms_of(image, formula);
  const auto ask = [&](size_t i, const contracts::CallOperands &operands) {
    return ask_host(image, terms, i, operands, {});
  };
  return static_cast<int64_t>(std::clamp<contracts::Integer>(
      contracts::Evaluator(terms, read, ask).value(), INT64_MIN, INT64_MAX));
}

}  // namespace hostrpc
