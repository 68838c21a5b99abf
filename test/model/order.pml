/* Calls beside what the host can see without one: a flag, and a word of pinned memory that a function
 * finds by itself. The waits are those of receipts.cpp, and the fences those of call_order.cpp.
 *
 * ring.pml shows that calls run in ticket order, so here the ring is a queue. A store to pinned
 * memory lands at any later time, unless a system fence that is ordered after it waits for it. A load
 * may give what was there at the last acquire. A macro that starts with BUG_ makes a mutant. */

#include "check.pml"

bool done_at_flag = true;  /* The calls that are ordered before a flag have run when it is seen. */
bool function_sees = true; /* The last store that is ordered before its call, and no later one. */
bool caller_sees = true;   /* What the function stored. */
bool no_deadlock = true;

mtype = { OUTPUT, UNRELATED_OUTPUT, AWAIT_FLAG, SWAP };
chan ring = [3] of { mtype };
byte next_position, consumed;

bool flag, flag_on_its_way, output_is_done;
byte box, box_on_its_way; /* 0 for no store. */
byte cached_box;
bool has_passed; /* The barrier, or the release, between two threads. */
byte running;

#define BEFORE 1
#define SWAPPED 2
#define AFTER 3

inline post(function) {
  d_step { ring!function; next_position++; receipt = next_position }
}

inline call(function) { post(function); consumed >= receipt }

inline set_flag() {
#if defined(BUG_FLAG_WAITS_FOR_ALL)
  receipt = next_position;
#endif
#ifndef BUG_NO_WAIT_AT_FLAG
  consumed >= receipt;
#endif
  flag_on_its_way = true
}

inline let_other_go_on() {
#ifndef BUG_NO_WAIT_AT_BARRIER
  consumed >= receipt;
#endif
  has_passed = true
}

proctype printer(bool sets_flag) {
  byte receipt;
  post(OUTPUT);
  if
  :: sets_flag -> set_flag()
  :: else -> let_other_go_on()
  fi;
  running--
}

proctype signaller() {
  byte receipt;
  has_passed -> set_flag();
  running--
}

proctype bystander(mtype function) {
  byte receipt;
  call(function);
  running--
}

inline use_box() {
  if
  :: check(caller_sees, cached_box == SWAPPED)
  :: box_on_its_way = AFTER
  fi
}

/* Another thread's accesses are ordered with the call by barriers, which make no store land. */
proctype caller(bool waits) {
  byte receipt;
  has_passed;
#ifndef BUG_NO_RELEASE_BEFORE_CALL
  box_on_its_way == 0;
#endif
  post(SWAP);
#ifdef BUG_NO_WAIT_AFTER_POSTING
  !waits || consumed >= receipt;
#else
  consumed >= receipt;
#endif
#ifndef BUG_NO_ACQUIRE_AFTER_CALL
  cached_box = box;
#endif
  has_passed = false;
  running--
}

proctype box_user() {
  d_step { box_on_its_way = BEFORE; cached_box = BEFORE };
  has_passed = true;
  !has_passed -> use_box();
  running--
}

proctype bus() {
  do
  :: d_step { box_on_its_way != 0 -> box = box_on_its_way; box_on_its_way = 0 }
  :: d_step { flag_on_its_way -> flag = true; flag_on_its_way = false }
  od
}

proctype server() {
  mtype function;
  do
  :: ring?function;
     if
     :: function == OUTPUT -> output_is_done = true
     :: function == AWAIT_FLAG -> flag
     :: function == SWAP -> d_step { check(function_sees, box == BEFORE); box = SWAPPED }
     :: else
     fi;
     consumed++
  od
}

proctype watcher() {
  flag -> check(done_at_flag, output_is_done)
}

init {
  atomic {
    run bus();
    run server();
    if
    :: running = 2; run printer(true); run bystander(UNRELATED_OUTPUT); run watcher()
    :: running = 3; run printer(false); run signaller(); run bystander(UNRELATED_OUTPUT);
       run watcher()
    :: running = 3; has_passed = true; run signaller(); run bystander(AWAIT_FLAG);
       run bystander(UNRELATED_OUTPUT)
    :: running = 2; run box_user(); run caller(true)
    :: running = 2; run box_user(); run caller(false)
    fi
  }
  timeout -> check(no_deadlock, running == 0)
}
