#pragma once

extern __managed__ int elsewhere;
inline __managed__ int everywhere = 30;
template <typename T>
__managed__ T one_for_each = 40;

struct Settings {
  static __managed__ int level;
};

void add_in_other_file();
int other_files_own();
