// Turns the bytes of all accesses through one pointer into a few pieces.
#pragma once

#include "common/contracts/footprint.h"
#include "compiler/summary/ranges/bounds.h"

namespace hostrpc::summary {

struct UsedBytes : Bytes {
  bool is_read = false;
  bool is_written = false;
  bool is_sure = false;  // Every call that returns writes all of them.
};

// Where an assumption can fail, a last piece then covers every offset, and no piece is sure.
contracts::Pieces make_pieces(std::vector<UsedBytes> used, Assumptions &assumptions);

}  // namespace hostrpc::summary
