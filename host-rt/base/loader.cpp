#include "host-rt/base/loader.h"

#include "host-rt/base/fatal.h"

namespace hostrpc {

VendorTable::Symbol VendorTable::if_present(const char *name) const {
  Symbol symbol;
  library.find(symbol.address, name);
  return symbol;
}

VendorTable::Symbol VendorTable::required(const char *name) const {
  const Symbol symbol = if_present(name);
  if (library && symbol.address == nullptr)
    fatal(std::string(library_name) + " has no " + name + advice);
  return symbol;
}

}  // namespace hostrpc
