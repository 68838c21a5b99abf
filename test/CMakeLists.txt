find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(cpu-device)
add_subdirectory(device-libc)
add_subdirectory(e2e)
add_subdirectory(lit)
add_subdirectory(unit)
