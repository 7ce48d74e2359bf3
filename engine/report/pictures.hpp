#pragma once

#include "engine/report/markup.hpp"
#include "engine/report/thumbnails.hpp"

namespace sinoflow::engine {

/// The result's three planes and its histogram, and the scan's projection and sinogram. `gap` says why a part
/// may not have been seen.
void put_pictures(Markup& page, const Plan& plan, const Thumbnails& thumbnails, std::string_view gap);

}  // namespace sinoflow::engine
