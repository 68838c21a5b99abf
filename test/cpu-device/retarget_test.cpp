// What build_image refuses, and how it says so.
#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Support/SourceMgr.h>

#include <filesystem>
#include <string>

#include "compiler/link/cpu/image_builder.h"

namespace hostrpc::cpu {
namespace {

// Empty if the program builds.
std::string error_of(const std::string &code, const std::string &libdevice = LIBDEVICE_PATH) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const auto program = llvm::parseAssemblyString("target triple = \"nvptx64-nvidia-cuda\"\n" + code,
                                                 problem, context);
  if (!program) return "bad test: " + problem.getMessage().str();
  const std::string folder = testing::TempDir() + "hostrpc-retarget-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  auto image = build_image(*program, {LINKER_PATH, libdevice, folder});
  std::filesystem::remove_all(folder);
  return llvm::toString(image.takeError());
}

std::string kernel(const std::string &body) {
  return "define ptx_kernel void @_Z4workPi(ptr %out) {\n" + body + "\nret void\n}\n";
}

TEST(Retarget, AnUnknownIntrinsicIsNamedWithItsFunctionAndLine) {
  EXPECT_EQ(error_of(kernel("call void @_Z6helperv()") + R"(
      define internal void @_Z6helperv() !dbg !3 {
        call void @llvm.nvvm.cp.async.wait.all(), !dbg !4
        ret void
      }
      !llvm.module.flags = !{!0}
      !llvm.dbg.cu = !{!1}
      !0 = !{i32 2, !"Debug Info Version", i32 3}
      !1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug)
      !2 = !DIFile(filename: "app.cu", directory: "")
      !3 = distinct !DISubprogram(name: "helper", unit: !1, file: !2, spFlags: DISPFlagDefinition)
      !4 = !DILocation(line: 12, scope: !3))"),
            "the CPU device does not support 'llvm.nvvm.cp.async.wait.all', used in function "
            "'helper()' at app.cu:12");
}

TEST(Retarget, UnknownInlinePtxIsQuoted) {
  EXPECT_EQ(error_of(kernel(R"(call void asm sideeffect "membar.gl; pmevent 1;", ""())")),
            "the CPU device does not support the inline PTX 'pmevent 1', used in "
            "function 'work(int*)'");
}

TEST(Retarget, NoPartOfAnInstructionIsIgnored) {
  for (const std::string ptx :
       {"bar.sync 1, 64", "add.relu.s32 r, r, r", "add.s32 r, r", "add.s32 r, r, undeclared",
        "ld.param.u32 r, [r]", "ld.u32 r, []", "mov.b32 r, {}", "mov.b32 {r, r, r}, r",
        "add.bf16x2 r, r, r", "setp.nan.s32 r, r, r", "@q trap", "bra nowhere",
        ".reg .v2 .b32 v"}) {
    EXPECT_EQ(error_of(kernel("call void asm sideeffect \".reg .b32 r; " + ptx + ";\", \"\"()")),
              "the CPU device does not support the inline PTX '" + ptx +
                  "', used in function 'work(int*)'");
  }
}

TEST(Retarget, AnUnknownInstructionIsReportedOnce) {
  EXPECT_EQ(error_of(kernel(R"(call void asm sideeffect "pmevent 1;", ""()
                               call void asm sideeffect "pmevent 2;", ""())")),
            "the CPU device does not support the inline PTX 'pmevent 1', used in "
            "function 'work(int*)'");
}

TEST(Retarget, TheCLibraryCannotBeImported) {
  EXPECT_EQ(error_of("declare i32 @puts(ptr)\n" + kernel("call i32 @puts(ptr %out)")),
            "the CPU device does not support 'puts', used in function 'work(int*)'");
  EXPECT_EQ(error_of("@stderr = external global ptr\n@stream = global ptr @stderr"),
            "the CPU device does not support 'stderr', used in the initialiser of 'stream'");
}

TEST(Retarget, ACallThatCodeGenerationAddsIsCheckedToo) {
  EXPECT_EQ(error_of(kernel(R"(%x = load fp128, ptr %out
                               %y = fmul fp128 %x, %x
                               store fp128 %y, ptr %out)")),
            "the CPU device does not support '__multf3', which the generated code calls");
}

TEST(Retarget, WhatNoKernelReachesIsNoError) {
  EXPECT_EQ(error_of(kernel("") + R"(declare i32 @puts(ptr)
                                     define void @unused() { call i32 @puts(ptr null) ret void })"),
            "");
}

TEST(Retarget, TooMuchSharedMemoryIsRefused) {
  EXPECT_EQ(error_of("@tile = internal addrspace(3) global [49153 x i8] undef\n" +
                     kernel("store i8 1, ptr addrspace(3) @tile")),
            "kernel 'work(int*)' uses more than 49152 bytes of shared memory");
}

TEST(Retarget, AMissingLibdeviceIsNamed) {
  const std::string code = "declare i32 @__nv_popc(i32)\n" + kernel("call i32 @__nv_popc(i32 1)");
  EXPECT_EQ(error_of(code), "");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "cannot read absent.bc", error_of(code, "absent.bc"));
}

}  // namespace
}  // namespace hostrpc::cpu
