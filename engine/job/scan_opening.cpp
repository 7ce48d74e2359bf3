#include "engine/job/scan_opening.hpp"

#include "loaders/loader.hpp"
#include "runtime/core/error.hpp"

namespace sinoflow::engine {
namespace {

loaders::ScanInput input_of(const Request& request) {
  if (request.has_scan_file()) return request.scan;
  return std::get<loaders::ScanArrays>(request.scan_object);
}

}  // namespace

bool can_open_rows(const Request& request) {
  return !std::holds_alternative<std::shared_ptr<const Scan>>(request.scan_object);
}

std::shared_ptr<const Scan> open_requested_scan(const Request& request, const Value& loader) {
  if (can_open_rows(request))
    return loaders::open_scan(input_of(request), loader, request.continuous_scan_subset);
  if (request.continuous_scan_subset ||
      loaders::check_loader(loader).to_yaml() != loaders::check_loader({}).to_yaml())
    throw Error("the loader has parameters, but the scan is open already", "Apply them when you open it.");
  return std::get<std::shared_ptr<const Scan>>(request.scan_object);
}

std::shared_ptr<const Scan> open_requested_rows(const Request& request, const Value& loader,
                                                const Volume& whole, Range rows) {
  if (can_open_rows(request))
    return loaders::open_excerpt(input_of(request), loader, request.continuous_scan_subset, whole, rows);
  if (rows.size() != whole.shape.rows)
    throw Error("only a few rows are needed, but the scan is open already", "Give its path or its arrays.");
  return open_requested_scan(request, loader);
}

}  // namespace sinoflow::engine
