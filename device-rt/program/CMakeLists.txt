# The device's half is bitcode for the host's processor, as the program's own files are. The link
# gives both their target.
set(sources allocation.cpp calendar.cpp classes.cpp clocks.cpp descriptors.cpp mappings.cpp math.cpp
    process.cpp sorting.cpp stdio.cpp windows.cpp)
hostrpc_add_device_part(program x86_64 "${CMAKE_CURRENT_SOURCE_DIR}" "${sources}"
  -fhosted -fno-builtin -fno-convergent-functions -fno-math-errno -ffp-contract=off
  -fno-vectorize -fno-slp-vectorize -fno-pic -D__NO_INLINE__ -U_FORTIFY_SOURCE)
