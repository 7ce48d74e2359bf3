#pragma once

#include <hdf5.h>

#include <string>

#include "formats/codecs/compression.hpp"
#include "formats/codecs/filter_chain.hpp"

// HDF5's numbers for the filters, and our decoders in the library's hands. The caller holds the `Lock`.

namespace sinoflow::inline formats::hdf5 {

class Attempt;
struct Storage;

/// Lets the library read through our own decoders, and keeps it from loading plugins.
void register_filters();

/// Notes the filters in a dataset's creation properties. Refuses one that cannot be decoded.
void read_filters(hid_t creation, const std::string& dataset, Storage& storage);

/// Declares the filter that undoes `compress`, with Filter::zlib.
void declare_filter(hid_t creation, const ArrayLayout& layout, const Compression& compression,
                    const Attempt& attempt);

}  // namespace sinoflow::inline formats::hdf5
