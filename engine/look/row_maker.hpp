#pragma once

#include "engine/look/sampler.hpp"

namespace sinoflow::engine {

/// Makes some rows of a pipeline's output from the few rows of the scan that they depend on.
class RowMaker {
 public:
  /// The pipeline saves nothing, and has been surveyed. `scan` is all of the loader's preview.
  RowMaker(const Request& request, Pipeline pipeline, Volume scan);

  const Volume& output() const { return output_; }

  /// The smallest budget for `make`.
  Bytes least(const Sampler& sampler, Range wanted) const;
  /// Fills `slices`, which are floats and count from 0, with the rows from `first` on.
  void make(const Sampler& sampler, std::size_t first, const Block& slices, RunObserver& observer);

  std::size_t rows_read() const { return rows_read_; }
  /// What the reconstruction was given. Null for the default.
  const Value& centre() const { return centre_; }

 private:
  /// The rows of the scan to load for those of the output.
  Range rows_for(const Pipeline& pipeline, Range output) const;
  std::shared_ptr<const Scan> open(Range rows) const;
  /// The first observer, if the observers look so far from those rows that they are better run by themselves.
  std::optional<std::size_t> distant_finder(const Pipeline& pipeline, Range wanted) const;

  const Request& request_;
  Pipeline pipeline_;
  Volume scan_;
  Volume output_;
  std::size_t rows_read_ = 0;
  Value centre_;
};

}  // namespace sinoflow::engine
