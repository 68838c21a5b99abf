#include "host-rt/call/fast_path.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "host-rt/copy/bounce_buffer.h"

namespace hostrpc {
namespace {

using Buffer = FastPlan::Buffer;

// `room` is what is left of the lane's share of the staging area.
bool place(const ReceivedCall &call, std::span<const uint64_t> values,
           const wire::Location &location, std::span<uint8_t> room, Buffer &buffer) {
  const uint64_t address = values[buffer.index];
  const Contract &contract = call.site().arguments[buffer.index].contract;
  const Target &target = buffer.target;
  if (buffer.is_output && (target.read_only || target.has_twin())) return false;
  if (target.kind != Target::kDevice) {
    buffer.host = target.host_address(address);
    return true;
  }
  if (!target.object && !location.on_device) return false;

  buffer.staged = room.data() + address % wire::kChunkBytes;
  uint64_t size = contract.size.count != 0 ? call.bytes_of(contract.size, values) : UINT64_MAX;
  if (may_be_narrow_text(contract) && location.staged != 0 &&
      buffer.staged[location.staged - 1] == 0)
    size = std::min<uint64_t>(size, location.staged);
  if (size == 0 || size > target.room(address) ||
      size > (buffer.is_output ? room.size() : location.staged))
    return false;
  const uint64_t span = wire::staged_span(address, size);
  if (span > room.size()) return false;

  buffer.host = reinterpret_cast<uint64_t>(buffer.staged);
  buffer.device = {address, address + size};
  buffer.scope = location.scope;
  // The staging area has all the alignment that the C library needs for less than a sector.
  if (contract.lending == Lending::kTrusted && size < kSectorBytes) return true;
  buffer.alignment = alignment_for(contract, buffer.device, target.object);
  buffer.moves = contract.lending != Lending::kTrusted ||
                 ((buffer.host - address) & (buffer.alignment - 1)) != 0;
  return true;
}

// Whether the format takes every pointer after it with %s.
bool takes_only_strings(const ReceivedCall &call, uint64_t format) {
  const CallSite &site = call.site();
  const print::ParsedFormat *parsed =
      call.bound_site().formats.find(reinterpret_cast<const char *>(format));
  if (parsed == nullptr) return false;
  for (uint32_t index = site.shape.first_formatted; index < site.shape.num_arguments; ++index) {
    if (site.arguments[index].passing != Passing::kValue &&
        !parsed->takes_string(index - site.shape.first_formatted))
      return false;
  }
  return true;
}

// Replaces the pages if they do not fit.
View move_to(GuardedPages &pages, const Buffer &buffer, const CallSite &site) {
  const uint64_t slack = buffer.is_output ? 0 : site.arguments[buffer.index].contract.slack;
  const Range padded{buffer.device.begin,
                     buffer.device.end + std::min(slack, buffer.target.room(buffer.device.end))};
  const uint64_t size = View::bytes_needed(padded, buffer.alignment);
  try {
    if (pages.open().size() != size) pages = GuardedPages(size);
  } catch (const std::bad_alloc &) {
    fatal(site, site.arguments[buffer.index],
          "needs " + std::to_string(size) + " bytes, which the host cannot allocate");
  }
  const View view = View::in(pages, padded, buffer.alignment).part(buffer.device);
  if (!buffer.is_output)
    std::memcpy(view.at(buffer.device.begin), buffer.staged, buffer.device.size());
  return view;
}

Boundary boundary_of(const Buffer &buffer, const Contract &contract) {
  if (buffer.device.size() == buffer.target.room(buffer.device.begin)) return Boundary::kObject;
  return is_narrow_text(contract) ? Boundary::kTerminator : Boundary::kContract;
}

}  // namespace

bool FastPlan::place_buffers(const ReceivedCall &call) {
  const std::span<const BoundSite::Place> locations = call.bound_site().locations;
  // The format is checked before any pointer that it describes is classified.
  const CallShape &shape = call.site().shape;
  const uint32_t format = shape.format != Format::kNone ? shape.format_argument : UINT32_MAX;
  if (format != UINT32_MAX && call.site().arguments[format].passing != Passing::kLocated &&
      !takes_only_strings(call, call.bound_site().arguments[format]))
    return false;
  for (uint32_t rank = 0; rank < call.lanes; ++rank) {
    const std::span<const uint64_t> values = call.values_of(rank);
    const size_t first = buffers_.size();
    std::span<uint8_t> room = call.share_of(rank);
    // The output comes last, and gets the room that the inputs leave.
    for (const auto [index, packed] : locations) {
      const wire::Location location = received_location(values[index], &values[packed]);
      const uint64_t span = wire::staged_span(values[index], location.staged);
      Buffer &buffer = buffers_.emplace_back();
      buffer.target = Target::of(call.bound, values[index], location);
      buffer.index = index;
      buffer.is_output = call.site().arguments[index].contract.access == Access::kWrite;
      if (span > room.size() || (span != 0 && !location.from_pointer) ||
          !place(call, values, location, room, buffer))
        return false;
      if (index == format && !(buffer.is_safe() && takes_only_strings(call, buffer.host)))
        return false;
      // Arguments that overlap or touch must share a copy.
      const auto meets = [&](const Buffer &other) {
        return other.staged != nullptr && other.device.begin <= buffer.device.end &&
               buffer.device.begin <= other.device.end;
      };
      if (buffer.staged != nullptr && std::any_of(&buffers_[first], &buffer, meets)) return false;
      room = room.subspan(span);
    }
  }
  return true;
}

// Returns false if another call, or another lane, writes where a lane reads or writes.
bool FastPlan::is_undisturbed(const ReceivedCall &call) {
  Range hull{UINT64_MAX, 0};
  for (uint32_t rank = 0; rank < call.lanes; ++rank) {
    const Sender sender = call.sender_of(rank);
    for (const Buffer &buffer : buffers_of(call, rank)) {
      if (buffer.staged == nullptr || !sender.shares(buffer.scope)) continue;
      // With several threads, another function could come between this check and the write.
      if ((buffer.is_output && sender.log->is_shared()) ||
          !sender.log->is_quiet(sender.place_of(buffer.scope, buffer.device),
                                buffer.is_output ? WriteLog::kNever : sender.stamp))
        return false;
      const auto disturbs = [&](const Buffer &other) {
        return (other.is_output || buffer.is_output) && other.device.meets(buffer.device);
      };
      if (buffers_.back().is_output && hull.meets(buffer.device) &&
          std::any_of(std::as_const(buffers_).data(), &buffer, disturbs))
        return false;
      hull = {std::min(hull.begin, buffer.device.begin), std::max(hull.end, buffer.device.end)};
    }
  }
  return true;
}

bool FastCall::run(const ReceivedCall &call, FastPlan &plan, uint32_t first,
                   std::span<wire::Reply> replies) {
  const BoundSite &site = call.bound_site();
  Invoker invoke(call.bound, call.call_no, call.origin_of(first));
  const size_t count = ReceivedCall::values_per_lane(call.site().shape);
  const uint64_t *values = call.values + first * count;
  if (replies.size() > 1 && plan.has_only_safe_bytes()) invoke.allow_joined_lines(replies);
  if (site.path == BoundSite::Path::kValues) {
    const bool has_constants = !site.arguments.empty();
    invoke.run_lanes(has_constants ? add_constants(site, values, count, replies.size()) : values,
                     has_constants ? site.arguments.size() : count, replies);
    return invoke.has_thrown();
  }
  const std::span<const BoundSite::Place> sent = site.sent;
  arguments_.assign(site.arguments.begin(), site.arguments.end());
  uint64_t *const arguments = arguments_.data();
  for (uint32_t rank = first; wire::Reply &reply : replies) {
    for (const auto [argument, value] : sent) arguments[argument] = values[value];
    const Buffer *output = prepare_buffers(call, plan.buffers_of(call, rank));
    invoke.set_copies(copied_);
    reply = invoke(arguments).reply();
    if (output != nullptr && reply.step != wire::Step::kFail)
      return_output(call, rank, *output, reply);
    values += count;
    ++rank;
  }
  if (!writes_.empty()) {
    for (wire::Reply &reply : replies) reply.confirms = true;
  }
  return invoke.has_thrown();
}

const uint64_t *FastCall::add_constants(const BoundSite &site, const uint64_t *values, size_t count,
                                        size_t lanes) {
  const size_t stride = site.arguments.size();
  if (arguments_.size() < lanes * stride) arguments_.resize(lanes * stride);
  uint64_t *const arguments = arguments_.data();
  auto sent = site.sent.begin();
  for (size_t index = 0; index < stride; ++index) {
    const bool is_sent = sent != site.sent.end() && sent->argument == index;
    const uint64_t *from = is_sent ? values + sent++->value : &site.arguments[index];
    const size_t step = is_sent ? count : 0;
    for (size_t to = index; to < lanes * stride; to += stride, from += step) arguments[to] = *from;
  }
  return arguments;
}

const Buffer *FastCall::prepare_buffers(const ReceivedCall &call, std::span<Buffer> buffers) {
  const CallSite &site = call.site();
  if (pages_.size() < buffers.size()) pages_.resize(buffers.size());
  copied_.clear();
  const Buffer *output = nullptr;
  for (GuardedPages *pages = pages_.data(); const Buffer &buffer : buffers) {
    arguments_[buffer.index] = buffer.host;
    if (buffer.staged == nullptr) continue;
    const CallArgument &argument = site.arguments[buffer.index];
    const bool is_checked = argument.contract.lending != Lending::kTrusted;
    const uint64_t size = buffer.device.size();
    View view{buffer.device, {buffer.host, buffer.host + size}, {}};
    if (buffer.moves) {
      view = move_to(*pages++, buffer, site);
      arguments_[buffer.index] = view.host.begin;
    }
    if (buffer.is_output) {
      output = &buffer;
      output_ = view;
      if (is_checked) view.fill_margins();
      if (may_leave_gaps(argument.contract)) view.mark_unwritten();
    } else {
      call.bound.count_bytes(call.call_no, size, 0);
    }
    if (!is_checked && !argument.contract.holds_pointers) continue;
    copied_.push_back({&argument, view, boundary_of(buffer, argument.contract), buffer.is_output});
  }
  return output;
}

void FastCall::return_output(const ReceivedCall &call, uint32_t rank, const Buffer &output,
                             wire::Reply &reply) {
  const CallSite &site = call.site();
  const CallArgument &argument = site.arguments[output.index];
  const Contract &contract = argument.contract;
  const Range &host = output_.host;
  const uint64_t written =
      std::min(call.bytes_of(contract.written, call.values_of(rank), reply.value), host.size());
  if (contract.lending != Lending::kTrusted) {
    if (!output_.margins_are_intact())
      fatal(site, argument, overrun_problem(copied_.back().boundary, true));
    if (may_leave_gaps(contract) && output_.has_unwritten(written))
      fatal(site, argument, kPartlyWritten);
  }
  if (contract.holds_pointers) {
    const ToDevice to_device{output_.near(),
                             [&](uint64_t word) { return output_.to_device(word); }};
    for_each_pointer_place({host.begin, host.begin + written},
                           [&](uint64_t place) { to_device.rewrite(place); });
  }
  if (output.moves) std::memcpy(output.staged, output_.at(output.device.begin), written);
  reply.step = wire::Step::kReturnBytes;
  reply.offset = output.staged - call.staging.data();
  reply.count = written;
  call.bound.count_bytes(call.call_no, 0, written);

  const Sender sender = call.sender_of(rank);
  if (written == 0 || !sender.shares(output.scope)) return;
  writes_.push_back(
      sender.place_of(output.scope, {output.device.begin, output.device.begin + written}));
}

void FastCall::log_writes(const ReceivedCall &call) {
  for (const OwnedRange &place : writes_) {
    const WriteLog::Handle write = WriteLog::make_write(place);
    call.log->record(write, call.mailbox);
    call.log->deliver({&write, 1}, call.mailbox);
  }
  writes_.clear();
}

}  // namespace hostrpc
