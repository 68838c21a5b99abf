; The note names each host variable that is read in a loop, once.
; RUN: %opt -passes=host-rpc -disable-output %s 2>&1 | FileCheck %s --match-full-lines --implicit-check-not={{.}}
; RUN: %opt -passes='host-rpc<only=read>' -disable-output %s 2>&1 | count 0
target triple = "nvptx64-nvidia-cuda"

declare i32 @read()

; CHECK:      hostrpc: note: each of these is a round trip to the host:
; CHECK-NEXT: inner: host variable 'deep' is read in a loop; read it once before the loop, pass it as an argument, or make it __device__ or __constant__
; CHECK-NEXT: kernel: host variable 'limit' {{.*}}
; CHECK-NEXT: kernel: host variable 'scale' {{.*}}
define void @inner() {
  call i32 @read() "hostrpc-variables"="deep"
  ret void
}

define void @outer() {
  call void @inner()
  ret void
}

define void @afterwards() {
  call i32 @read() "hostrpc-variables"="after"
  ret void
}

define ptx_kernel void @kernel() {
  call i32 @read() "hostrpc-variables"="before"
  br label %loop

loop:
  call void @outer()
  call i32 @read() "hostrpc-variables"="scale,limit"
  %limit = call i32 @read() "hostrpc-variables"="limit"
  %again = icmp ne i32 %limit, 0
  br i1 %again, label %loop, label %end

end:
  call void @afterwards()
  ret void
}
