#include "tests/support/method_rig.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace sinoflow::testing {
namespace {

void poison(const Buffer& buffer) {
  if (buffer.size() > 0) std::memset(buffer.data(), 0xFF, buffer.size());
}

}  // namespace

std::unique_ptr<Method> make_method(const MethodName& name, const Arguments& arguments) {
  const MethodEntry* const entry = Registry::global().find(name);
  if (entry == nullptr) throw std::logic_error("no method " + name.module + "." + name.method);
  std::unique_ptr<Method> method = entry->make();
  Parameters parameters;
  method->declare(parameters);
  for (const auto& [parameter, value] : arguments) parameters.assign(parameter, value);
  method->check();
  return method;
}

Arguments least_arguments(const MethodEntry& entry) {
  const std::unique_ptr<Method> method = entry.make();
  Parameters parameters;
  method->declare(parameters);
  Arguments arguments;
  for (const Parameter& parameter : parameters.all()) {
    if (parameter.use == Parameter::Use::required) arguments[parameter.name] = parameter.fallback;
    if (!parameter.example.is_null()) arguments[parameter.name] = parameter.example;
    const bool repeats_work =
        parameter.name.find("iter") != std::string::npos || parameter.name.starts_with("subsets");
    if (repeats_work && parameter.fallback.is_number() && parameter.fallback.real() > 2)
      arguments[parameter.name] = 2;
    if (parameter.name == "seam_index") arguments[parameter.name] = 16;  // Its default needs a wide scan.
    // The usual padding would be many times a test's volume.
    if (parameter.name == "pad_x" || parameter.name == "pad_y") arguments[parameter.name] = 4;
    // A test's volume records no instrument.
    const bool may_be_recorded = entry.about.names.front().method == "paganin_filter" &&
                                 parameter.fallback.is_null() && parameter.minimum_excluded;
    if (may_be_recorded) arguments[parameter.name] = 10;
    if (parameter.provider) {
      const MethodEntry* provider =
          Registry::global().find({parameter.provider->module, parameter.provider->method});
      arguments[parameter.name] = provider->about.side_outputs.front().example;
    }
  }
  if (arguments.contains("subsets_number")) arguments["iterations"] = 1;  // Its subsets make two steps.
  return arguments;
}

void RigOptions::fill_references(const Shape& shape) {
  if (dark.empty()) dark.assign(shape.rows * shape.columns, 0.0F);
  if (flat.empty()) flat.assign(shape.rows * shape.columns, 1.0F);
}

MethodRig::MethodRig(const MethodName& name, const Arguments& arguments, const Array& input,
                     RigOptions options)
    : options_(std::move(options)),
      method_(make_method(name, arguments)),
      needs_(method_->plan(input.volume)),
      input_(input.as(needs_.input)),
      pattern_(needs_.pattern.value_or(options_.pattern.value_or(input.volume.auto_axis))),
      budget_(std::numeric_limits<Bytes>::max()),
      workers_(options_.workers) {
  if (options_.batch == 0 || (needs_.lanes > 1 && options_.batch > needs_.lanes))
    options_.batch = needs_.lanes;
  if (needs_.slab > 0) options_.batch = needs_.slab;
  options_.fill_references(input.shape());
  outcome_.warnings = needs_.warnings;
  if (needs_.objection) outcome_.objection = needs_.objection->what();

  footprint_ = method_->footprint(options_.batch);
  tables_ = Buffer(budget_, "tables", footprint_.all_tables(options_.workers));
  scratch_ = Buffer(budget_, "scratch", footprint_.scratch(options_.workers));
  poison(tables_);
  poison(scratch_);
  Arena tables(tables_.bytes());
  Context starting = context();
  method_->start(tables, starting);
}

Context MethodRig::context() {
  Context lent(workers_, footprint_, scratch_.bytes(), options_.batch, *this, *this);
  if (needs_.uses_references)
    lent.references = {options_.dark, options_.flat, options_.moments, options_.gains};
  return lent;
}

void MethodRig::load_first_batch() {
  load(Range{0, input_.shape().slices(pattern_)}.piece(0, options_.batch), false);
}

void MethodRig::load(Range slices, bool is_tight) {
  const auto allocate = [&](Buffer& memory, const Volume& volume, Range held) {
    const Bytes offset = is_tight ? size_of(volume.dtype) : 0;
    const Bytes stride = is_tight ? volume.slice_bytes(pattern_) : volume.slice_stride(pattern_);
    memory = Buffer(budget_, "block", offset + held.size() * stride);
    poison(memory);
    Block block = Block::at(memory.data() + offset, volume, pattern_, held);
    block.slice_stride = stride;
    return block;
  };
  input_block_ = allocate(input_memory_, input_.volume,
                          slices.widened(needs_.halo[pattern_], input_.shape().slices(pattern_)));
  input_.copy_to(input_block_);
  output_block_ = needs_.effect == Effect::transforms ? allocate(output_memory_, needs_.output, slices)
                  : needs_.effect == Effect::transforms_in_place
                      ? input_block_
                      : Block::at(nullptr, needs_.output, pattern_, slices);
}

void MethodRig::compute() {
  if (auto* const by_block = dynamic_cast<BlockMethod*>(method_.get())) {
    Context running = context();
    by_block->run(input_block_, output_block_, running);
    return;
  }
  auto& by_line = dynamic_cast<LineMethod&>(*method_);
  const Range angles = output_block_.angles();
  const Range rows = output_block_.rows();
  workers_.for_each(angles.size() * rows.size(), [&](std::size_t index, std::size_t worker) {
    const std::size_t angle = angles.begin + index / rows.size();
    const std::size_t row = rows.begin + index % rows.size();
    std::byte* const output = output_block_.data == nullptr ? nullptr : output_block_.line(angle, row);
    by_line.run({input_block_.line(angle, row), output, input_block_.columns, angle, row, worker});
  });
}

MethodOutcome MethodRig::run() {
  outcome_.output = needs_.effect == Effect::observes ? input_ : Array(needs_.output);
  const Range all{0, input_.shape().slices(pattern_)};
  for (std::size_t first = 0; first < all.end; first += options_.batch) {
    load(all.piece(first, options_.batch), true);
    poison(scratch_);
    compute();
    if (needs_.effect != Effect::observes) outcome_.output.copy_from(output_block_);
  }
  poison(scratch_);
  Context finishing = context();
  method_->finish(finishing);
  return std::move(outcome_);
}

}  // namespace sinoflow::testing
