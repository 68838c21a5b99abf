; Which calls are fenced, and where a thread waits for posted calls because of what the host can see.
; RUN: printf 'hostrpc-contracts 1\nrecord(value) no_wait\n' > %t.contracts
; RUN: %opt -passes='host-rpc<contracts=%t.contracts;remarks>' %s 2> %t.remarks | FileCheck %s \
; RUN:   --implicit-check-not='{{call .* @__hostrpc_(wait|release|acquire)}}'
; RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
; REMARK-DAG: 'hidden': {{.*}}fences before, for earlier stores; fences after, for later loads (the function may use pinned or managed memory; the call is cheaper if
; REMARK-DAG: 'record': {{.*}}does not wait; waits if the kernel goes on to use pinned or managed memory (
; REMARK-DAG: 'record': {{.*}}waits in spite of 'no_wait', for later accesses (
target triple = "nvptx64-nvidia-cuda"

@tally = addrspace(1) global i32 0
@tile = addrspace(3) global i32 undef

declare i32 @hidden()
declare void @record(i32)
declare i32 @putchar(i32)

; ---- Fences ----

; CHECK-LABEL: define ptx_kernel void @only_the_devices_memory(
define ptx_kernel void @only_the_devices_memory(ptr %p) {
  %local = alloca i32
  %earlier = load i32, ptr %p
  store i32 1, ptr %local
  store i32 1, ptr addrspace(1) @tally
  store i32 1, ptr addrspace(3) @tile
  %result = call i32 @hidden()
  %later = load i32, ptr addrspace(1) @tally
  store i32 %result, ptr %p
  ret void
}

; The C library finds no memory by itself.
; CHECK-LABEL: define ptx_kernel void @library(
define ptx_kernel void @library(ptr %p) {
  store i32 1, ptr %p
  %written = call i32 @putchar(i32 65)
  %later = load i32, ptr %p
  store i32 %written, ptr %p
  ret void
}

; One pair serves a run of calls.
; CHECK-LABEL: define ptx_kernel void @run_of_calls(
; CHECK: call void @__hostrpc_release()
; CHECK-COUNT-3: @__kmpc_host_rpc_wrapper_hidden
; CHECK-NEXT: call void @__hostrpc_acquire()
define ptx_kernel void @run_of_calls(ptr %p) {
  store i32 1, ptr %p
  call i32 @hidden()
  call i32 @hidden()
  call i32 @hidden()
  %later = load i32, ptr %p
  ret void
}

; CHECK-LABEL: define ptx_kernel void @has_own_fences(
define ptx_kernel void @has_own_fences(ptr %p) {
  store i32 1, ptr %p
  call void @llvm.nvvm.membar.sys()
  call i32 @hidden()
  fence seq_cst
  %later = load i32, ptr %p
  ret void
}

; The next turn's call comes after the store.
; CHECK-LABEL: define ptx_kernel void @loops(
; CHECK: call void @__hostrpc_release()
define ptx_kernel void @loops(ptr %p, i1 %again) {
  br label %turn
turn:
  %result = call i32 @hidden()
  call void asm sideeffect "st.global.b32 [$0], $1;", "l,r"(ptr %p, i32 %result)
  br i1 %again, label %turn, label %done
done:
  ret void
}

; A barrier counts only if some thread of the kernel has such an access.
; CHECK-LABEL: define ptx_kernel void @barriers(
; CHECK: call void @__hostrpc_release()
define ptx_kernel void @barriers(ptr %p, i1 %calls) {
  br i1 %calls, label %call, label %store
call:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  call i32 @hidden()
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
store:
  store i32 1, ptr %p
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}

; The other side may be in any kernel.
; CHECK-LABEL: define ptx_kernel void @device_scope(
; CHECK: call void @__hostrpc_release()
; CHECK: call void @__hostrpc_acquire()
define ptx_kernel void @device_scope() {
  %turn = load atomic i32, ptr addrspace(1) @tally syncscope("device") acquire, align 4
  call i32 @hidden()
  store atomic i32 1, ptr addrspace(1) @tally syncscope("device") release, align 4
  ret void
}

; CHECK-LABEL: define internal void @fill(
define internal void @fill(ptr %to) {
  store i32 1, ptr %to
  ret void
}

; CHECK-LABEL: define ptx_kernel void @helper_with_a_local(
define ptx_kernel void @helper_with_a_local() {
  %local = alloca i32
  call void @fill(ptr %local)
  call i32 @hidden()
  ret void
}

; ---- Flags ----

; CHECK-LABEL: define ptx_kernel void @no_flag(
; CHECK: getelementptr i32, ptr %p, i32 99
; CHECK: call void @__hostrpc_wait_for(
define ptx_kernel void @no_flag(ptr %p) {
  call i32 @putchar(i32 65)
  store i32 1, ptr %p
  atomicrmw add ptr addrspace(1) @tally, i32 1 monotonic
  store volatile i32 1, ptr addrspace(3) @tile
  call void asm sideeffect "red.shared.add.u32 [$0], 1;", "r"(i32 0)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %end = getelementptr i32, ptr %p, i32 99
  store i32 1, ptr %end
  call void asm sideeffect "", ""()
  ret void
}

; CHECK-LABEL: define ptx_kernel void @flags(
define ptx_kernel void @flags(ptr %p, ptr %q, i64 %address) {
  call i32 @putchar(i32 65)
; CHECK-COUNT-5: call i32 @__hostrpc_wait_if_host_sees(i32 %{{.*}}, ptr %p)
  store volatile i32 1, ptr %p
  store atomic i32 1, ptr %p monotonic, align 4
  atomicrmw add ptr %p, i32 1 monotonic
  cmpxchg ptr %p, i32 0, i32 1 monotonic monotonic
  call i32 @llvm.nvvm.atomic.add.gen.i.sys.i32.p0(ptr %p, i32 1)
; CHECK: call i32 @__hostrpc_wait_if_host_sees(i32 %{{.*}}, ptr %q)
  call i64 asm sideeffect "atom.exch.b64 $0, [$2], $1;", "=l,l,l"(ptr %p, ptr %q)
; CHECK: call void @__hostrpc_wait_for(
; CHECK: st.volatile
  call void asm sideeffect "st.volatile.b32 [$0], 1;", "l"(i64 %address)
; CHECK: call void @__hostrpc_wait_for(
; CHECK: bar.warp.sync
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  unreachable
}

; CHECK-LABEL: define ptx_kernel void @lets_another_kernel_go_on(
; CHECK: call void @__hostrpc_wait_for(
; CHECK: membar.gl
define ptx_kernel void @lets_another_kernel_go_on() {
  call i32 @putchar(i32 65)
  call void @llvm.nvvm.membar.gl()
  unreachable
}

; ---- A posted call whose function may use the memory ----

; CHECK-LABEL: define ptx_kernel void @checks_parameter(
; CHECK: call i32 @__kmpc_host_rpc_wrapper_record
; CHECK: call i32 @__hostrpc_wait_if_host_sees(i32 %{{.*}}, ptr %q)
; CHECK: call void @__hostrpc_acquire()
define ptx_kernel void @checks_parameter(ptr %p, ptr %q) {
  %earlier = load i32, ptr %p
  call void @record(i32 %earlier)
  store i32 1, ptr %q
  unreachable
}

; CHECK-LABEL: define ptx_kernel void @cannot_check(
; CHECK: call void @__kmpc_host_rpc_wrapper_record
define ptx_kernel void @cannot_check(ptr %p) {
  %q = load ptr, ptr %p
  call void @record(i32 1)
  store i32 1, ptr %q
  ret void
}
