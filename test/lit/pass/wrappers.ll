; Both halves of the ABI, from IR that has not been through the front end.
; RUN: %opt -passes='host-rpc<host-module=%t.ll>' %s | FileCheck %s --check-prefix=DEVICE
; RUN: opt -S %t.ll | FileCheck %s --check-prefix=HOST
target triple = "nvptx64-nvidia-cuda"

@format = private constant [7 x i8] c"%d %f\0A\00"
@stderr = external addrspace(1) global ptr

declare i32 @printf(ptr, ...)
declare float @scale(i8 signext, float)
declare void @fill(ptr)
declare i32 @fflush(ptr)
declare ptr @malloc(i64)
declare float @__nv_sinf(float)

define i32 @on_device() {
  ret i32 0
}

; DEVICE: @__hostrpc_binding = addrspace(1) externally_initialized global
; DEVICE-LABEL: define ptx_kernel void @kernel(
; DEVICE: call i32 @__kmpc_host_rpc_wrapper_printf_i32_f64(i32 0, i32 1, double 2.{{.*}})
; DEVICE: call i32 @__kmpc_host_rpc_wrapper_printf_i32_f64(i32 0, i32 3, double 4.{{.*}})
; DEVICE: call i32 @__kmpc_host_rpc_wrapper_printf_i64(i32 1,
; DEVICE: call float @__kmpc_host_rpc_wrapper_scale(i32 2, i8 -1, float
; DEVICE: call void @__kmpc_host_rpc_wrapper_fill(i32 3, ptr %inside, ptr %buffer, i64 24, ptr null)
; DEVICE: load ptr, ptr addrspace(1) getelementptr {{.*}} @__hostrpc_binding, i64 40
; DEVICE: call i32 @on_device()
; DEVICE: call ptr @malloc(
; DEVICE: call float @__nv_sinf(
; DEVICE: call void @__hostrpc_wait_for(
define ptx_kernel void @kernel() {
  %buffer = alloca [24 x i8]
  call i32 (ptr, ...) @printf(ptr @format, i32 1, double 2.0)
  call i32 (ptr, ...) @printf(ptr @format, i32 3, double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, i64 5)
  call float @scale(i8 signext -1, float 1.0)
  %inside = getelementptr i8, ptr %buffer, i64 3
  call void @fill(ptr %inside)
  %stream = load ptr, ptr addrspace(1) @stderr
  call i32 @fflush(ptr %stream)
  call i32 @on_device()
  call ptr @malloc(i64 1)
  call float @__nv_sinf(float 1.0)
  ret void
}

; DEVICE-LABEL: define internal i32 @__kmpc_host_rpc_wrapper_printf_i32_f64(
; DEVICE: call i32 @__kmpc_host_rpc_send(

; DEVICE-LABEL: define internal float @__kmpc_host_rpc_wrapper_scale(
; DEVICE: [[NARROW:%.*]] = sext i8 %1 to i64
; DEVICE: bitcast float %2 to i32
; DEVICE: [[DESC:%.*]] = call ptr @__kmpc_host_rpc_get_desc(i32 %0, i32 2, ptr %arg_info)
; DEVICE: call void @__kmpc_host_rpc_add_arg(ptr [[DESC]], i64 [[NARROW]], i32 0)
; DEVICE: call void @__kmpc_host_rpc_add_arg(ptr [[DESC]], i64 {{.*}}, i32 1)
; DEVICE: call i64 @__kmpc_host_rpc_send_and_wait(ptr [[DESC]])
; DEVICE: bitcast i32 {{.*}} to float

; DEVICE-LABEL: define internal void @__kmpc_host_rpc_wrapper_fill(
; A pointer whose bytes go both ways, in a call that names its caller.
; DEVICE: store i64 71, ptr

; HOST: c"%d %f\0A\00
; HOST-LABEL: define hidden void @__kmpc_host_rpc_wrapper_printf_i32_f64(ptr %0)
; HOST: [[PRINTF:%[0-9]+]] = call ptr @__hostrpc_substitute_for(ptr @printf)
; HOST: call i32 (ptr, ...) [[PRINTF]](ptr {{.*}}, i32 {{.*}}, double {{.*}})
; HOST-LABEL: define hidden void @__kmpc_host_rpc_wrapper_scale(ptr %0)
; HOST: call i64 @__kmpc_host_rpc_get_arg(ptr %0, i32 0)
; HOST: call i64 @__kmpc_host_rpc_get_arg(ptr %0, i32 1)
; HOST: call float @scale(i8 signext
; HOST: call void @__kmpc_host_rpc_set_ret_val(ptr %0,
; HOST-LABEL: define hidden void @__kmpc_host_rpc_invoke_host_wrapper(i32 %0, ptr %1)
; HOST: switch i32 %0
; HOST: i32 2, label %[[SCALE:[0-9]+]]
; HOST: {{^}}[[SCALE]]:
; HOST-NEXT: call void @__kmpc_host_rpc_wrapper_scale(ptr %1)
