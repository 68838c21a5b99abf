# The device's half is bitcode for the host's processor, as the program's own files are. The link
# gives both their target.
set(options -fhosted -fno-builtin -fno-math-errno -ffp-contract=off -fno-vectorize
    -fno-slp-vectorize -fno-pic -D__NO_INLINE__ -U_FORTIFY_SOURCE)
set(sources allocation.cpp calendar.cpp classes.cpp clocks.cpp descriptors.cpp generators.cpp
    jumps.cpp mappings.cpp math.cpp process.cpp sorting.cpp stdio.cpp windows.cpp)
hostrpc_add_device_part(program x86_64 "${CMAKE_CURRENT_SOURCE_DIR}" "${sources}" ${options}
  -fno-convergent-functions)

set(sources atomics.cpp constructs.cpp locks.cpp loops.cpp mutexes.cpp regions.cpp routines.cpp
    sleeping.cpp tasks.cpp workers.cpp)
hostrpc_add_device_part(regions x86_64 "${CMAKE_CURRENT_SOURCE_DIR}/openmp" "${sources}" ${options})
