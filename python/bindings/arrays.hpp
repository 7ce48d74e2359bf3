// Between NumPy's arrays and the engine's, without copying.
#pragma once

#include "engine/job/memory_run.hpp"
#include "loaders/loader.hpp"
#include "python/bindings/values.hpp"

namespace sinoflow::python {

/// Of three axes. It borrows the memory.
loaders::FrameArray to_frames(nb::handle array);

/// From a path, or from (projections, darks, flats, degrees), whose arrays it borrows.
loaders::ScanInput to_scan(nb::handle scan);

/// An array of (angles, rows, columns) over the memory of `block`. It keeps `owner` for as long as it or any
/// view of it lives.
nb::object as_array(const Block& block, bool is_writable, std::shared_ptr<const void> owner);
nb::object as_array(const engine::HeldVolume& held);

}  // namespace sinoflow::python
