#include "python/bindings/arrays.hpp"

#include <nanobind/stl/vector.h>

#include "python/bindings/numpy_api.hpp"

namespace sinoflow::python {
namespace {

SampleType sample_of(PyArrayObject* array) {
  using Kind = SampleType::Kind;
  const Kind kind = PyArray_ISFLOAT(array)    ? Kind::real
                    : PyArray_ISSIGNED(array) ? Kind::signed_integer
                                              : Kind::unsigned_integer;
  return {kind, static_cast<Bytes>(PyArray_ITEMSIZE(array)), !PyArray_ISNOTSWAPPED(array)};
}

int numpy_type(DType dtype) {
  switch (dtype) {
    case DType::u8: return NPY_UINT8;
    case DType::u16: return NPY_UINT16;
    case DType::u32: return NPY_UINT32;
    default: return NPY_FLOAT32;
  }
}

}  // namespace

loaders::FrameArray to_frames(nb::handle array) {
  import_numpy();
  auto* const frames = reinterpret_cast<PyArrayObject*>(array.ptr());
  const bool is_array = PyArray_Check(array.ptr());
  const bool holds_numbers = is_array && PyArray_ISNUMBER(frames);
  if (!holds_numbers || PyArray_NDIM(frames) != 3 || PyArray_ISCOMPLEX(frames))
    throw nb::type_error("expected an array of real numbers with three axes");
  const auto length = [&](int axis) { return static_cast<std::size_t>(PyArray_DIM(frames, axis)); };
  return {static_cast<const std::byte*>(PyArray_DATA(frames)),
          {length(0), length(1), length(2)},
          {PyArray_STRIDE(frames, 0), PyArray_STRIDE(frames, 1), PyArray_STRIDE(frames, 2)},
          sample_of(frames)};
}

loaders::ScanInput to_scan(nb::handle scan) {
  if (nb::isinstance<nb::str>(scan)) return to_text(scan);
  const auto parts = nb::cast<nb::tuple>(scan);
  const auto references = [](nb::handle array) {
    return array.is_none() ? std::nullopt : std::optional(to_frames(array));
  };
  return loaders::ScanArrays{to_frames(parts[0]), references(parts[1]), references(parts[2]),
                             nb::cast<std::vector<double>>(parts[3])};
}

nb::object as_array(const Block& block, bool is_writable, std::shared_ptr<const void> owner) {
  import_numpy();
  const bool by_angle = block.pattern == Pattern::projection;
  const auto signed_sizes = [](auto... sizes) { return std::array{static_cast<npy_intp>(sizes)...}; };
  const auto shape = signed_sizes(block.angles().size(), block.rows().size(), block.columns);
  const auto strides = signed_sizes(by_angle ? block.slice_stride : block.line_bytes(),
                                    by_angle ? block.line_bytes() : block.slice_stride, size_of(block.dtype));
  using Owner = std::shared_ptr<const void>;
  nb::capsule base(new Owner(std::move(owner)),
                   [](void* held) noexcept { delete static_cast<Owner*>(held); });
  nb::object array =
      nb::steal(PyArray_New(&PyArray_Type, 3, shape.data(), numpy_type(block.dtype), strides.data(),
                            block.data, 0, is_writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (!array.is_valid() ||
      PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), base.release().ptr()) < 0)
    throw nb::python_error();
  return array;
}

nb::object as_array(const engine::HeldVolume& held) { return as_array(held.block(), true, held.voxels); }

}  // namespace sinoflow::python
