/* What must hold, and the bookkeeping that tells. The protocol reads none of it. */

bool no_loss = true;         /* Every message that arrived whole is served. */
bool delivered = true;       /* So is every call that has returned in some lane. */
bool no_duplicate = true;
bool in_order = true;        /* In each warp's order, and after all posted calls ahead of it. */
bool done_at_exit = true;    /* A thread's calls have run when it ends. */
bool no_overwrite = true;    /* A ring word is written only once the host has copied it out. */
bool one_writer = true;      /* No two stores to a word are on their way at once. */
bool message_intact = true;
bool input_intact = true;
bool reply_intact = true;
bool output_intact = true;
bool no_deadlock = true;

#define has_bit(bits, index) (((bits) >> (index) & 1) != 0)
#define calls_of(warp) (((1 << CALLS) - 1) << call_id(warp, 0))

byte words_landed[8]; /* By call. */
byte arrived;         /* A bit for each call whose words have all landed. */
byte returned;
byte served;
int posted_due;       /* A bit at the ticket of each posted call that is still to run. */
byte copied_out;      /* The ring position. */
byte lanes_ended;

inline note_landing(id) {
  words_landed[id]++;
  arrived = arrived | (words_landed[id] == length_of(id)) << id
}

inline note_call(id, position) {
  check(no_duplicate, !has_bit(served, id));
  check(in_order, (served & calls_of(warp_of(id))) >> id <= 1);
  check(in_order, (posted_due & ((1 << position) - 1)) == 0);
  served = served | 1 << id;
  posted_due = posted_due & ~(1 << position)
}

/* Once nothing can move. */
inline check_the_end() {
  atomic {
    check(no_deadlock, dead || lanes_ended == ALL_LANES);
    check(delivered, (returned & ~served) == 0);
    check(no_loss, (arrived & ~served) == 0)
  }
}
