// Inline PTX that moves data: between registers, and to and from memory.
#include "compiler/link/cpu/ptx_instruction.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

// note_ptx_ordering reads these from the opcode.
void take_ordering(PtxInstruction &ptx) {
  ptx.take_any({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc"});
  ptx.take_any({"cta", "gl", "gpu", "sys"});
}

// There are no caches to steer.
void take_cache_hints(PtxInstruction &ptx) {
  ptx.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  ptx.take_all_starting("L1");
  ptx.take_all_starting("L2");
}

bool take_shared(PtxInstruction &ptx) { return !ptx.take_any({"shared", "shared::cta"}).empty(); }

Value *accessed_address(LaneBuilder &builder, PtxInstruction &ptx, size_t operand) {
  take_ordering(ptx);
  take_cache_hints(ptx);
  ptx.take("mmio");
  Value *address = ptx.read_address(operand);
  if (take_shared(ptx)) return complete_shared_address(builder, address);
  ptx.take("global");
  return address;
}

// A vector is one access of the host's too. Scans publish a value and its status in one.
PtxType take_accessed_type(PtxInstruction &ptx) {
  PtxType type = ptx.take_type();
  if (type.bits == 128) return {PtxType::kBits, 64, 2};
  if (ptx.take("v2")) type.elements *= 2;
  if (ptx.take("v4")) type.elements *= 4;
  ptx.require(type.bits >= 8 && type.bits * type.elements <= 128);
  return type;
}

Align whole_width(PtxType type) { return Align(divideCeil(type.bits * type.elements, 8)); }

// Code polls with any kind of load but the read-only one, so each must let other threads run.
void lower_load(LaneBuilder &builder, PtxInstruction &ptx) {
  const PtxType type = take_accessed_type(ptx);
  LoadInst *load = builder.CreateAlignedLoad(type.in_ir(builder.getContext()),
                                             accessed_address(builder, ptx, 1), whole_width(type));
  if (!ptx.take("nc") && ptx.name() != "ldu") {
    if (type.elements == 1) {
      load->setAtomic(AtomicOrdering::Acquire);
    } else {
      load->setVolatile(true);
    }
    note_ptx_ordering(*load, ptx.opcode());
  }
  ptx.write(0, load, type.is_signed());
}

void lower_store(LaneBuilder &builder, PtxInstruction &ptx) {
  const PtxType type = take_accessed_type(ptx);
  if (type.elements != 1 && ptx.opcode().has("release")) {
    builder.CreateFence(AtomicOrdering::Release, SyncScope::SingleThread);
  }
  Value *address = accessed_address(builder, ptx, 0);
  StoreInst *store = builder.CreateAlignedStore(ptx.read(1, type), address, whole_width(type));
  if (type.elements == 1) {
    store->setAtomic(AtomicOrdering::Release);
  } else {
    store->setVolatile(true);
  }
  note_ptx_ordering(*store, ptx.opcode());
}

void lower_read_modify_write(LaneBuilder &builder, PtxInstruction &ptx) {
  const size_t first = ptx.name() == "atom" ? 1 : 0;
  const StringRef operation =
      ptx.take_any({"add", "exch", "cas", "and", "or", "xor", "max", "min", "inc", "dec"});
  const PtxType type = ptx.take_type();
  ptx.take("noftz");
  ptx.require(type.bits <= 64);
  SmallVector<Value *> operands{accessed_address(builder, ptx, first), ptx.read(first + 1, type)};
  if (operation == "cas") operands.push_back(ptx.read(first + 2, type));
  Value *before = lower_atomic(builder, ptx.opcode(), operation, !type.is_signed(), operands);
  ptx.require(before != nullptr);
  if (before && first == 1) ptx.write(0, before, type.is_signed());
}

void lower_memory_fence(LaneBuilder &builder, PtxInstruction &ptx) {
  take_ordering(ptx);
  lower_fence(builder, ptx.opcode());
}

// An address is the same in its own space as in the generic one.
void lower_address_conversion(LaneBuilder &builder, PtxInstruction &ptx) {
  const PtxType type = ptx.take_type();
  Value *address = ptx.read(1, type);
  const bool is_to_generic = !ptx.take("to");
  if (!take_shared(ptx)) {
    ptx.require(ptx.take("global") && type.bits == 64);
  } else if (is_to_generic) {
    address = complete_shared_address(builder, address);
  }
  ptx.write(0, address);
}

void lower_space_test(LaneBuilder &builder, PtxInstruction &ptx) {
  const StringRef space = take_shared(ptx) ? "shared" : ptx.take_any({"global", "local", "const"});
  Value *is_in = lower_is_in_space(builder, space, ptx.read(1, kPtxU64));
  ptx.require(is_in != nullptr);
  if (is_in) ptx.write(0, is_in);
}

constexpr PtxRule kMemoryRules[] = {
    {"mov", [](LaneBuilder &, PtxInstruction &ptx) { ptx.write(0, ptx.read(1, ptx.take_type())); }},
    {"ld ldu", lower_load},
    {"st", lower_store},
    {"atom red", lower_read_modify_write},
    {"fence membar", lower_memory_fence},
    {"prefetch prefetchu",
     [](LaneBuilder &builder, PtxInstruction &ptx) { accessed_address(builder, ptx, 0); }},
    {"cvta", lower_address_conversion},
    {"isspacep", lower_space_test}};

}  // namespace

ArrayRef<PtxRule> ptx_memory_rules() { return kMemoryRules; }

}  // namespace hostrpc::cpu
