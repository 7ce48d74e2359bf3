#include "tests/runtime/toy_methods.hpp"

#include <algorithm>

namespace sinoflow::testing {

std::atomic<std::size_t> accumulated_slices = 0;
std::atomic<std::size_t> accumulate_calls = 0;

namespace {

class Pointwise : public LineMethod {
 public:
  Needs plan(const Volume& input) override {
    return {.output = input.as(DType::f32), .effect = Effect::transforms_in_place};
  }

  void run(const Line& line) override {
    for (std::size_t x = 0; x < line.columns; ++x) {
      static_cast<float*>(line.output)[x] =
          apply(static_cast<const float*>(line.input)[x], line.row, line.row * line.columns + x);
    }
  }

 private:
  virtual float apply(float value, std::size_t row, std::size_t pixel) const = 0;
};

class Shift : public Pointwise {
  void declare(Parameters& parameters) override { parameters.add("by", by_, "").referable(); }
  float apply(float value, std::size_t /*row*/, std::size_t /*pixel*/) const override {
    return value + static_cast<float>(by_);
  }
  double by_ = 1;
};

class Pack : public Pointwise {
  void declare(Parameters& parameters) override { parameters.add("by", by_, "").referable(); }
  Needs plan(const Volume& input) override {
    Needs needs = Pointwise::plan(input);
    needs.quantity = {"1/cm", Packing{.scale = by_}};
    return needs;
  }
  float apply(float value, std::size_t /*row*/, std::size_t /*pixel*/) const override {
    return value / static_cast<float>(by_);
  }
  double by_ = 1;
};

class Invert : public Pointwise {
  float apply(float value, std::size_t /*row*/, std::size_t /*pixel*/) const override { return 1 / value; }
};

class Correct : public Pointwise {
  Needs plan(const Volume& input) override {
    Needs needs = Pointwise::plan(input);
    needs.uses_references = true;
    return needs;
  }
  void start(Arena& /*tables*/, Context& context) override { references_ = context.references; }
  float apply(float value, std::size_t /*row*/, std::size_t pixel) const override {
    return (value - references_.dark[pixel]) / references_.flat[pixel];
  }
  References references_;
};

class Fail : public Pointwise {
  void declare(Parameters& parameters) override { parameters.add("row", row_, ""); }
  float apply(float value, std::size_t row, std::size_t /*pixel*/) const override {
    if (row == row_) throw Error("the toy broke");
    return value;
  }
  std::size_t row_ = 0;
};

class ToyBlur : public BlockMethod {
  void declare(Parameters& parameters) override { parameters.add("radius", radius_, ""); }

  Needs plan(const Volume& input) override {
    shape_ = input.shape;
    return {.input = input.dtype, .output = input, .halo = {radius_, radius_}, .filters_references = true};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    with_type(input.dtype, [&]<class T>(T) {
      const View<const T> from = input.view<T>();
      const View<T> to = output.view<T>();
      context.for_each(to.angles.size() * to.rows.size(), [&](std::size_t task, Worker& /*worker*/) {
        const std::size_t angle = to.angles.begin + task / to.rows.size();
        const std::size_t row = to.rows.begin + task % to.rows.size();
        const Range angles = Range{angle, angle + 1}.widened(radius_, shape_.angles);
        const Range rows = Range{row, row + 1}.widened(radius_, shape_.rows);
        const T* const first = from.line(angles.begin, rows.end - 1);
        const T* const last = from.line(angles.end - 1, rows.begin);
        for (std::size_t x = 0; x < to.columns; ++x) {
          to.line(angle, row)[x] = static_cast<T>(first[x] / 4 + from.line(angle, row)[x] / 2 + last[x] / 8);
        }
      });
    });
  }

  std::size_t radius_ = 1;
  Shape shape_;
};

class Flip : public BlockMethod {
  Needs plan(const Volume& input) override {
    return {.output = input.as(DType::f32),
            .pattern = Pattern::projection,
            .effect = Effect::transforms_in_place,
            .keeps_quantity = true};
  }

  void run(const ConstBlock& input, const Block& output, Context& /*context*/) override {
    const View<const float> from = input.view<float>();
    const View<float> to = output.view<float>();
    for (std::size_t angle = to.angles.begin; angle < to.angles.end; ++angle) {
      for (std::size_t top = 0, bottom = to.rows.end; top < bottom--; ++top) {
        for (std::size_t x = 0; x < to.columns; ++x) {
          const float upper = from.line(angle, top)[x];
          to.line(angle, top)[x] = from.line(angle, bottom)[x];
          to.line(angle, bottom)[x] = upper;
        }
      }
    }
  }
};

class Accumulate : public BlockMethod {
  void declare(Parameters& parameters) override { parameters.add("by", by_, "").referable(); }

  Needs plan(const Volume& input) override {
    Volume output = input.as(DType::f32);
    output.shape.angles += 3;
    columns_ = input.shape.columns;
    return {.output = output, .pattern = Pattern::sinogram, .lanes = 4};
  }

  Footprint footprint(std::size_t batch) const override {
    return {.shared = bytes_for<float>(batch * columns_)};
  }

  void run(const ConstBlock& input, const Block& output, Context& context) override {
    const View<const float> from = input.view<float>();
    const View<float> to = output.view<float>();
    const std::span<float> sums = context.scratch.take<float>(to.rows.size() * columns_);
    std::fill(sums.begin(), sums.end(), static_cast<float>(by_));
    context.for_each(to.rows.size(), [&](std::size_t task, Worker& /*worker*/) {
      const std::size_t row = to.rows.begin + task;
      for (std::size_t angle = 0; angle < to.angles.end; ++angle) {
        for (std::size_t x = 0; x < columns_; ++x) {
          to.line(angle, row)[x] = sums[task * columns_ + x] += from.line(angle % from.angles.end, row)[x];
        }
      }
    });
    accumulated_slices += to.rows.size();
    ++accumulate_calls;
  }

  double by_ = 0;
  std::size_t columns_ = 0;
};

class Slabs : public BlockMethod {
  void declare(Parameters& parameters) override {
    parameters.add("slab", slab_, "");
    parameters.add("halo", halo_, "");
  }

  Needs plan(const Volume& input) override {
    rows_ = {0, input.shape.rows};
    return {.output = input.as(DType::f32), .pattern = Pattern::sinogram, .halo = {0, halo_}, .slab = slab_};
  }

  void run(const ConstBlock& input, const Block& output, Context& /*context*/) override {
    if (output.slices != rows_.piece(round_up(output.slices.begin, slab_), slab_) ||
        input.slices != output.slices.widened(halo_, rows_.end))
      throw std::logic_error("the toy was not given one slab and its halo");
    const View<const float> from = input.view<float>();
    const View<float> to = output.view<float>();
    for (std::size_t angle = 0; angle < to.angles.end; ++angle) {
      for (std::size_t row = to.rows.begin; row < to.rows.end; ++row) {
        for (std::size_t x = 0; x < to.columns; ++x) {
          to.line(angle, row)[x] = from.line(angle, from.rows.begin)[x] / 4 + from.line(angle, row)[x] / 2 +
                                   from.line(angle, from.rows.end - 1)[x] / 8;
        }
      }
    }
  }

  std::size_t slab_ = 4;
  std::size_t halo_ = 1;
  Range rows_;
};

/// It adds up the middle sinogram, or the first and the last projection. Without a sample it finds the
/// largest value.
class Observer : public BlockMethod {
 public:
  explicit Observer(std::optional<Pattern> sampled) : sampled_(sampled) {}

 private:
  Needs plan(const Volume& input) override {
    const std::size_t middle = input.shape.rows / 2;
    last_angle_ = input.shape.angles - 1;
    rows_ = sampled_ == Pattern::sinogram ? Range{middle, middle + 1} : Range{0, input.shape.rows};
    shape_ = input.shape;
    Needs needs{.input = input.dtype, .output = input, .effect = Effect::observes};
    if (sampled_ == Pattern::sinogram) needs.sample = Sample{Pattern::sinogram, {rows_}};
    if (sampled_ == Pattern::projection) {
      needs.sample = Sample{Pattern::projection, {{0, 1}}};
      if (last_angle_ > 0) needs.sample->runs.push_back({last_angle_, last_angle_ + 1});
    }
    return needs;
  }

  void start(Arena& /*tables*/, Context& /*context*/) override { lines_.resize(shape_.angles * shape_.rows); }

  float combined(float total, float value) const { return sampled_ ? total + value : std::max(total, value); }

  void run(const ConstBlock& input, const Block& /*output*/, Context& /*context*/) override {
    with_type(input.dtype, [&]<class T>(T) {
      const View<const T> from = input.view<T>();
      const Range rows = from.rows.overlap(rows_);
      for (std::size_t angle = from.angles.begin; angle < from.angles.end; ++angle) {
        if (sampled_ == Pattern::projection && angle != 0 && angle != last_angle_) continue;
        for (std::size_t row = rows.begin; row < rows.end; ++row) {
          float& total = lines_[angle * shape_.rows + row];
          for (const T value : std::span(from.line(angle, row), from.columns)) total = combined(total, value);
        }
      }
    });
  }

  void finish(Context& context) override {
    context.reducer().all_reduce_disjoint(lines_);
    float total = 0;
    for (const float line : lines_) total = combined(total, line);
    context.publish("value", double{total});
  }

  std::optional<Pattern> sampled_;
  Range rows_;
  std::size_t last_angle_ = 0;
  Shape shape_;
  /// A total for each, so that the order of the sums is the same in either pattern.
  std::vector<float> lines_;
};

const Registration<Shift> shift({.names = {{"toy", "shift"}}});
const Registration<Pack> pack({.names = {{"toy", "pack"}}});
const Registration<Invert> invert({.names = {{"toy", "invert"}}});
const Registration<Correct> correct({.names = {{"toy", "correct"}}});
const Registration<Fail> fail({.names = {{"toy", "fail"}}});
const Registration<ToyBlur> toy_blur({.names = {{"toy", "blur"}}});
const Registration<Flip> flip({.names = {{"toy", "flip"}}, .sets_auto_axis = Pattern::projection});
const Registration<Accumulate> accumulate({.names = {{"toy", "accumulate"}},
                                           .sets_auto_axis = Pattern::sinogram});
const Registration<Slabs> slabs({.names = {{"toy", "slabs"}}});
const Registration<Observer> peek({.names = {{"toy", "peek"}}, .side_outputs = {{"value", 1.0}}},
                                  Pattern::sinogram);
const Registration<Observer> ends({.names = {{"toy", "ends"}}, .side_outputs = {{"value", 1.0}}},
                                  Pattern::projection);
const Registration<Observer> peak({.names = {{"toy", "peak"}}, .side_outputs = {{"value", 1.0}}},
                                  std::nullopt);

}  // namespace

std::vector<std::string> draw_steps(std::mt19937& random) {
  std::vector<std::string> steps;
  std::string by;
  for (std::size_t count = 1 + random() % 8; steps.size() < count;) {
    const std::string keys = random() % 3 == 0 || steps.size() + 1 == count ? saved : "";
    const std::string id = "observer_" + std::to_string(steps.size());
    switch (random() % 9) {
      case 0: steps.push_back(toy("shift", by, keys)); break;
      case 1: steps.push_back(toy(random() % 3 > 0 ? "correct" : "invert", "", keys)); break;
      case 2:
      case 3: steps.push_back(toy("blur", "radius: " + std::to_string(1 + random() % 3), keys)); break;
      case 4: steps.push_back(toy("flip", "", keys)); break;
      case 5: steps.push_back(toy("accumulate", by, keys)); break;
      case 6: {
        const std::string slab = "slab: " + std::to_string(1U << random() % 4);
        steps.push_back(toy("slabs", slab + ", halo: " + std::to_string(random() % 4), keys));
        break;
      }
      default:
        steps.push_back(toy(std::array{"peak", "peek", "ends"}[random() % 3], "", publishing(id)));
        by = by_value_of(id);
    }
  }
  return steps;
}

}  // namespace sinoflow::testing
