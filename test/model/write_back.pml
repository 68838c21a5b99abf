/* Host functions work on copies of device memory, and each must see what those before it wrote. The
 * host logs each call's write, lays the log over a copy that may be older, and has writes to the same
 * place applied in order.
 *
 * THREADS threads each call add() on one of two counters. After a barrier the first stores to a
 * counter and calls add() on it. After another, the others call once more.
 *
 * ring.pml shows that messages are served in ticket order, so here the ring is a queue. Device memory
 * is sequentially consistent, which the acquire after a stamp and the release before a confirmation
 * stand for. A macro that starts with BUG_ makes a mutant. */

#include "check.pml"

bool no_lost_update = true; /* At each barrier and at the end, the counters have every call's 1. */
bool sees_own_store = true;
bool no_deadlock = true;

#define CALLS (2 * THREADS)
#define OWN_VALUE 100
#define UNCONFIRMED 255

byte counters[2];
byte expected[2];
byte next_position;
byte arrivals, threads_ended;

mtype = { CALL, CONFIRM };
/* The kind, the position, the thread, the counter, the stamp, and the copy or the confirmed write. */
chan ring = [2 * THREADS] of { mtype, byte, byte, bit, byte, byte };
/* The write's place in the log, and its value. */
chan replies[THREADS] = [1] of { byte, byte };

typedef Write {
  byte thread;
  bit counter;
  byte value;
  bool is_delivered;
  byte confirmed_at
};
Write writes[CALLS];
byte logged;

inline send(kind, word) {
  d_step { ring!kind(next_position, thread, counter, stamp, word); next_position++; stamp = 0 }
}

inline add() {
#ifdef BUG_STAMP_AFTER_STAGING
  value = counters[counter];
  stamp = next_position;
#else
  stamp = next_position;
  value = counters[counter];
#endif
  send(CALL, value);
  replies[thread]?write, value;
#ifdef BUG_CONFIRMS_BEFORE_APPLYING
  send(CONFIRM, write);
  counters[counter] = value;
#else
  counters[counter] = value;
  send(CONFIRM, write);
#endif
  expected[counter]++
}

#define all_counted (counters[0] == expected[0] && counters[1] == expected[1])

inline barrier(number) {
  d_step {
    value = 0;
    write = 0;
    arrivals++;
    check(no_lost_update, arrivals < number * THREADS || all_counted)
  };
  arrivals >= number * THREADS
}

proctype caller(byte thread) {
  byte stamp, value, write;
  bit counter;
  if
  :: counter = 0
  :: thread == THREADS - 1 -> counter = 1
  fi;
  add();
  barrier(1);
  if
  :: thread == 0 ->
     d_step { counters[0] = OWN_VALUE; expected[0] = OWN_VALUE };
     add();
     check(sees_own_store, value == OWN_VALUE + 1)
  :: else
  fi;
  barrier(2);
  if
  :: thread != 0 -> add()
  :: else
  fi;
  d_step { threads_ended++; check(no_lost_update, threads_ended < THREADS || all_counted) }
}

/* UNCONFIRMED is beyond every stamp. */
#if defined(BUG_NO_OVERLAY)
#define may_be_missing(write) false
#elif defined(BUG_OVERLAY_IGNORES_STAMP)
#define may_be_missing(write) true
#else
#define may_be_missing(write) (writes[write].confirmed_at >= stamp)
#endif

inline run_function() {
  for (i : 0 .. logged - 1) {
    word = (writes[i].counter == counter && may_be_missing(i) -> writes[i].value : word)
  };
  writes[logged].thread = thread;
  writes[logged].counter = counter;
  writes[logged].value = word + 1;
  writes[logged].confirmed_at = UNCONFIRMED;
  logged++
}

inline deliver_writes() {
  for (i : 0 .. logged - 1) {
    if
    :: !writes[i].is_delivered && !is_held[writes[i].counter] ->
       replies[writes[i].thread]!i, writes[i].value;
       writes[i].is_delivered = true
    :: else
    fi;
#ifndef BUG_NO_HOLDING_BACK
    is_held[writes[i].counter] = is_held[writes[i].counter] || writes[i].confirmed_at == UNCONFIRMED
#endif
  };
  is_held[0] = false;
  is_held[1] = false
}

proctype host() {
  mtype kind;
  byte position, thread, stamp, word, i;
  bit counter;
  bool is_held[2];
  do
  :: atomic {
       ring?kind(position, thread, counter, stamp, word);
       if
       :: kind == CALL -> run_function()
       :: else -> writes[word].confirmed_at = position
       fi;
       deliver_writes();
       kind = 0; position = 0; thread = 0; counter = 0; stamp = 0; word = 0; i = 0
     }
  od
}

init {
  byte thread;
  atomic {
    run host();
    for (thread : 0 .. THREADS - 1) { run caller(thread) }
  }
  timeout -> check(no_deadlock, threads_ended == THREADS)
}
