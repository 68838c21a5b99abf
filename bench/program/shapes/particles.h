// SIZE particles move in the field of some fixed masses.
//
// If there is a file `masses`, it has a line of x, y and mass for each, and `#` before a comment.
// The particles' last state goes to `state`, unless there are very many.
#pragma once

#include <math.h>

#include "shape.h"

// NOLINTBEGIN(modernize-use-nullptr): this is C too.
enum { kMostMasses = 256, kSteps = 4, kMostSaved = 10000 };

struct Mass {
  double x, y, mass;
};

struct Particle {
  double x, y, speed_x, speed_y;
};

// Returns how many there are.
static inline int read_masses(struct Mass *masses) {
  FILE *file = fopen("masses", "r");
  int count = 0;
  if (file == NULL) {
    for (; count < kMostMasses; ++count) {
      const struct Mass made = {uniform(count), uniform(count + 1000), uniform(count + 2000)};
      masses[count] = made;
    }
    return count;
  }
  for (char line[200]; count < kMostMasses && fgets(line, sizeof line, file) != NULL;) {
    struct Mass *mass = &masses[count];
    if (line[0] == '#') continue;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): as such codes do.
    if (sscanf(line, "%lf %lf %lf", &mass->x, &mass->y, &mass->mass) != 3) {
      fprintf(stderr, "masses: cannot read %s", line);
      exit(1);
    }
    ++count;
  }
  fclose(file);
  return count;
}

SHARED_CODE struct Particle make_particle(int number) {
  const struct Particle made = {uniform(3 * (uint64_t)number), uniform(3 * (uint64_t)number + 1), 0,
                                0};
  return made;
}

SHARED_CODE void push(struct Particle *particle, const struct Mass *masses, int count) {
  const double step = 1e-3;
  struct Particle own = *particle;
  for (int i = 0; i < count; ++i) {
    const double x = masses[i].x - own.x, y = masses[i].y - own.y;
    const double square = x * x + y * y + 1e-4;
    const double pull = step * masses[i].mass / (square * sqrt(square));
    own.speed_x += pull * x;
    own.speed_y += pull * y;
  }
  own.x += step * own.speed_x;
  own.y += step * own.speed_y;
  *particle = own;
}

static inline void report(const struct Particle *particles, int count) {
  const int sampled = count < 1000 ? count : 1000;
  printf("particles %llx\n",
         (unsigned long long)digest(particles + count - sampled, sampled * sizeof *particles));
  FILE *file = count <= kMostSaved ? fopen("state", "wb") : NULL;
  if (file == NULL) return;
  fwrite(particles, sizeof *particles, count, file);
  fclose(file);
}
// NOLINTEND(modernize-use-nullptr)
