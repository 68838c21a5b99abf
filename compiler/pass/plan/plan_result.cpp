// Decides how a call's result comes back, and which pointers to host memory the kernel gets copies
// for.
#include "compiler/common/records.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/plan/result_members.h"
#include "compiler/pass/plan/site_contracts.h"

namespace hostrpc::pass {
namespace {

void plan_contracted_result(const FoundCall &found, Result result, Site &site, CallTable &table,
                            Diagnostics &diagnostics) {
  const Callee &callee = found.callee;
  CallShape &shape = site.shape;
  shape.result = result;
  if (result == Result::kValue) return;
  table.require(Image::kResultMemory);
  shape.frees_result = found.instruction->hasFnAttr(kMovesResult);
  shape.result_is_reused = callee.use.result_is_reused || shape.frees_result;
  if (const llvm::Instruction *write = callee.has_users_contract && !shape.result_is_reused
                                           ? find_write(*found.instruction)
                                           : nullptr) {
    diagnostics.error(*write, "this writes to a copy of the result of '" + site.function +
                                  "', which the host would never see; write in a host function, "
                                  "or mark the result 'reused'");
  }
}

// The rows that CallShape::num_result_members counts.
class ResultTable {
 public:
  ResultTable(const FoundCall &found, const contracts::ContractSet &side_files, CallTable &table,
              Diagnostics &diagnostics)
      : found_(found),
        callee_(found.callee),
        table_(table),
        diagnostics_(diagnostics),
        structs_(describe_structs(callee_.signature, side_files)) {}

  // Each holder is a place for Member::offset, and a struct.
  std::vector<Member> build(llvm::ArrayRef<std::pair<uint32_t, uint32_t>> holders,
                            FollowedMembers followed) {
    followed_ = std::move(followed);
    for (const auto &[place, type] : holders) {
      pointees_.emplace_back(rows_.size(), type);
      rows_.push_back({.pointer = {}, .offset = place});
    }
    // Types may point to each other, so what a pointer leads to comes after its struct.
    while (!pointees_.empty()) {
      const auto [row, type] = pointees_.pop_back_val();
      const Layout layout = layout_of(type);
      rows_[row].pointer.contract.layout = layout;
    }
    return rows_;
  }

 private:
  bool is_listed_string(uint32_t type, const ResultField &described) const {
    const contracts::Type &result = callee_.signature.result;
    return callee_.use.result_has_strings && type == result.inner && !described.is_struct() &&
           llvm::is_contained(result.string_fields, described.field.offset);
  }

  // The C library's contracts have the full sizes, so all is copied and the kernel needs no checks.
  std::optional<Member> pointer_row(MemberId id, const ResultField &described) {
    const bool is_vouched = callee_.has_library_contract || is_listed_string(id.first, described);
    Contract contract{.extent = described.extent};
    if (!is_vouched || described.extent == Extent::kNone) {
      const auto how = followed_.members.find(id);
      if (how == followed_.members.end()) return std::nullopt;
      contract.lending = Lending::kGuarded;
      contract.is_optional = how->second == Following::kCopiedIfRoom;
      if (how->second == Following::kRefused) contract.extent = Extent::kKept;
    }
    contract.size = table_.add_formula(described.size);
    return Member{{.contract = contract, .passing = Passing::kLocated}};
  }

  Layout layout_of(uint32_t type) {
    if (const auto known = layouts_.find(type); known != layouts_.end()) return known->second;
    if (const std::optional<contracts::Mistake> &mistake = structs_[type].mistake)
      diagnostics_.error(*found_.instruction,
                         cannot_forward(callee_name(*found_.instruction), mistake->text()));
    std::vector<std::pair<Member, std::optional<uint32_t>>> own;  // With what each points to.
    for (const auto [index, described] : llvm::enumerate(structs_[type].fields)) {
      const contracts::Field &field = described.field;
      std::optional<Member> row;
      if (!described.is_struct()) {
        row = pointer_row({type, index}, described);
      } else if (const Layout inner = field.inner ? layout_of(*field.inner) : Layout();
                 inner.count != 0) {
        row = Member{{.contract = {.layout = inner}}};
      }
      if (!row) continue;
      name_member(row->pointer, field);
      row->offset = field.offset;
      row->count = field.count;
      own.emplace_back(*row, described.is_struct() ? std::nullopt : field.inner);
    }
    const Layout layout{static_cast<uint32_t>(callee_.signature.structs[type].size),
                        static_cast<uint32_t>(rows_.size()), static_cast<uint32_t>(own.size())};
    for (const auto &[row, pointee] : own) {
      if (pointee) pointees_.emplace_back(rows_.size(), *pointee);
      rows_.push_back(row);
    }
    return layouts_[type] = own.empty() ? Layout() : layout;
  }

  const FoundCall &found_;
  const Callee &callee_;
  CallTable &table_;
  Diagnostics &diagnostics_;
  std::vector<ResultStruct> structs_;
  FollowedMembers followed_;
  std::vector<Member> rows_;
  std::map<uint32_t, Layout> layouts_;
  llvm::SmallVector<std::pair<size_t, uint32_t>> pointees_;
};

}  // namespace

llvm::Value *plan_result(const FoundCall &found, const HostValue &layout, Site &site,
                         CallTable &table, Diagnostics &diagnostics, AddResultMemory add_memory,
                         llvm::function_ref<contracts::Terms(contracts::Terms)> on_wire) {
  llvm::CallInst &call = *found.instruction;
  const Callee &callee = found.callee;
  const contracts::Type &type = callee.signature.result;
  const auto temporary = [&](uint64_t size, uint64_t alignment) {
    return create_local_bytes(*call.getFunction(), size, llvm::Align(alignment), "result");
  };
  const bool has_pointer_argument = llvm::any_of(site.arguments, [](const CallArgument &argument) {
    return argument.passing != Passing::kValue;
  });
  llvm::Value *memory = nullptr;
  if (layout.is_in_pieces()) {
    memory = callee.first_operand != 0 && layout.is_returned_in_memory()
                 ? call.getArgOperand(0)
                 : temporary(std::max<uint64_t>(layout.size, 8),
                             std::max<uint64_t>(layout.alignment, 8));
  }
  if (layout.is_returned_in_memory()) {
    Contract &contract = add_memory(memory, layout.size);
    contract.holds_pointers = contract.has_pointer_type = type.holds_pointers;
  } else if (layout.is_in_pieces()) {
    if (type.holds_pointers && (has_pointer_argument || call.hasFnAttr(kFollowedMembers)))
      site.shape.result = Result::kPointer;
  } else if (type.kind != contracts::Kind::kPointer || call.use_empty()) {
    return memory;
  } else if (callee.use.result) {
    plan_contracted_result(found, *callee.use.result, site, table, diagnostics);
    site.shape.result_size = table.add_formula(on_wire(callee.use.result_size));
  } else if (call.hasFnAttr(records::kStatement)) {
    // Each access through it is tested; see prepare/host_accesses.cpp.
    if (has_pointer_argument) site.shape.result = Result::kPointer;
  } else if (const std::optional<uint64_t> bytes =
                 callee.team == 0 ? bytes_read_at_once(call) : std::nullopt) {
    constexpr uint64_t kMostLoadAlignment = 32;
    site.shape.result = Result::kReadAtOnce;
    add_memory(temporary(*bytes, kMostLoadAlignment), *bytes);
  } else if (is_dereferenced(call)) {
    site.shape.result = Result::kReadPointer;
  } else if (has_pointer_argument) {
    site.shape.result = Result::kPointer;
  }
  return memory;
}

void add_result_members(const FoundCall &found, const contracts::ContractSet &side_files,
                        llvm::ArrayRef<uint32_t> first_words, Site &site, CallTable &table,
                        Diagnostics &diagnostics) {
  const Callee &callee = found.callee;
  CallShape &shape = site.shape;
  shape.releases = callee.use.releases;
  FollowedMembers followed = FollowedMembers::of(*found.instruction);
  if (callee.has_library_contract)
    followed.holders.insert(callee.use.host_parameters.begin(), callee.use.host_parameters.end());
  if (shape.result == Result::kHostBytes &&
      (callee.has_library_contract || callee.use.result_has_strings))
    followed.holders.insert(FollowedMembers::kResult);

  // The result comes first.
  std::vector<std::pair<uint32_t, uint32_t>> holders;
  for (const uint32_t holder : llvm::reverse(followed.holders)) {
    if (holder != FollowedMembers::kResult) {
      const contracts::Type &type = callee.signature.parameters[holder];
      if (type.inner) holders.emplace_back(first_words[holder], *type.inner);
      if (type.pointee.kind == contracts::Kind::kUnknown) {
        diagnostics.error(*found.instruction,
                          cannot_forward(site.function,
                                         "it gives pointers into host memory, whose types its "
                                         "caller's IR lacks; compile that with hostrpc-c++"));
      }
    } else if (const std::optional<uint32_t> type = callee.signature.result.inner) {
      const auto memory = llvm::find_if(site.arguments, [](const CallArgument &argument) {
        return argument.number == CallArgument::kResult && argument.passing == Passing::kLocated;
      });
      holders.emplace_back(
          memory != site.arguments.end() ? memory - site.arguments.begin() : CallShape::kInReply,
          *type);
    }
  }
  if (holders.empty()) return;
  const std::vector<Member> rows =
      ResultTable(found, side_files, table, diagnostics).build(holders, std::move(followed));
  llvm::append_range(site.members, rows);
  shape.num_result_members = rows.size();
  shape.num_result_holders = holders.size();
  table.require(Image::kResultMemory);
}

}  // namespace hostrpc::pass
