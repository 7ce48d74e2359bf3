#include "methods/reconstruct/direct_backprojector.hpp"
#include "methods/reconstruct/host_backend.hpp"
#include "methods/reconstruct/iterative_spec.hpp"

namespace sinoflow::methods {
namespace {

class IterativeReconstructor : public Reconstructor {
 public:
  explicit IterativeReconstructor(const IterativeSpec& spec)
      : spec_(spec), problem_(spec.problem, spec.needs()) {
    if (const DirectSpec* const direct = spec.direct_guess()) direct_ = make_reconstructor(*direct);
  }

  std::size_t lanes() const override { return spec_.is_coupled() ? 1 : problem_.lanes(); }
  std::unique_ptr<DeviceMethod> on_device() const override { return DeviceVersion<IterativeSpec>::of(spec_); }

  Footprint footprint(std::size_t batch) const override {
    const Footprint own = problem_.footprint(spec_.slices(batch));
    const Footprint direct = direct_ ? direct_->footprint(direct_->lanes()) : Footprint{};
    return {.tables = own.tables + direct.tables,
            .shared = own.shared + spec_.scratch(spec_.slices(batch), direct.shared),
            .per_worker = std::max(own.per_worker, direct.per_worker)};
  }

  void start(Arena& tables) override {
    problem_.start(tables);
    if (direct_) direct_->start(tables);
  }

  void run(const View<const float>& sinograms, const View<float>& slices, Context& context) const override {
    HostBackend backend(problem_, spec_.slices(slices.rows.size()), context);
    spec_.run(backend, context.scratch, sinograms, slices, [&](const Block& guess, Arena scratch) {
      for (std::size_t first = guess.slices.begin; first < guess.slices.end; first += direct_->lanes()) {
        const Range rows = guess.slices.piece(first, direct_->lanes());
        Context lent = context;
        lent.scratch = scratch;
        direct_->run(just_rows(sinograms, rows), guess.part(rows).view<float>(), lent);
      }
    });
  }

 private:
  IterativeSpec spec_;
  HostProblem problem_;
  std::unique_ptr<Reconstructor> direct_;
};

}  // namespace

std::unique_ptr<Reconstructor> make_reconstructor(const IterativeSpec& spec) {
  return std::make_unique<IterativeReconstructor>(spec);
}

}  // namespace sinoflow::methods
