#pragma once

#include "engine/look/sampler.hpp"

namespace sinoflow {

/// Makes one row of a pipeline's output from the few rows of the scan that it depends on.
class Previewer {
 public:
  Previewer(const Request& request, Pipeline pipeline, const Volume& scan, std::size_t row);

  const Volume& output() const { return output_; }
  /// The smallest budget for `make`.
  Bytes least(const Sampler& sampler) const;
  void make(const Sampler& sampler, std::span<float> slice, RunObserver& observer);

  std::size_t rows_read() const { return rows_read_; }
  /// What the reconstruction was given. Null for the default.
  const Value& centre() const { return centre_; }

 private:
  Range wanted() const { return {row_, row_ + 1}; }
  Watch watch(Range loaded, std::span<float> slice) const;
  /// The rows of the scan to load for those of the output.
  Range rows_for(const Pipeline& pipeline, Range output) const;
  std::shared_ptr<const Scan> open(Range rows) const;
  /// The first observer, if the observers look so far from the row that they are better run by themselves.
  std::optional<std::size_t> distant_finder(const Pipeline& pipeline) const;

  const Request& request_;
  Pipeline pipeline_;
  Volume scan_;
  Volume output_;
  /// Of the output, which has fewer rows than the scan where a step bins them.
  std::size_t row_ = 0;
  std::size_t rows_read_ = 0;
  Value centre_;
};

}  // namespace sinoflow
