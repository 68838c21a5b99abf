#include "compiler/link/cuda/imports.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include "compiler/common/cuda_calls.h"
#include "compiler/common/installation.h"
#include "compiler/common/self_contained.h"
#include "compiler/link/codegen/code_generation.h"
#include "compiler/link/cuda/platform.h"
#include "compiler/pass/ir/bitcode.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

constexpr StringLiteral kWrap = "__wrap_";
constexpr StringLiteral kReal = "__real_";
constexpr StringLiteral kRuntimeNames = "^(__)?cuda";
constexpr StringLiteral kDriverNames = "^cu[A-Z]";

struct Library {
  std::string path;
  std::string title;
  std::set<std::string> functions = {};
};

Expected<Library> read_library(const std::string &path, const Twine &title, StringRef pattern) {
  auto file = object::ObjectFile::createObjectFile(path);
  if (!file) return createFileError(path, file.takeError());
  const auto *elf = dyn_cast<object::ELF64LEObjectFile>(file->getBinary());
  if (elf == nullptr) return createStringError(path + " is not a shared library");
  Library library{path, title.str()};
  const Regex wanted(pattern);
  for (const object::ELFSymbolRef &symbol : elf->getDynamicSymbolIterators()) {
    const StringRef name = expectedToOptional(symbol.getName()).value_or("");
    const bool is_defined = (cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined) == 0;
    if (is_defined && symbol.getELFType() == ELF::STT_FUNC && wanted.match(name))
      library.functions.insert(name.str());
  }
  return library;
}

// The toolkit's libcudart.so.N.
Expected<std::string> find_shared_runtime(const std::string &toolkit) {
  const Regex wanted("^libcudart\\.so\\.[0-9]+$");
  for (const char *folder : {"/lib64", "/lib"}) {
    std::error_code failure;
    for (sys::fs::directory_iterator file(toolkit + folder, failure), end; !failure && file != end;
         file.increment(failure)) {
      if (wanted.match(sys::path::filename(file->path()))) return file->path();
    }
  }
  return createStringError("the CUDA toolkit in '" + toolkit + "' has no libcudart.so");
}

// LLVM would give each member of a group a section, which makes the object four times as large.
StringRef section_for(const GlobalObject &object) {
  const auto *variable = dyn_cast<GlobalVariable>(&object);
  if (variable == nullptr) return ".text.hostrpc_imports";
  const bool is_read_only =
      variable->isConstant() && !variable->getInitializer()->needsRelocation();
  return is_read_only ? ".rodata.hostrpc_imports" : ".data.hostrpc_imports";
}

class Thunks {
 public:
  explicit Thunks(Module &module) : module_(module), builder_(module.getContext()) {}

  // The tables are those of host-rt/hooks/cuda/imports.cpp. With `may_be_linked`, a link that has
  // the library and wraps a hooked call supplies that call.
  void add(const Library &library, bool may_be_linked = false) {
    Type *pointer = builder_.getPtrTy();
    StructType *row = StructType::get(pointer, pointer, pointer, pointer);
    GlobalVariable *imports = table(ArrayType::get(row, library.functions.size()));
    Constant *fields = ConstantStruct::getAnon(
        {text(library.path), text(sys::path::filename(library.path)), text(library.title), imports,
         builder_.getInt64(library.functions.size())});
    GlobalVariable *head = table(fields->getType());
    head->setInitializer(fields);

    std::vector<Constant *> rows;
    for (const std::string &name : library.functions) {
      Function *thunk = start_thunk();
      Value *import = builder_.CreateConstInBoundsGEP1_64(row, imports, rows.size());
      LoadInst *target = builder_.CreateAlignedLoad(pointer, import, Align(sizeof(void *)));
      target->setAtomic(AtomicOrdering::Acquire);
      jump(target, import);
      const bool is_hooked = publish(*thunk, name);
      rows.push_back(ConstantStruct::get(
          row, {first_call(), text(name), head,
                is_hooked && may_be_linked ? linked(name) : Constant::getNullValue(pointer)}));
    }
    imports->setInitializer(ConstantArray::get(cast<ArrayType>(imports->getValueType()), rows));
  }

  // Everything so far goes into a group, of which a link keeps one copy.
  void close_group(StringRef name) {
    Comdat *group = module_.getOrInsertComdat(name);
    new GlobalVariable(module_, builder_.getInt8Ty(), true, GlobalValue::WeakAnyLinkage,
                       builder_.getInt8(0), name);
    for (GlobalObject &object : module_.global_objects()) {
      if (object.isDeclaration() || object.getName() == self_contained::kMismatchSymbol ||
          !grouped_.insert(&object).second)
        continue;
      object.setComdat(group);
      object.setSection(section_for(object));
      object.setUnnamedAddr(
          GlobalValue::UnnamedAddr::None);  // Or a string is put apart, to be merged.
      if (object.hasLocalLinkage()) continue;
      object.setLinkage(GlobalValue::WeakAnyLinkage);
      if (!object.hasHiddenVisibility()) object.setVisibility(GlobalValue::ProtectedVisibility);
    }
    first_call_ = nullptr;
  }

 private:
  // A thunk passes on whatever is in the registers, and its import in the one for a static chain.
  FunctionType *thunk_type() {
    return FunctionType::get(builder_.getVoidTy(), builder_.getPtrTy(), true);
  }

  Function *start_thunk() {
    Function *thunk = Function::Create(thunk_type(), GlobalValue::PrivateLinkage, "", module_);
    thunk->addFnAttr("thunk");
    thunk->addFnAttr(Attribute::NoUnwind);
    thunk->addParamAttr(0, Attribute::Nest);
    builder_.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", thunk));
    return thunk;
  }

  void jump(Value *target, Value *import) {
    CallInst *call = builder_.CreateCall(thunk_type(), target, import);
    call->addParamAttr(0, Attribute::Nest);
    call->setTailCallKind(CallInst::TCK_MustTail);
    builder_.CreateRetVoid();
  }

  Function *first_call() {
    if (first_call_ != nullptr) return first_call_;
    first_call_ = start_thunk();
    Value *import = first_call_->getArg(0);
    jump(builder_.CreateCall(module_.getFunction("__hostrpc_bind"), import), import);
    return first_call_;
  }

  // Gives the name to the call's hook, if it has one, and otherwise to the thunk.
  bool publish(Function &thunk, const std::string &name) {
    Function *hook = module_.getFunction(kWrap.str() + name);
    if (hook != nullptr) replace_declaration(kReal.str() + name, thunk);
    GlobalAlias *alias =
        GlobalAlias::create(GlobalValue::WeakAnyLinkage, "", hook != nullptr ? hook : &thunk);
    alias->setVisibility(GlobalValue::ProtectedVisibility);
    // A program that loads the driver itself may give its names to function pointers.
    const bool is_drivers = name.starts_with("cu") && !name.starts_with("cuda");
    replace_declaration(name, is_drivers ? cast<Constant>(thunk) : *alias);
    alias->setName(name);
    return hook != nullptr;
  }

  void replace_declaration(const std::string &name, Constant &definition) {
    Function *declaration = module_.getFunction(name);
    if (declaration == nullptr) return;
    declaration->replaceAllUsesWith(&definition);
    declaration->eraseFromParent();
  }

  Constant *linked(const std::string &name) {
    return Function::Create(thunk_type(), GlobalValue::ExternalWeakLinkage, kReal + name, module_);
  }

  GlobalVariable *table(Type *type) {
    return new GlobalVariable(module_, type, false, GlobalValue::PrivateLinkage, nullptr);
  }

  Constant *text(StringRef text) { return builder_.CreateGlobalString(text, "", 0, &module_); }

  Module &module_;
  IRBuilder<> builder_;
  Function *first_call_ = nullptr;
  SmallPtrSet<GlobalObject *, 8> grouped_;
};

// The driver's functions that the hooks have or use. A link has to name the library for the others.
std::set<std::string> driver_calls_of(const Module &hooks) {
  const Regex wanted(kDriverNames);
  std::set<std::string> names;
  for (const Function &function : hooks) {
    StringRef name = function.getName();
    name.consume_front(kReal);
    if (wanted.match(name)) names.insert(name.str());
  }
  return names;
}

Error add_cuda(Thunks &thunks, const Options &options, const Module &hooks, Library runtime,
               bool for_cpu_device) {
  Library driver{"libcuda.so.1", "the CUDA driver", driver_calls_of(hooks)};
  // A toolkit may be older than a hook.
  for (const std::string &name : hooked_cuda_calls(false)) runtime.functions.insert(name);
  if (!for_cpu_device) {
    thunks.add(runtime, true);
    thunks.add(driver);
    return Error::success();
  }
  Expected<Library> device =
      read_library(options.lib_dir + "/" + kCpuDeviceLibrary.str(), "the CPU device", ".");
  if (!device) return device.takeError();
  // Were one name left to the static runtime, the link would take all of that.
  device->functions.merge(runtime.functions);
  device->functions.merge(driver.functions);
  thunks.add(*device);
  return Error::success();
}

// Two groups that differ both stay in a link, where this symbol then says what is wrong.
void forbid_other_groups(Module &module, StringRef group) {
  Constant *zero = ConstantInt::get(Type::getInt8Ty(module.getContext()), 0);
  auto *symbol = new GlobalVariable(module, zero->getType(), true, GlobalValue::ExternalLinkage,
                                    zero, self_contained::kMismatchSymbol);
  symbol->setVisibility(GlobalValue::HiddenVisibility);
  symbol->setComdat(module.getOrInsertComdat(group));
}

}  // namespace

Expected<std::string> write_imports(const Options &options, const Inputs &inputs,
                                    bool for_cpu_device, LLVMContext &context) {
  auto module = pass::read_bitcode(options.lib_dir + "/hostrpc/cuda-hooks.bc", context);
  if (!module) return module.takeError();
  Module &hooks = **module;
  Expected<std::string> runtime_path = find_shared_runtime(options.toolkit);
  if (!runtime_path) return runtime_path.takeError();
  Expected<Library> runtime = read_library(*runtime_path, "the CUDA runtime", kRuntimeNames);
  if (!runtime) return runtime.takeError();
  Expected<Library> ours = read_library(options.lib_dir + "/libhostrpc.so.0", "libhostrpc",
                                        "^(hostrpc_|__hostrpc_|__kmpc_host_rpc_)");
  if (!ours) return ours.takeError();

  Thunks thunks(hooks);
  thunks.add(*ours);
  if (Error error = add_cuda(thunks, options, hooks, *runtime, for_cpu_device)) return error;
  // A library's hooks may lead to its own static runtime, so nothing else may bind to them.
  for (Function &function : hooks) {
    if (options.is_for_library && function.getName().starts_with(kWrap))
      function.setVisibility(GlobalValue::HiddenVisibility);
  }
  const std::string group = self_contained::group_name(
      for_cpu_device ? StringRef(kCpuArch) : sys::path::filename(*runtime_path));
  thunks.close_group(group);
  forbid_other_groups(hooks, group);

  if (inputs.call_llvm_openmp) {
    // With GCC's entry points too, as the program's threads must all be one runtime's.
    Expected<Library> openmp = read_library(llvm_openmp_library(), "LLVM's OpenMP runtime",
                                            "^(GOMP_|omp_|kmp_|__kmpc_([^a]|a[^t]))");
    if (!openmp) return openmp.takeError();
    thunks.add(*openmp);
    thunks.close_group("__hostrpc_openmp_imports");
  }

  auto machine = create_machine(hooks, "", "");
  if (!machine) return machine.takeError();
  (*machine)->setOptLevel(CodeGenOptLevel::Less);
  const std::string path = options.work_file("imports.o");
  if (Error error = write_code(hooks, **machine, CodeGenFileType::ObjectFile, path)) return error;
  return path;
}

}  // namespace hostrpc::link
