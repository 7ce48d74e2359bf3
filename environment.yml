# All that the build needs, without root. See docs/install.md.
name: sinoflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - pkg-config
  - blosc
  - cli11
  - fmt
  - hdf5 * nompi_*  # Only the module for ranks may link MPI.
  - libdeflate
  - libjpeg-turbo
  - liblzf
  - libpng
  - libtiff
  - lz4-c
  - nlohmann_json
  - openmpi
  - tbb-devel
  - xxhash >=0.8
  - cfitsio
  - libcurl >=7.87
  - pugixml
  - yaml-cpp
  - zlib
  - zstd
