#pragma once

#include "runtime/execute/device_pass.hpp"
#include "runtime/execute/stage.hpp"

namespace sinoflow {

/// A stage that uploads, downloads or computes on the device. After the pass's `last` stage the data may
/// still be on their way to the host, in the download stream.
std::unique_ptr<Stage> make_device_stage(const StagePlan& plan, const StageSetting& setting,
                                         DevicePass& device, bool last);

}  // namespace sinoflow
