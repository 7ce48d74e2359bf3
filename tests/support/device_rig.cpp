#include "tests/support/device_rig.hpp"

#include <limits>

namespace sinoflow::testing {
namespace {

/// NaN, as floats.
constexpr std::byte poison_byte{0xFF};

}  // namespace

Device& test_device() {
  // Never destroyed: the CUDA runtime may have shut down by then.
  static Device* const device = DeviceBackend::linked()->open(0).release();
  return *device;
}

DeviceRig::DeviceRig(const MethodName& name, const Arguments& arguments, const Array& input,
                     RigOptions options)
    : options_(std::move(options)),
      stream_(test_device().make_stream()),
      host_method_(make_method(name, arguments)),
      needs_(host_method_->plan(input.volume)),
      method_(host_method_->on_device()),
      input_(input.as(needs_.input)),
      pattern_(needs_.pattern.value_or(options_.pattern.value_or(input.volume.auto_axis))),
      budget_(std::numeric_limits<Bytes>::max()) {
  if (!method_) throw std::logic_error(name.method + " has no device version");
  if (options_.batch == 0) options_.batch = method_->lanes();
  if (needs_.slab > 0) options_.batch = needs_.slab;
  options_.fill_references(input.shape());
  outcome_.warnings = needs_.warnings;

  const DeviceFootprint footprint = method_->footprint(options_.batch);
  tables_ = poisoned(footprint.tables);
  scratch_ = poisoned(footprint.scratch);
  Arena tables(tables_.bytes());
  DeviceContext starting = context();
  method_->start(tables, starting);
}

DeviceBuffer DeviceRig::poisoned(Bytes size) {
  DeviceBuffer buffer(test_device(), budget_, "rig", size);
  const std::vector<std::byte> bytes(size, poison_byte);
  if (size > 0) stream_->upload(buffer.data(), bytes.data(), size);
  stream_->finish();
  return buffer;
}

DeviceContext DeviceRig::context() {
  const References references =
      needs_.uses_references ? References{options_.dark, options_.flat, options_.moments, options_.gains}
                             : References{};
  return {*stream_, Arena(scratch_.bytes()), options_.batch, references, *this};
}

void DeviceRig::load_first_batch() {
  load(Range{0, input_.shape().slices(pattern_)}.piece(0, options_.batch));
}

void DeviceRig::load(Range slices) {
  const Range with_halo = slices.widened(needs_.halo[pattern_], input_.shape().slices(pattern_));
  std::vector<std::byte> bytes(with_halo.size() * input_.volume.slice_stride(pattern_), poison_byte);
  input_.copy_to(Block::at(bytes.data(), input_.volume, pattern_, with_halo));
  input_memory_ = DeviceBuffer(test_device(), budget_, "rig", bytes.size());
  stream_->upload(input_memory_.data(), bytes.data(), bytes.size());
  stream_->finish();
  input_block_ = Block::at(input_memory_.data(), input_.volume, pattern_, with_halo);

  std::byte* output = needs_.effect == Effect::transforms_in_place ? input_block_.data : nullptr;
  if (needs_.effect == Effect::transforms) {
    output_memory_ = poisoned(slices.size() * needs_.output.slice_stride(pattern_));
    output = output_memory_.data();
  }
  output_block_ = Block::at(output, needs_.output, pattern_, slices);
}

void DeviceRig::compute() {
  DeviceContext running = context();
  method_->run(input_block_, output_block_, running);
  stream_->finish();
}

MethodOutcome DeviceRig::run() {
  outcome_.output = needs_.effect == Effect::observes ? input_ : Array(needs_.output);
  const Range all{0, input_.shape().slices(pattern_)};
  for (std::size_t first = 0; first < all.end; first += options_.batch) {
    const Range slices = all.piece(first, options_.batch);
    load(slices);
    scratch_ = poisoned(scratch_.bytes().size());
    compute();
    if (needs_.effect == Effect::observes) continue;
    const std::vector<std::byte> bytes =
        context().download(output_block_.data, slices.size() * output_block_.slice_stride);
    outcome_.output.copy_from(ConstBlock::at(bytes.data(), needs_.output, pattern_, slices));
  }
  DeviceContext finishing = context();
  method_->finish(finishing);
  return std::move(outcome_);
}

}  // namespace sinoflow::testing
