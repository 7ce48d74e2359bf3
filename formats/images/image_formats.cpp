#include "formats/images/image_formats.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

#include "runtime/core/plain_text.hpp"

namespace sinoflow::inline formats {
namespace {

using namespace std::string_view_literals;

std::string first_bytes(const std::filesystem::path& file) {
  std::string bytes(512, '\0');
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return {};
  std::ifstream stream(file, std::ios::binary);
  stream.read(bytes.data(), std::ssize(bytes));
  bytes.resize(static_cast<std::size_t>(stream.gcount()));
  return bytes;
}

struct KnownFormat {
  std::string_view name;
  /// Of its files, each between points.
  std::string_view endings;
  std::string_view signature;
  std::size_t signature_at = 0;
};

constexpr auto known_formats = std::to_array<KnownFormat>({
    {"Zeiss Xradia", ".txrm.xrm.txm."},
    {"DICOM", ".dcm.dicom.", "DICM", 128},
    {"MRC", ".mrc.mrcs.st.ali.", "MAP ", 208},
    {"NetCDF", ".nc.", "CDF\x01"},
    {"CBF", ".cbf.", "###CBF"},
    {"Hamamatsu DCIMG", ".dcimg.", "DCIMG"},
    {"Hamamatsu HIS", ".his."},
    {"Princeton SPE", ".spe."},
    {"Gatan DigitalMicrograph", ".dm3.dm4."},
    {"Nikon X-Tek", ".xtekct."},
    {"NIfTI", ".nii.", "n+1\0"sv, 344},
    {"NumPy", ".npy.npz.", "\x93NUMPY"},
    {"MATLAB", ".mat.", "MATLAB 5"},
    {"PNG", ".png.", "\x89PNG"},
    {"JPEG", ".jpg.jpeg.jp2.", "\xFF\xD8\xFF"},
    {"compressed FITS", ".fz."},
    {"gzip", ".gz.", "\x1F\x8B"},
    {"ZIP", ".zip.", "PK\x03\x04"},
    {"headerless raw", ".raw.vol.bin."},
});

}  // namespace

std::string_view name_of(FrameFormat format) {
  return format == FrameFormat::tiff ? "TIFF" : format == FrameFormat::edf ? "EDF" : "FITS";
}

std::optional<FrameFormat> format_by_name(std::string_view name) {
  const std::string ending = lowered(name.substr(std::min(name.rfind('.'), name.size())));
  if (ending == ".tif" || ending == ".tiff") return FrameFormat::tiff;
  if (ending == ".edf") return FrameFormat::edf;
  if (ending == ".fits" || ending == ".fit" || ending == ".fts") return FrameFormat::fits;
  return std::nullopt;
}

std::optional<FrameFormat> format_by_contents(const std::filesystem::path& file) {
  const std::string start = first_bytes(file);
  constexpr std::array tiff{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
  if (std::ranges::count(tiff, start.substr(0, 4)) > 0) return FrameFormat::tiff;
  if (start.starts_with("SIMPLE  =")) return FrameFormat::fits;
  const std::size_t first = start.find_first_not_of("\r\n ");
  if (first < 4 && start[first] == '{' && start.find('=') < start.find(';') &&
      start.find(';') != std::string::npos)
    return FrameFormat::edf;
  return std::nullopt;
}

std::string_view other_known_format(const std::filesystem::path& file) {
  const std::string start = first_bytes(file);
  const std::string ending = lowered(file.extension().native()) + ".";
  for (const KnownFormat& format : known_formats) {
    const bool is_signed = !format.signature.empty() && start.size() > format.signature_at &&
                           std::string_view(start).substr(format.signature_at).starts_with(format.signature);
    if (is_signed || (ending.size() > 1 && format.endings.find(ending) != std::string_view::npos))
      return format.name;
  }
  return {};
}

}  // namespace sinoflow::inline formats
