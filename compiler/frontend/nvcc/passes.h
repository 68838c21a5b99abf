// The passes that give a file's device code the meaning that nvcc gives it.
#pragma once

namespace llvm {
class PassBuilder;
}

namespace hostrpc::frontend {

// nvcc's options, with its defaults.
struct Numerics {
  bool uses_fast_math = false;
  bool flushes_denormals = false;
  bool divides_precisely = true;
  bool takes_roots_precisely = true;
  bool fuses_multiply_add = true;

  bool operator==(const Numerics &) const = default;
};

// numerics.cpp. Writes the settings into each instruction, so they hold in a link with other files.
void apply_numerics_in_pipeline(llvm::PassBuilder &builder, const Numerics &numerics);

// kernel_limits.cpp. Applies __maxnreg__.
void apply_limits_in_pipeline(llvm::PassBuilder &builder);

}  // namespace hostrpc::frontend
