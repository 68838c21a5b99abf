#include "host-rt/runtime/context.h"

#include <bit>
#include <cstdio>
#include <utility>

#include "host-rt/base/fatal.h"
#include "host-rt/base/loader.h"
#include "host-rt/base/process_state.h"
#include "host-rt/memory/allocation_table.h"
#include "host-rt/modules/open_image.h"

namespace hostrpc {
namespace {

// A launch has no caller to tell of a failed copy.
template <typename Body>
void must(const char *action, Body body) {
  try {
    body();
  } catch (const Error &error) {
    fatal(std::string("cannot ") + action + ": " + error.what());
  }
}

// The host has its own copy of a string constant, and can read a managed variable.
bool is_device_only(const wire::GlobalObject &variable) {
  return variable.constant == wire::kNoConstant && !is_host_memory(variable.base);
}

// A library's hooks see only its own synchronisations, and not those of the program that uses it.
bool is_in_executable(const Image &image) {
  bool found = false;
  for_each_loaded_object([&](const LoadedObject &object) {
    found |= *object.path == 0 && object.segment_at(reinterpret_cast<uintptr_t>(&image)) != nullptr;
  });
  return found;
}

// Returns the words of the longest message that a warp of `lanes` has no way to shorten.
uint64_t slot_words(const Image &image, uint32_t lanes) {
  const uint32_t origin_words = Reports::instance().origin_words();
  uint32_t most = wire::Layout{lanes, wire::words_for(1) + origin_words}.length();  // To resume.
  for (const CallSite &site : std::span(image.sites, image.num_sites)) {
    const uint32_t values = ReceivedCall::values_per_lane(site.shape);
    const wire::Layout layout{values <= wire::kMaxSharedValues ? lanes : 1,
                              wire::words_for(values) + origin_words};
    most = std::max(most, layout.length());
  }
  return most;
}

}  // namespace

uint32_t Context::ring_shift_for(uint32_t slots, const Images::ById &images, bool expects_modules,
                                 uint32_t lanes) {
  if (slots == 0) return wire::kRingShift;
  constexpr uint32_t kExpectedValues = 64;  // An attached module's calls are not known in advance.
  const wire::Layout expected{lanes, wire::words_for(kExpectedValues) + wire::Origin::kWords};
  uint64_t words = expects_modules ? expected.length() : 0;
  for (const auto &[id, image] : images) words = std::max(words, slot_words(*image, lanes));
  return std::min<uint32_t>(std::bit_width(slots * words - 1), wire::kRingShift);
}

Context::Prepared Context::prepare_launch(const Images::ById &images, const KernelSources &kernels,
                                          LaunchStream stream) {
  const std::lock_guard lock(mutex_);
  const Streams streams = publish_process_state(false);
  bool has_bound = false;
  for (const auto &[id, image] : images) {
    if (const auto known = bound_.find(id); known == bound_.end()) {
      has_bound |= bind(id, *image);
    } else if (std::exchange(known->second.streams, streams) != streams) {
      tables_->set_streams(known->second.binding, streams);
    }
  }
  if (bound_.empty()) return {};
  has_images_ = true;
  load_kernels(kernels);
  if (has_bound) allocations_seen_ = 0;  // The image's variables have to enter the tables.
  const std::optional<uint64_t> allocations = update_page_tables();
  if ((needs_ & Image::kLocale) != 0) tables_->update_locale();
  if (results_) results_->refresh_kept();
  tables_->send_ahead_of(stream);
  const bool are_all_bound =
      std::ranges::all_of(images, [&](const auto &image) { return bound_.contains(image.first); });
  return {has_bound, are_all_bound && tables_->is_known_up_to_date(), allocations};
}

void Context::load_kernels(const KernelSources &kernels) {
  if (api_ != Api::kCuda) return;
  for (const KernelSource &source : kernels.take_new(kernels_seen_)) {
    const RelaxedCapture relaxed(*device_);
    if (void *function = source.function_of(source.stub)) device_->load_kernels_beside(function);
  }
}

bool Context::bind(uint32_t id, const Image &image) {
  const RelaxedCapture relaxed(*device_);
  const uint64_t binding = image.hooks->variable_address(image.binding);
  const uint64_t globals = image.hooks->variable_address(image.globals);
  if (binding == 0 || globals == 0) return false;
  if (!channel_) open_channel();
  if ((image.needs & Image::kResultMemory) != 0 && !results_) allocate_results();
  needs_ |= image.needs;
  if (api_ != Api::kOpenMp && !is_in_executable(image)) channel_->flush_before_answers();
  reads_host_memory_ = image.hooks->reads_pageable_memory();

  Bound &bound = bound_[id] = {binding, current_streams(), {}, {}};
  std::vector<wire::GlobalObject> variables = read_globals(globals);
  for (const wire::GlobalObject &variable : variables) {
    bound.variables.push_back({variable.base, variable.base + variable.size});
    if (is_device_only(variable)) bound.device_only_variables.push_back(bound.variables.back());
  }
  if (slot_words(image, device_->warp_lanes()) > uint64_t{1} << ring_shift_)
    fatal("HOSTRPC_RING_SLOTS leaves no room for the calls of a library that was loaded later");
  channel_->add_image(
      id, {image, std::move(variables), reads_host_memory_, results_, device_->ordinal()});
  must("bind the program's kernels", [&] {
    if (image.num_functions != 0) {
      device_->write(binding + sizeof(wire::Binding), image.functions,
                     image.num_functions * sizeof *image.functions);
    }
    write_binding(id, bound);
  });
  return true;
}

void Context::attach(const ModuleVariables &variables, const KernelSources &kernels) {
  const std::lock_guard lock(mutex_);
  const RelaxedCapture relaxed(*device_);
  if (!channel_) open_channel();
  channel_->flush_before_answers();
  const Streams streams = publish_process_state(true);
  if (!results_) allocate_results();  // Any site may turn out to return a string.
  if (!std::exchange(has_modules_, true)) {
    channel_->add_image(modules::OpenImage::kId,
                        std::make_shared<modules::OpenImage>(results_, device_->ordinal(),
                                                             device_->warp_lanes(), ring_shift_));
  }
  has_images_ = true;
  load_kernels(kernels);
  std::vector<uint64_t> states = variables.states;
  for (const uint64_t pointer : variables.state_pointers)
    device_->read(&states.emplace_back(), pointer, sizeof pointer);
  for (const auto &[address, number] : variables.numbers)
    device_->write(address, &number, sizeof number);
  for (const uint64_t state : states) {
    write_binding(modules::OpenImage::kId,
                  {state + offsetof(wire::ModuleState, binding), streams, {}, {}});
  }
}

// Unlike the ring, this memory needs the same address on both sides, as kernels get pointers into
// it.
void Context::allocate_results() {
  const uint64_t size = settings_.result_bytes;
  const auto begin = reinterpret_cast<uint64_t>(device_->allocate_pinned(size));
  results_ = std::make_shared<HostResults>(Range{begin, begin + size});
  allocations_seen_ = 0;
}

std::optional<uint64_t> Context::update_page_tables() {
  const bool needs_readable = (needs_ & Image::kReadableRanges) != 0;
  const bool needs_device_only = (needs_ & Image::kDeviceOnlyRanges) != 0;
  if (!needs_readable && !needs_device_only) return std::nullopt;
  const auto [start_afresh, changes, version] =
      AllocationTable::instance().changes_since(allocations_seen_);
  if (!start_afresh && changes.empty()) return version;
  if (start_afresh) start_page_tables();
  for (const AllocationChange &change : changes) {
    const auto apply = change.is_added ? &PageTable::add : &PageTable::remove;
    if (needs_readable && change.is_live) (readable_.*apply)(change.range);
    if (needs_device_only && change.is_device_only_in(name_.id, device_->ordinal()))
      (device_only_.*apply)(change.range);
  }
  if (needs_readable) tables_->set_readable(readable_.runs(), reads_host_memory_);
  if (needs_device_only) tables_->set_device_only(device_only_.runs());
  return version;
}

// Enters the memory that is no allocation of the program's.
void Context::start_page_tables() {
  readable_ = device_only_ = {};
  for (const auto &[id, bound] : bound_) {
    for (const Range &variable : bound.variables) readable_.add(variable);
    for (const Range &variable : bound.device_only_variables) device_only_.add(variable);
  }
  if (results_) readable_.add(results_->memory());
}

void Context::unbind(uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto entry = bound_.extract(id);
  if (!entry) return;
  has_images_ = !bound_.empty() || has_modules_;
  tables_->forget_streams(entry.mapped().binding);
  channel_->remove_image(id);
  allocations_seen_ = 0;  // The image's variables have to leave the tables.
}

bool Context::has_ended() {
  if (!is_gone_ && device_->has_ended()) is_gone_ = true;
  return is_gone_;
}

bool Context::has_faulted() {
  if (has_faulted_ || is_gone_) return has_faulted_;
  const RelaxedCapture relaxed(*device_);
  if (device_->has_faulted()) has_faulted_ = true;
  return has_faulted_;
}

void Context::open_channel() {
  device_->open();
  channel_ = std::make_shared<Channel>(ring_shift_, settings_, pool_);
  const Ring &ring = channel_->ring();
  const std::string bus_id = settings_.binds_threads ? device_->pci_bus_id() : "";
  if (!bus_id.empty()) locality_ = Locality::of_pci_device(bus_id.c_str());
  locality_.prefer_for(&ring.pinned(), ring.pinned_bytes());  // Pinning places the pages.
  pinned_ = device_->pin(&ring.pinned(), ring.pinned_bytes());
  state_ = device_->allocate(sizeof(wire::DeviceState));
  // About twice what the service thread takes to notice and answer a scalar call. A poll that is
  // early costs a whole trip, and one that is late only the difference. The CPU device has no bus.
  constexpr uint32_t kUsualPollDelay = 500;
  const bool has_bus = api_ == Api::kOpenMp || !device_->pci_bus_id().empty();
  const auto first_state =
      ring.first_device_state(settings_.poll_delay.value_or(has_bus ? kUsualPollDelay : 0));
  must("set up the ring's state",
       [&] { device_->write(state_, first_state.get(), sizeof(wire::DeviceState)); });
  tables_ = std::make_unique<DeviceTables>(*device_, ring.tables(), state_);
}

std::vector<wire::GlobalObject> Context::read_globals(uint64_t address) const {
  const auto read = [&](void *to, uint64_t from, size_t size) {
    must("read the table of device variables", [&] { device_->read(to, from, size); });
  };
  wire::GlobalTable table{};
  read(&table, address, sizeof table);
  std::vector<wire::GlobalObject> globals(table.count);
  if (table.count != 0)
    read(globals.data(), table.objects, table.count * sizeof(wire::GlobalObject));
  return globals;
}

void Context::write_binding(uint32_t id, const Bound &bound) const {
  const Streams &streams = bound.streams;
  const wire::Binding binding{
      .pinned = pinned_,
      .state = state_,
      .image = id,
      .ring_shift = static_cast<uint16_t>(ring_shift_),
      .origin_words = static_cast<uint16_t>(Reports::instance().origin_words()),
      .streams = {streams[0], streams[1], streams[2]}};
  device_->write(bound.binding, &binding, sizeof binding);
}

}  // namespace hostrpc
