// Variables that the host's libraries define, such as optind. Each access is a call in place.
// A kernel's way (pass/prepare/library_variables.cpp) would not do: that has a host function for
// each of a few names, while a program may use any library's variable, and its address.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/common/records.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/plan/callee.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

bool is_hosts(const Value *value) {
  if (const auto *call = dyn_cast<CallInst>(value))
    return locates_library_variable(call->getCalledOperand()->getName());
  const auto *global = dyn_cast<GlobalValue>(value);
  return global != nullptr && global->isDeclaration() && global->getName() != kEntries &&
         global->getName() != kLayout;
}

// The host can reach the program's memory too, so one candidate is enough.
bool points_to_host(const Value *pointer) {
  SmallVector<const Value *> candidates;
  getUnderlyingObjects(pointer, candidates);
  return any_of(candidates, is_hosts);
}

void copy_on_host(IRBuilder<> &builder, Value *to, Value *from, Value *bytes) {
  CallInst *copy = pass::call_runtime(builder, "__hostrpc_host_copy", builder.getVoidTy(),
                                      {to, from, builder.CreateZExt(bytes, builder.getInt64Ty())});
  const Value *variable = getUnderlyingObject(points_to_host(to) ? to : from);
  if (isa<GlobalValue>(variable))
    pass::add_attribute(*copy, records::kShownName, variable->getName());
}

// Returns the value that a load gets, and null for a store.
Value *access_in_place(IRBuilder<> &builder, Instruction &access) {
  Value *address = getLoadStorePointerOperand(&access);
  Type *type = getLoadStoreType(&access);
  if (isa<LoadInst>(access) && is_contained({"environ", "__environ"}, address->getName()))
    return pass::call_runtime(builder, "__hostrpc_host_environment", type, {});
  Value *local = pass::create_local(*access.getFunction(), type);
  Value *bytes = builder.getInt64(access.getDataLayout().getTypeStoreSize(type));
  if (auto *store = dyn_cast<StoreInst>(&access)) {
    builder.CreateStore(store->getValueOperand(), local);
    copy_on_host(builder, address, local, bytes);
    return nullptr;
  }
  copy_on_host(builder, local, address, bytes);
  Value *value = builder.CreateLoad(type, local);
  const bool is_string =
      type->isPointerTy() &&
      is_contained({"tzname", "__tzname"}, getUnderlyingObject(address)->getName());
  return is_string ? pass::call_runtime(builder, "__hostrpc_host_string", type, {value}) : value;
}

// The device has its own copies of these, and the host's printf uses the originals.
bool assigns_stream(const Instruction &instruction) {
  const auto *store = dyn_cast<StoreInst>(&instruction);
  return store != nullptr && store->getPointerOperand()->getName().starts_with("__hostrpc_c_std") &&
         store->getFunction()->getName() != "__hostrpc_run_program";
}

void lower_accesses(Function &function) {
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
    IRBuilder<> builder(instruction);
    if (auto *copy = dyn_cast<MemTransferInst>(instruction)) {
      if (!points_to_host(copy->getDest()) && !points_to_host(copy->getSource())) continue;
      copy_on_host(builder, copy->getRawDest(), copy->getRawSource(), copy->getLength());
      copy->eraseFromParent();
    } else if (const Value *address = getLoadStorePointerOperand(instruction);
               address != nullptr && points_to_host(address)) {
      replace_instruction(*instruction, access_in_place(builder, *instruction));
    } else if (assigns_stream(*instruction)) {
      builder.SetInsertPoint(instruction->getNextNode());
      builder.CreateCall(&runtime_function(*function.getParent(), "__hostrpc_streams_changed"));
    }
  }
}

bool is_read_by_library(const GlobalVariable &variable) {
  // The start of a variable's name, and a part of the names of the functions that read it.
  constexpr std::pair<StringRef, StringRef> kReaders[] = {{"opt", "getopt"},
                                                          {"argp_", "argp_"},
                                                          {"error_", "error"},
                                                          {"obstack_", "_obstack_"},
                                                          {"re_syntax_", "re_comp"}};
  const StringRef name = variable.getName();
  const auto is_read = [&](const auto &reader) {
    return name.starts_with(reader.first) &&
           any_of(*variable.getParent(), [&](const Function &function) {
             return function.isDeclaration() && function.getName().contains(reader.second);
           });
  };
  return name == "environ" || (is_in_c_library(name) && any_of(kReaders, is_read));
}

}  // namespace

bool locates_library_variable(StringRef symbol) {
  return is_contained({"__h_errno_location", "__res_state"}, symbol);
}

void adopt_variable(GlobalVariable &variable) {
  if (variable.getName() != "environ") {
    IRBuilder<> builder(variable.getContext());
    Function *constructor =
        Function::Create(FunctionType::get(builder.getVoidTy(), false),
                         GlobalValue::InternalLinkage, "initialise", variable.getParent());
    builder.SetInsertPoint(BasicBlock::Create(variable.getContext(), "", constructor));
    builder.CreateStore(variable.getInitializer(), &variable);
    builder.CreateRetVoid();
    appendToGlobalCtors(*variable.getParent(), constructor, 0);
  }
  variable.setConstant(false);
  variable.setInitializer(nullptr);
  variable.setLinkage(GlobalValue::ExternalLinkage);
}

// Natively the library uses a program's own definition of one of its variables.
void adopt_library_variables(Module &program) {
  for (GlobalVariable &variable : program.globals()) {
    if (!variable.isDeclaration() && !variable.hasLocalLinkage() && is_read_by_library(variable))
      adopt_variable(variable);
  }
}

void lower_host_variables(Module &program) { for_each(program, lower_accesses); }

}  // namespace hostrpc::program
