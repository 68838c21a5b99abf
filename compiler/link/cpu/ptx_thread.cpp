// Inline PTX in which threads meet, wait or end. Each becomes NVVM's intrinsic for the same
// instruction, which lower_intrinsics then replaces.
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/link/cpu/ptx_instruction.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

using IntrinsicChoice = std::pair<StringRef, Intrinsic::ID>;

Intrinsic::ID take_intrinsic(PtxInstruction &ptx, ArrayRef<IntrinsicChoice> choices) {
  for (const auto &[modifier, intrinsic] : choices) {
    if (ptx.take(modifier)) return intrinsic;
  }
  ptx.require(false);
  return choices[0].second;
}

void write_result(LaneBuilder &builder, PtxInstruction &ptx, Value *result) {
  if (!result->getType()->isStructTy()) return ptx.write(0, result);
  ptx.write_pair(0, builder.CreateExtractValue(result, 0), builder.CreateExtractValue(result, 1));
}

void lower_shuffle(LaneBuilder &builder, PtxInstruction &ptx) {
  ptx.require(ptx.take("sync") && ptx.take("b32"));
  const Intrinsic::ID shuffle =
      take_intrinsic(ptx, {{"idx", Intrinsic::nvvm_shfl_sync_idx_i32p},
                           {"up", Intrinsic::nvvm_shfl_sync_up_i32p},
                           {"down", Intrinsic::nvvm_shfl_sync_down_i32p},
                           {"bfly", Intrinsic::nvvm_shfl_sync_bfly_i32p}});
  write_result(builder, ptx,
               builder.CreateIntrinsic(shuffle, {ptx.read(4, kPtxU32), ptx.read(1, kPtxU32),
                                                 ptx.read(2, kPtxU32), ptx.read(3, kPtxU32)}));
}

void lower_vote(LaneBuilder &builder, PtxInstruction &ptx) {
  ptx.require(ptx.take("sync"));
  ptx.take_type();
  const Intrinsic::ID vote = take_intrinsic(ptx, {{"ballot", Intrinsic::nvvm_vote_ballot_sync},
                                                  {"all", Intrinsic::nvvm_vote_all_sync},
                                                  {"any", Intrinsic::nvvm_vote_any_sync},
                                                  {"uni", Intrinsic::nvvm_vote_uni_sync}});
  ptx.write(0, builder.CreateIntrinsic(vote, {ptx.read(2, kPtxU32), ptx.read(1, kPtxPredicate)}));
}

void lower_match(LaneBuilder &builder, PtxInstruction &ptx) {
  ptx.require(ptx.take("sync"));
  const Intrinsic::ID match = take_intrinsic(ptx, {{"any", Intrinsic::nvvm_match_any_sync_i64},
                                                   {"all", Intrinsic::nvvm_match_all_sync_i64p}});
  Value *value = builder.to_word(ptx.read(1, ptx.take_type()));
  write_result(builder, ptx, builder.CreateIntrinsic(match, {ptx.read(2, kPtxU32), value}));
}

// A count of threads would be an operand too many, so a barrier for part of a block is refused.
void lower_barrier(LaneBuilder &builder, PtxInstruction &ptx) {
  ptx.take("cta");
  ptx.take("aligned");
  if (ptx.take("sync")) {
    builder.CreateIntrinsic(
        ptx.take("warp") ? Intrinsic::nvvm_bar_warp_sync : Intrinsic::nvvm_barrier_cta_sync_all,
        {ptx.read(0, kPtxU32)});
    return;
  }
  ptx.require(ptx.take("red"));
  ptx.take_type();
  const Intrinsic::ID reduce =
      take_intrinsic(ptx, {{"popc", Intrinsic::nvvm_barrier_cta_red_popc_all},
                           {"and", Intrinsic::nvvm_barrier_cta_red_and_all},
                           {"or", Intrinsic::nvvm_barrier_cta_red_or_all}});
  ptx.write(0, builder.CreateIntrinsic(reduce, {ptx.read(1, kPtxU32), ptx.read(2, kPtxPredicate)}));
}

constexpr PtxRule kThreadRules[] = {
    {"shfl", lower_shuffle},
    {"vote", lower_vote},
    {"match", lower_match},
    {"bar barrier", lower_barrier},
    {"activemask",
     [](LaneBuilder &builder, PtxInstruction &ptx) {
       ptx.take("b32");
       ptx.write(0, builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {}));
     }},
    {"nanosleep",
     [](LaneBuilder &builder, PtxInstruction &ptx) {
       ptx.take("u32");
       builder.CreateIntrinsic(Intrinsic::nvvm_nanosleep, {ptx.read(0, kPtxU32)});
     }},
    {"exit", [](LaneBuilder &builder,
                PtxInstruction &) { builder.CreateIntrinsic(Intrinsic::nvvm_exit, {}); }},
    {"trap",
     [](LaneBuilder &builder, PtxInstruction &) { builder.CreateIntrinsic(Intrinsic::trap, {}); }}};

}  // namespace

ArrayRef<PtxRule> ptx_thread_rules() { return kThreadRules; }

}  // namespace hostrpc::cpu
