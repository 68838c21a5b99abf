; Where a kernel with posted calls waits for them.
; RUN: %opt -passes=host-rpc %s | FileCheck %s --implicit-check-not='call void @__hostrpc_wait'

; A function that may block could be waiting for a release, so that kernel's output waits instead.
; RUN: sed 's/; OTHER://' %s | %opt -passes=host-rpc | FileCheck %s --check-prefix=BLOCKING
; BLOCKING-LABEL: define ptx_kernel void @returns(
; BLOCKING: call void @__hostrpc_wait_for(
; BLOCKING-LABEL: define ptx_kernel void @releases(
; BLOCKING-NOT: __hostrpc_wait
; BLOCKING-LABEL: define ptx_kernel void @ends(
target triple = "nvptx64-nvidia-cuda"

declare i32 @putchar(i32)
declare i32 @getchar()
declare void @__assertfail(ptr, ptr, i32, ptr, i64)

; CHECK-LABEL: define ptx_kernel void @returns(
; CHECK: br i1 %early, label %done, label %print
; CHECK: call void @__hostrpc_wait_for(
; CHECK: {{^}}done:
; CHECK-NEXT: ret void
define ptx_kernel void @returns(i1 %early) {
; OTHER: call i32 @getchar()
  br i1 %early, label %done, label %print
print:
  call i32 @putchar(i32 65)
  br label %done
done:
  ret void
}

; CHECK-LABEL: define ptx_kernel void @releases(
define ptx_kernel void @releases(ptr %p) {
  call i32 @putchar(i32 65)
; Nothing here is a release to the host, so the thread waits only for its own calls.
; CHECK-COUNT-3: call void @__hostrpc_wait_for(
  call void @llvm.nvvm.membar.gl()
  fence syncscope("device") seq_cst
  store atomic i32 1, ptr %p monotonic, align 4
  call void asm sideeffect "st.relaxed.sys.b32 [$0], 1;", "l"(ptr %p)
  call void asm sideeffect "fence.sc.gpu;", ""()
; CHECK: fence.sc.gpu
; CHECK-NEXT: call void @__hostrpc_wait_for_all()
  call void @llvm.nvvm.membar.sys()
; CHECK-COUNT-8: call void @__hostrpc_wait_for_all()
  fence release
  store atomic i32 1, ptr %p release, align 4
  atomicrmw xchg ptr %p, i32 1 seq_cst
  cmpxchg ptr %p, i32 0, i32 1 release monotonic
  call void asm sideeffect "st.release.sys.b32 [$0], 1;", "l"(ptr %p)
  call void asm sideeffect "{ red.add.acq_rel.sys.u32 [$0], 1; }", "l"(ptr %p)
  call void asm sideeffect "fence.sc.sys;", ""()
  call void asm sideeffect "membar.sys;", ""()
  unreachable
}

; CHECK-LABEL: define ptx_kernel void @ends(
; CHECK-COUNT-4: call void @__hostrpc_wait_for(
define ptx_kernel void @ends() {
  call i32 @putchar(i32 65)
  call void asm sideeffect "exit;", ""()
  call void asm sideeffect "trap;", ""()
  call void @__assertfail(ptr null, ptr null, i32 0, ptr null, i64 1)
  call void @llvm.trap()
  unreachable
}

; An exit that may not be taken leaves the return its wait.
; CHECK-LABEL: define ptx_kernel void @may_exit(
; CHECK: call void @__hostrpc_wait_for(
; CHECK: @p exit
; CHECK: call void @__hostrpc_wait_for(
; CHECK: ret void
define ptx_kernel void @may_exit() {
  call void asm sideeffect "@p exit;", ""()
  call i32 @putchar(i32 65)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}

; Calls through pointers keep their parameters.
; CHECK-LABEL: define void @callback() {
define void @callback() {
  call i32 @putchar(i32 65)
  ret void
}

; CHECK-LABEL: define ptx_kernel void @stores_pointer(
define ptx_kernel void @stores_pointer(ptr %p) {
  store ptr @callback, ptr %p
  ret void
}
