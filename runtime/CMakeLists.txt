sinoflow_folder(runtime fmt::fmt Threads::Threads TBB::tbb yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json
  Iconv::Iconv ${CMAKE_DL_LIBS})
set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS SINOFLOW_VERSION="${PROJECT_VERSION}")

if(SINOFLOW_SANITIZE STREQUAL "thread")
  # The system's oneTBB is not instrumented, so this file tells the sanitizer of its ordering by hand.
  set_source_files_properties(core/workers.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS SINOFLOW_ANNOTATE_THREADS)
endif()

# Its loops are left to the compiler to vectorise.
set_source_files_properties(method/line_loops.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

if(MPI_C_FOUND)
  add_library(sinoflow-mpi MODULE distributed/mpi/mpi_transport.cpp)
  set_target_properties(sinoflow-mpi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(sinoflow-mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(sinoflow-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(sinoflow-mpi PRIVATE MPI::MPI_C)
endif()
