#include "host-rt/modules/named_functions.h"

#include <algorithm>

#include "host-rt/base/loader.h"

namespace hostrpc::modules {
namespace {

// Only a hash table tells how long the table of symbols is.
size_t count_symbols(const LoadedObject &object) {
  if (const auto *table = object.dynamic_table<uint32_t>(DT_HASH)) return table[1];
  const auto *table = object.dynamic_table<uint32_t>(DT_GNU_HASH);
  if (table == nullptr) return 0;
  const uint32_t first_hashed = table[1];
  const std::span buckets(table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table), table[0]);
  uint32_t last = buckets.empty() ? 0 : std::ranges::max(buckets);
  if (last < first_hashed) return first_hashed;
  const uint32_t *chains = buckets.data() + buckets.size();
  while ((chains[last - first_hashed] & 1) == 0) ++last;
  return last + 1;
}

// A library's functions are listed ahead of any call. A service thread cannot look one up: that
// takes the loader's lock, which a thread may hold while it waits for the calling kernel.
std::vector<std::string> functions_defined_by(SharedLibrary library) {
  link_map *map = nullptr;
  if (dlinfo(library.handle, RTLD_DI_LINKMAP, static_cast<void *>(&map)) != 0) return {};
  std::vector<std::string> names;
  for_each_loaded_object([&](const LoadedObject &object) {
    if (object.dynamic_section().data() != map->l_ld) return;
    for (const auto &symbol :
         std::span(object.dynamic_table<ElfW(Sym)>(DT_SYMTAB), count_symbols(object))) {
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if (symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC))
        names.emplace_back(object.dynamic_table<char>(DT_STRTAB) + symbol.st_name);
    }
  });
  return names;
}

void give_library_contract(const std::string &name, NamedFunction &function) {
  const contracts::Entry *entry = contracts::library().first_named(contracts::library_name(name));
  if (entry == nullptr) return;
  function.contract = *entry;
  function.is_c_library = true;
}

// A function of the user's own may share a name with the C library's.
NamedFunction function_at(const std::string &name, hostrpc_function address,
                          std::optional<Declaration> declaration) {
  static void *const c_library = SharedLibrary::if_loaded("libc.so.6").handle;
  NamedFunction function{address, std::move(declaration)};
  const auto is_found_in = [&](void *scope) {
    return dlsym(scope, name.c_str()) == reinterpret_cast<void *>(address);
  };
  // A program that is not position-independent has its own address for what it imports.
  const auto is_imported = [&] {
    Dl_info place{};
    void *symbol = nullptr;
    return dladdr1(reinterpret_cast<void *>(address), &place, &symbol, RTLD_DL_SYMENT) != 0 &&
           symbol != nullptr && static_cast<ElfW(Sym) *>(symbol)->st_shndx == SHN_UNDEF;
  };
  if (contracts::library().first_named(contracts::library_name(name)) != nullptr &&
      (is_found_in(c_library) || (is_found_in(RTLD_DEFAULT) && is_imported())))
    give_library_contract(name, function);
  return function;
}

// The type of a function of glibc's own.
std::optional<Declaration> system_declaration(const std::string &name, hostrpc_function address) {
  hostrpc_function own = nullptr;
  // A look-up in libm finds libc's functions too.
  static const SharedLibrary system = SharedLibrary::open("libm.so.6");
  return system.find(own, name.c_str()) && own == address ? glibc_declaration(name) : std::nullopt;
}

}  // namespace

NamedFunctions &NamedFunctions::instance() {
  static auto &functions = *new NamedFunctions;  // Calls may outlast any destructor.
  return functions;
}

NamedFunctions::NamedFunctions() {
  for (const auto &[text, address] : standard_functions()) {
    const Declaration declaration = parse_declarations(text).front();
    give_library_contract(declaration.name, standard_[declaration.name] = {address, declaration});
  }
}

void NamedFunctions::add_function(std::string_view declaration, hostrpc_function address) {
  const std::vector<Declaration> found = parse_declarations(declaration);
  if (found.size() != 1) throw Error("expected one declaration, such as \"int twice(int)\"");
  add({{found[0].name, function_at(found[0].name, address, found[0])}}, false);
}

void NamedFunctions::add_library(const char *file, const char *declarations) {
  const std::vector<Declaration> declared =
      parse_declarations(declarations != nullptr ? declarations : "");
  const auto library = SharedLibrary::open(file);
  if (!library) throw Error(dlerror(), HOSTRPC_ERROR_NOT_FOUND);
  const auto address_of = [library](const std::string &name) {
    hostrpc_function address = nullptr;
    library.find(address, name.c_str());
    return address;
  };
  ByName functions;
  for (const Declaration &declaration : declared) {
    const std::string &name = declaration.name;
    if (address_of(name) == nullptr)
      throw Error(std::string(file) + " has no function '" + name + "'", HOSTRPC_ERROR_NOT_FOUND);
    functions[name] = function_at(name, address_of(name), declaration);
  }
  if (declarations == nullptr) {
    for (const std::string &name : functions_defined_by(library)) {
      // An old version of a symbol may have no default one.
      const hostrpc_function address = address_of(name);
      if (address == nullptr) continue;
      functions[name] = function_at(name, address, system_declaration(name, address));
      functions[name].is_from_whole_library = true;
    }
  }
  add(functions, declarations == nullptr);
}

// A whole library yields to what is there already, as in a link.
void NamedFunctions::add(const ByName &functions, bool yields) {
  const std::lock_guard lock(mutex_);
  const auto meaning_of = [this](const std::string &name) {
    const auto known = registered_.find(name);
    if (known != registered_.end()) return static_cast<const NamedFunction *>(&known->second);
    return used_.contains(name) ? standard(name) : nullptr;
  };
  for (const auto &[name, function] : functions) {
    const NamedFunction *known = meaning_of(name);
    if (known == nullptr || yields) continue;
    if (known->address != function.address)
      throw Error("'" + name + "' already names another function", HOSTRPC_ERROR_CONFLICT);
    if (known->declaration && !known->is_from_whole_library && function.declaration &&
        known->declaration->type_text() != function.declaration->type_text()) {
      throw Error("'" + name + "' is already declared as " + known->declaration->type_text(),
                  HOSTRPC_ERROR_CONFLICT);
    }
  }
  for (const auto &[name, function] : functions) {
    if (!yields || meaning_of(name) == nullptr) registered_[name] = function;
  }
}

void NamedFunctions::add_contracts(std::string_view text) {
  const std::lock_guard lock(mutex_);
  // A set takes the lines that are right even if others are not, so this goes to a new one.
  contracts::ContractSet set;
  const auto add_text = [&set](std::string_view more) { return set.add_text("contracts", more); };
  for (const std::string &earlier : contract_texts_) add_text(earlier);
  const std::vector<contracts::Mistake> mistakes = add_text(text);
  if (!mistakes.empty()) throw Error(mistakes.front().text());
  for (const std::string &name : used_) {
    if (set.first_named(name) != nullptr && contracts_.first_named(name) == nullptr) {
      throw Error("a kernel has already called '" + name + "' without this contract",
                  HOSTRPC_ERROR_STATE);
    }
  }
  contract_texts_.emplace_back(text);
  contracts_ = std::move(set);
}

std::vector<std::string> NamedFunctions::names() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  names.reserve(registered_.size());
  for (const auto &[name, function] : registered_) names.push_back(name);
  return names;
}

std::optional<NamedFunction> NamedFunctions::use(const std::string &name) {
  const std::lock_guard lock(mutex_);
  const auto registered = registered_.find(name);
  const NamedFunction *known =
      registered != registered_.end() ? &registered->second : standard(name);
  if (known == nullptr) return std::nullopt;
  used_.insert(name);
  NamedFunction function = *known;
  if (const contracts::Entry *own = contracts_.first_named(name)) {
    function.contract = *own;
    function.is_c_library = false;
    for (const contracts::Expression *call : contracts::host_calls(*own)) {
      const auto called = registered_.find(call->name);
      const std::optional<Declaration> declaration =
          called != registered_.end() ? called->second.declaration : std::nullopt;
      if (!declaration) {
        throw Error("a count in its contract calls '" + call->name +
                    "'. Register that function too, with its declaration, before the launch");
      }
      function.count_functions[call->name] = {called->second.address, *declaration};
    }
  }
  return function;
}

const NamedFunction *NamedFunctions::standard(const std::string &name) const {
  const auto found = standard_.find(name);
  return found != standard_.end() ? &found->second : nullptr;
}

}  // namespace hostrpc::modules
