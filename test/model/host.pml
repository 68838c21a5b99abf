/* The serving side: ring.cpp, channel.cpp and waiting_calls.cpp of host-rt. The consumer takes
 * messages in ticket order and runs the posted ones. Each mailbox has a server, which answers
 * whenever it likes; one service thread is the case in which it always does so at once. */

typedef Job {
  byte header; /* 0 for no job. */
  byte ticket
};
Job jobs[MAILBOXES];

#define word_at(position) pinned[ring_word(position)]

#if defined(BUG_NO_TAG_CHECK)
#define is_fresh(position) true
#elif defined(BUG_HOST_TAGS_DO_NOT_WRAP)
#define is_fresh(position) (tag_in(word_at(position)) == (position) / RING + 1)
#else
#define is_fresh(position) (tag_in(word_at(position)) == lap_tag(position))
#endif

#define is_header(position) (is_fresh(position) && (word_at(position) & HEADER_BIT) != 0)
#define next_id id_in(word_at(copied_out))
#define last_word (copied_out + length_of(next_id) - 1)

/* Fresh words stay as they are (no_overwrite), so one look at all of them stands for a loop. */
#ifdef BUG_ONLY_LAST_TAG_CHECKED
#define has_message (is_header(copied_out) && is_fresh(last_word))
#else
#define has_message (is_header(copied_out) && is_fresh(copied_out + 1) && is_fresh(last_word))
#endif

#if defined(BUG_SKIPS_LIVE_HOLES)
#define may_skip true
#elif defined(BUG_NEVER_SKIPS_HOLES)
#define may_skip false
#else
#define may_skip abandoned
#endif

inline take() {
  header = payload_in(word_at(copied_out));
  ticket = copied_out;
  check(message_intact, payload_in(word_at(ticket + 1)) == value_for(id_in(header), 0));
  check(message_intact, payload_in(word_at(last_word)) ==
                            value_for(id_in(header), lanes_of(warp_of(id_in(header))) - 1));
  copied_out = last_word + 1
}

/* Sets `ticket` to the position, or to 0 if there is none within a lap. */
inline find_next_header() {
  ticket = copied_out + 1;
  do
  :: ticket == copied_out + RING -> ticket = 0; break
  :: ticket < copied_out + RING && is_header(ticket) -> break
  :: else -> ticket++
  od
}

inline hand_over() {
  d_step {
    jobs[mailbox_in(header)].header == 0;
    jobs[mailbox_in(header)].header = header;
    jobs[mailbox_in(header)].ticket = ticket
  }
}

inline serve_posted() {
#if defined(BUG_RELEASE_BEFORE_POSTED_CALL)
  consumed = copied_out;
  d_step { note_call(id_in(header), ticket) }
#elif defined(BUG_POSTED_CALL_ON_A_SERVER)
  if
  :: hand_over()
  :: d_step { note_call(id_in(header), ticket) }
  fi;
  consumed = copied_out
#else
  d_step { note_call(id_in(header), ticket) };
  consumed = copied_out
#endif
}

proctype consumer() {
  byte header, ticket;
  do
  :: d_step { has_message -> take() };
     if
     :: kind_in(header) == POSTED -> serve_posted()
#ifdef BUG_CANCELLED_CALL_RUNS
     :: kind_in(header) == CANCELLED -> serve_posted()
#else
     :: kind_in(header) == CANCELLED -> consumed = copied_out
#endif
     :: else -> consumed = copied_out; hand_over()
     fi;
     d_step { header = 0; ticket = 0 }
  :: atomic {
       may_skip && !has_message -> find_next_header();
       if
       :: ticket != 0 ->
          copied_out = ticket;
          posted_due = posted_due & ~((1 << ticket) - 1);
          ticket = 0
       :: ticket == 0 && abandoned -> break
       :: else
       fi
     }
  od
}

#define job jobs[mailbox]
#define job_lanes lanes_of(warp_of(id_in(job.header)))
#define job_cells (job_lanes + is_lone_scalar(id_in(job.header), kind_in(job.header)))

inline run_function() {
  note_call(id_in(job.header), job.ticket);
  for (rank : 0 .. job_lanes - 1) {
    if
    :: kind_in(job.header) == STAGED ->
       check(input_intact, pinned[staging(mailbox, rank)] == input_for(id_in(job.header)));
       store(staging(mailbox, rank), output_for(id_in(job.header)))
    :: else
    fi
  };
  rank = 0
}

inline zero_cells_left_out() {
#ifndef BUG_STALE_CELLS_KEPT
  if
  :: job_cells < cells_in_use -> store(reply_low(mailbox, 1), 0); store(reply_high(mailbox, 1), 0)
  :: else
  fi;
#endif
  cells_in_use = job_cells
}

inline put_replies() {
  for (rank : 0 .. job_cells - 1) {
    store(reply_low(mailbox, rank), reply_for(reply_tag(replies_so_far), id_in(job.header)));
    store(reply_high(mailbox, rank), reply_for(reply_tag(replies_so_far), id_in(job.header)))
  };
  rank = 0;
  replies_so_far++
}

#ifdef BUG_NO_REPLY_FENCE
#define reply_fence true
#else
#define reply_fence                                                      \
  (has_landed(staging(mailbox, 0)) && has_landed(staging(mailbox, 1)) && \
   has_landed(reply_low(mailbox, 1)) && has_landed(reply_high(mailbox, 1)))
#endif

proctype server(byte mailbox) {
  byte rank, replies_so_far, cells_in_use;
  do
#ifdef BUG_POSTED_CALL_ON_A_SERVER
  :: d_step { kind_in(job.header) == POSTED -> run_function(); job.header = 0 }
#endif
  :: d_step { kind_in(job.header) > POSTED -> run_function(); zero_cells_left_out() };
     d_step { reply_fence -> put_replies(); job.header = 0; job.ticket = 0 }
  od
}
