/* The calling side: ring.h, exchange.h and the three kinds of call in hostrpc/device. */

/* wire::DeviceState */
byte next_position;
byte known_consumed;
bool is_polling;
bool is_held[MAILBOXES];
byte replies[MAILBOXES];

/* What a warp's first lane finds out, and hands to the other by a shuffle. */
typedef Group {
  byte kind;
  byte mailbox;
  byte start;
  byte arrivals
};
Group groups[WARPS];

#define group groups[warp]
#define leads (rank == 0)
#define own_id call_id(warp, call)
#define own_end (group.start + length_of(own_id))

/* A shuffle or a warp barrier. It makes no store land. */
inline meet() {
  atomic {
    group.arrivals++;
    meetings++;
    group.arrivals >= meetings * lanes_of(warp)
  }
}

inline await_consumed(position) {
  do
  :: known_consumed >= position -> break
  :: d_step { !is_polling && consumed > known_consumed -> is_polling = true; seen = consumed };
     known_consumed = (seen > known_consumed -> seen : known_consumed);
     atomic {
#ifndef BUG_POLLER_KEEPS_FLAG
       is_polling = false;
#endif
       if
       :: seen >= position -> seen = 0; break
       :: else -> seen = 0
       fi
     }
  od
}

/* Any that is free. The real queue only narrows the choice. */
inline take_mailbox() {
  if
  :: d_step { !is_held[0] -> is_held[0] = true; group.mailbox = 0 }
#if MAILBOXES > 1
  :: d_step { !is_held[1] -> is_held[1] = true; group.mailbox = 1 }
#endif
  fi
}

inline take_words() {
  d_step {
    leads;
    group.start = next_position;
    next_position = own_end;
    posted_due = posted_due | (group.kind == POSTED) << group.start
  };
#ifndef BUG_NO_WAIT_FOR_ROOM
  await_consumed(own_end - RING)
#endif
}

inline put(position, payload) {
  d_step {
    check(no_overwrite, position < copied_out + RING);
    store(ring_word(position), tagged(position, payload))
  }
}

/* A lone lane takes its ticket before it knows whether it has a mailbox. If it has, the call is like
 * any other. */
inline lose_attempt() {
  take_words();
#ifndef BUG_LOST_TICKET_LEFT_EMPTY
  atomic {
    put(group.start, header_for(own_id, 0, CANCELLED));
    put(group.start + 1, value_for(own_id, 0))
  }
#endif
}

inline open_call() {
  atomic {
    if
    :: (KINDS) & POSTED -> group.kind = POSTED
    :: (KINDS) & SCALAR -> group.kind = SCALAR
    :: (KINDS) & STAGED -> group.kind = STAGED
    fi
  };
#ifdef BUG_TICKET_BEFORE_MAILBOX
  take_words();
#else
  if
  :: is_lone_scalar(own_id, group.kind) && is_held[0] -> lose_attempt()
  :: true
  fi;
#endif
  if
  :: group.kind != POSTED -> take_mailbox()
  :: else -> group.mailbox = 0
  fi
}

#define own_staging staging(group.mailbox, rank)

inline stage_input() {
  d_step { store(own_staging, input_for(own_id)) };
#ifndef BUG_NO_PAYLOAD_FENCE
  /* A real fence also waits for the lane's earlier ring words, which nothing relies on. */
  has_landed(own_staging)
#endif
}

#define own_tag reply_tag(replies[group.mailbox])
#define low pinned[reply_low(group.mailbox, rank)]
#define high pinned[reply_high(group.mailbox, rank)]
#ifdef BUG_ONE_REPLY_TAG
#define has_reply (tag_in(low) == own_tag)
#else
#define has_reply (tag_in(low) == own_tag && tag_in(high) == own_tag)
#endif

/* The lone lane's output comes in the cell that a second lane would have. */
#define output_low pinned[reply_low(group.mailbox, 1)]
#define output_high pinned[reply_high(group.mailbox, 1)]
#define has_output_cell is_lone_scalar(own_id, group.kind)
#ifdef BUG_OUTPUT_CELL_UNCHECKED
#define has_output true
#else
#define has_output (tag_in(output_low) == own_tag && tag_in(output_high) == own_tag)
#endif

inline read_output() {
  check(output_intact, group.kind != STAGED || pinned[own_staging] == output_for(own_id))
}

inline await_reply() {
#ifdef BUG_NO_ACQUIRE_FENCE
  d_step { group.kind != POSTED -> read_output() }; /* The load may then pass the poll. */
#endif
  d_step {
    group.kind != POSTED && has_reply && (!has_output_cell || has_output);
    check(reply_intact, low == reply_for(own_tag, own_id) && high == low);
    check(output_intact, !has_output_cell || (output_low == low && output_high == low))
  }
}

/* A lane's fence waits only for its own words. */
#define own_words_have_landed \
  (has_landed(ring_word(receipt + rank)) && (!leads || has_landed(ring_word(receipt - 1))))

inline finish_posted() {
#if defined(BUG_NO_DELIVERY_FENCE)
  group.kind == POSTED -> meet();
#elif defined(BUG_DELIVERY_FENCE_AFTER_SYNC)
  group.kind == POSTED -> meet();
  own_words_have_landed;
#else
  group.kind == POSTED && own_words_have_landed -> meet();
#endif
#ifdef KILL
  returned = returned | 1 << own_id;
#endif
  call++
}

inline finish_call() {
#ifndef BUG_NO_SYNC_BEFORE_GIVING_BACK
  meet();
#endif
  if
  :: leads -> replies[group.mailbox]++; is_held[group.mailbox] = false
  :: else
  fi;
  call++
}

/* An atomic block has at most one step whose time another thread could tell. Making a store early
 * hides nothing, as it can still land late. */
proctype lane(byte warp; byte rank) provided (!dead) {
  byte call, meetings, seen;
  byte receipt; /* A position in the last posted message, plus one. */
  do
  :: atomic {
       call < CALLS;
       if :: leads -> open_call() :: else fi;
       meet();
       if :: group.kind == STAGED -> stage_input() :: else fi
     };
#ifndef BUG_TICKET_BEFORE_MAILBOX
     if :: take_words() :: !leads fi;
#endif
     atomic {
       meet();
       if :: leads -> put(group.start, header_for(own_id, group.mailbox, group.kind)) :: else fi;
       put(group.start + 1 + rank, value_for(own_id, rank));
       receipt = (group.kind == POSTED -> group.start + 1 : receipt)
     };
     if
     :: atomic { finish_posted() }
     :: await_reply();
        /* A plain store, which may take the cached position back. */
        atomic { known_consumed = (leads -> own_end : known_consumed); read_output() };
        atomic { finish_call() }
     fi
  :: call == CALLS -> break
  od;
#ifndef BUG_NO_WAIT_AT_EXIT
  /* Each lane for itself, as when they have diverged. */
  await_consumed(receipt);
#endif
  atomic {
    check(done_at_exit, (served & calls_of(warp)) == calls_of(warp));
    lanes_ended++
  }
}
