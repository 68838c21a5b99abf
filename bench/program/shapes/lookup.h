// Monte Carlo transport's inner loop: SIZE look-ups of a material's cross sections at a random
// energy, each a binary search and an interpolation for each of its nuclides.
#pragma once

#include "shape.h"

enum { kNuclides = 48, kPoints = 2000, kChannels = 5, kMaterials = 12 };

struct Point {
  double energy;
  double sections[kChannels];
};

static inline struct Point *make_grids(void) {
  struct Point *grids = (struct Point *)allocate((size_t)kNuclides * kPoints, sizeof *grids);
  for (int i = 0; i < kNuclides * kPoints; ++i) {
    grids[i].energy = (i % kPoints + uniform(i)) / kPoints;
    for (int c = 0; c < kChannels; ++c) grids[i].sections[c] = uniform((uint64_t)i << 8 | c);
  }
  return grids;
}

// The channel that is most likely, from 1.
SHARED_CODE int look_up(const struct Point *grids, int particle) {
  const double energy = uniform(2 * (uint64_t)particle);
  const int material = (int)(uniform(2 * (uint64_t)particle + 1) * (int)kMaterials);
  double totals[kChannels] = {0};
  for (int nuclide = material; nuclide < kNuclides; nuclide += 1 + material) {
    const struct Point *low = grids + (long)nuclide * kPoints;
    for (int left = kPoints - 1; left > 1;) {
      const int half = left / 2;
      if (low[half].energy <= energy) low += half;
      left -= half;
    }
    const double part = (energy - low[0].energy) / (low[1].energy - low[0].energy);
    for (int c = 0; c < kChannels; ++c)
      totals[c] += low[0].sections[c] + part * (low[1].sections[c] - low[0].sections[c]);
  }
  int best = 0;
  double most = totals[0];
  for (int c = 1; c < kChannels; ++c) {
    if (totals[c] <= most) continue;
    best = c;
    most = totals[c];
  }
  return best + 1;
}
