#pragma once

#include "engine/job/job.hpp"
#include "engine/look/picture_file.hpp"
#include "engine/look/sampler.hpp"

namespace sinoflow::engine {

/// A small picture of the middle slice, from the views so far. Each frame is read for it once at most.
class LiveSlice {
 public:
  /// Of the sinogram that it keeps between calls.
  static constexpr std::size_t most_views = 512;
  static constexpr std::size_t most_columns = 640;
  static constexpr Bytes kept_bytes = most_views * most_columns * sizeof(float);

  LiveSlice(const std::filesystem::path& picture, const StopRequest& stop)
      : file_(picture, {}, {}), stop_(stop) {}

  /// For a job on the frames so far. Throws Error while they make no slice.
  void update(const Job& job);

 private:
  void add_views(const Job& job, const Resources& resources);
  double centre_in(const Scan& sinogram, const Job& job, const Resources& resources) const;

  PictureFile file_;
  const StopRequest& stop_;
  /// It has every so many views, with so many columns averaged.
  std::size_t stride_ = 1;
  std::size_t bin_ = 1;
  std::size_t columns_ = 0;
  std::size_t reference_frames_ = 0;
  std::vector<float> lines_;
};

}  // namespace sinoflow::engine
