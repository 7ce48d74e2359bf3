# What `cpack` makes: a tarball, and for Debian and Ubuntu a package of the program and one of its MPI module.
set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME sinoflow-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The sinoflow developers <sinoflow@example.invalid>" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tomographic reconstruction inside a memory budget")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME sinoflow)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "sinoflow turns synchrotron tomography scans into reconstructed volumes. It runs
HTTomo's pipeline files unchanged, on NeXus, DXchange, TIFF and Zarr scans.")

# A package of its own, so that one machine needs no MPI and none of its network libraries.
if(TARGET sinoflow-mpi)
  set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS sinoflow-mpi)
  set(CPACK_DEBIAN_MPI_PACKAGE_NAME sinoflow-mpi)
  set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "sinoflow (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_MPI_DESCRIPTION "This module lets several MPI ranks share one run of sinoflow.")
  if(MPI_C_LIBRARIES MATCHES "openmpi")
    set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS openmpi-bin)
  endif()
endif()

include(CPack)
