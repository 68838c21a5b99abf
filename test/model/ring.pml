/* A model of the ring protocol; see docs/internals/verification.md. CMakeLists.txt sets the bounds:
 *
 *   RING       words in the ring          CALLS   by each warp, at most 4
 *   TAGS       lap tags, at most 4        KINDS   those that each call chooses from
 *   MAILBOXES  1 or 2                     KILL    if defined, the kernel dies at some step
 *
 * A macro that starts with BUG_ makes a mutant.
 *
 * A loop that spins is a statement that blocks until an iteration would change something. So every
 * run is finite, and a thread that would spin for ever is seen as a deadlock. */

#define POSTED 1
#define SCALAR 2
#define STAGED 4
#define CANCELLED 3 /* Only in a header. */

/* The first warp calls with two lanes and the second with one, so messages differ in length. */
#define WARPS 2
#define ALL_LANES 3
#define lanes_of(warp) (2 - (warp))

#define call_id(warp, call) ((warp) * 4 + (call))
#define warp_of(id) ((id) / 4)
#define length_of(id) (1 + lanes_of(warp_of(id)))
/* It stands for both kinds of small call: one with only values, and one whose output comes in cells. */
#define is_lone_scalar(id, kind) (lanes_of(warp_of(id)) == 1 && (kind) == SCALAR)

bool dead;      /* No lane takes another step. */
bool abandoned; /* The host knows it. */

#include "check.pml"
#include "wire.pml"
#include "properties.pml"
#include "pinned.pml"
#include "device.pml"
#include "host.pml"

init {
  atomic {
    run bus();
    run lane(0, 0);
    run lane(0, 1);
    run lane(1, 0);
    run consumer();
    run server(0);
#if MAILBOXES > 1
    run server(1);
#endif
  }
#ifdef KILL
  dead = true;
  ring_is_quiet -> abandoned = true;
#endif
  timeout -> check_the_end()
}
