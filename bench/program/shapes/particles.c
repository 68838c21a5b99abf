#include "particles.h"

static struct Mass masses[kMostMasses];
static struct Particle *particles;
static int num_masses, count;

static void run(void) {
  for (int step = 0; step < kSteps; ++step) {
#pragma omp parallel for
    for (int i = 0; i < count; ++i) push(&particles[i], masses, num_masses);
  }
}

int main(int argc, char **argv) {
  count = size_given(argc, argv);
  num_masses = read_masses(masses);
  particles = allocate(count, sizeof *particles);
#pragma omp parallel for schedule(guided)
  for (int i = 0; i < count; ++i) particles[i] = make_particle(i);
  run();
  report(particles, count);
  time_rounds(argc, argv, run);
}
