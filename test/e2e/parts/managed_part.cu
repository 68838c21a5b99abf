#include "managed_part.h"

__managed__ int elsewhere = 20;
__managed__ int Settings::level = 50;
static __managed__ int own = 200;

static __global__ void add_here() {
  elsewhere += 2, everywhere += 2, one_for_each<int> += 2, Settings::level += 2, own += 2;
}

void add_in_other_file() { add_here<<<1, 1>>>(); }
int other_files_own() { return own; }
