#include "self_contained.cuh"

void report_from_other_file(int *values) { report_twice(values, 'b'); }
