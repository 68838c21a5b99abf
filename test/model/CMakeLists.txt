# Exhaustive searches of the models, and of mutants of them. See docs/internals/verification.md.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(HOSTRPC_SPIN spin REQUIRED)

function(add_search name)
  add_test(NAME model.${name}
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check.py"
                   --spin "${HOSTRPC_SPIN}" --cc "${CMAKE_C_COMPILER}" ${ARGN})
  set_tests_properties(model.${name} PROPERTIES TIMEOUT 300)
endfunction()

# One search with all the bounds at their greatest would not fit in memory.
set(posted  RING=5 TAGS=2 MAILBOXES=1 CALLS=3 KINDS=POSTED)
set(waiting RING=5 TAGS=2 MAILBOXES=1 CALLS=3 KINDS=SCALAR+STAGED)
set(servers RING=5 TAGS=2 MAILBOXES=2 CALLS=2 KINDS=STAGED)
set(mixed   RING=4 TAGS=2 MAILBOXES=1 CALLS=2 KINDS=POSTED+SCALAR+STAGED)
# Passing over a hole leaves words that are two laps old, which takes a third tag.
set(killed  RING=5 TAGS=3 MAILBOXES=1 CALLS=2 KINDS=POSTED KILL)
foreach(bounds posted waiting servers mixed killed)
  add_search(${bounds} ${${bounds}} --optimise)
endforeach()
set(order      --model order)
set(write_back THREADS=3 --model write_back)
add_search(order ${order})
add_search(write_back ${write_back})

function(add_mutant bug bounds property)
  string(TOUPPER BUG_${bug} macro)
  add_search(mutant.${bug} ${macro} ${${bounds}} --breaks ${property})
endfunction()

add_mutant(no_payload_fence           waiting input_intact)
add_mutant(no_tag_check               posted  message_intact)
add_mutant(only_last_tag_checked      posted  message_intact)
add_mutant(same_tag_every_lap         posted  no_duplicate)
add_mutant(host_tags_do_not_wrap      posted  no_deadlock)
add_mutant(no_wait_for_room           posted  no_overwrite)
add_mutant(no_wait_at_exit            posted  done_at_exit)
add_mutant(release_before_posted_call posted  done_at_exit)
add_mutant(poller_keeps_flag          posted  no_deadlock)
add_mutant(ticket_before_mailbox      waiting no_deadlock)
add_mutant(lost_ticket_left_empty     waiting no_deadlock)
add_mutant(cancelled_call_runs        waiting no_duplicate)
add_mutant(output_cell_unchecked      waiting output_intact)
add_mutant(one_reply_tag              waiting reply_intact)
add_mutant(stale_cells_kept           waiting reply_intact)
add_mutant(no_reply_fence             waiting output_intact)
add_mutant(no_acquire_fence           waiting output_intact)
add_mutant(no_sync_before_giving_back waiting one_writer)
add_mutant(posted_call_on_a_server    posted  in_order)
add_mutant(skips_live_holes           killed  no_loss)
add_mutant(never_skips_holes          killed  no_loss)
add_mutant(no_delivery_fence          killed  delivered)
add_mutant(delivery_fence_after_sync  killed  delivered)

add_mutant(no_wait_at_flag        order done_at_flag)
add_mutant(no_wait_at_barrier     order done_at_flag)
add_mutant(flag_waits_for_all     order no_deadlock)
add_mutant(no_release_before_call order function_sees)
add_mutant(no_acquire_after_call  order caller_sees)
add_mutant(no_wait_after_posting  order function_sees)

add_mutant(no_overlay               write_back no_lost_update)
add_mutant(no_holding_back          write_back no_lost_update)
add_mutant(overlay_ignores_stamp    write_back sees_own_store)
add_mutant(stamp_after_staging      write_back no_lost_update)
add_mutant(confirms_before_applying write_back no_lost_update)

add_search(refuses_depth_limit ${posted} --depth 20)
add_search(refuses_memory_limit ${posted} --megabytes 48)
set_tests_properties(model.refuses_depth_limit model.refuses_memory_limit PROPERTIES
                     PASS_REGULAR_EXPRESSION "FAILED: the search was not exhaustive")
