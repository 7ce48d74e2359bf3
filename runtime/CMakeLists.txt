sinoflow_folder(runtime fmt::fmt Threads::Threads TBB::tbb yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS SINOFLOW_VERSION="${PROJECT_VERSION}")

if(SINOFLOW_SANITIZE STREQUAL "thread")
  # The system's oneTBB is not instrumented, so this file tells the sanitizer of its ordering by hand.
  set_source_files_properties(core/workers.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS SINOFLOW_ANNOTATE_THREADS)
endif()

# Its loops are left to the compiler to vectorise.
set_source_files_properties(run/line_loops.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
