find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# sinoflow_package(TARGET FOLDER DEVICE_CODE) makes a package that can be imported from FOLDER. Its Python files are
# links to the sources.
function(sinoflow_package target folder device_code)
  set(package ${folder}/sinoflow)
  file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
  # The emulator reads the module's symbols, so it is stripped only when it is installed.
  nanobind_add_module(${target} STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN sinoflow ${sources})
  # nanobind's own sources are not ours to check.
  get_target_property(library ${target} LINK_LIBRARIES)
  list(FILTER library INCLUDE REGEX "^nanobind-")
  target_compile_options(${library} PRIVATE -w)
  set_target_properties(${library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  sinoflow_by_folder(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
  target_link_libraries(${target} PRIVATE sinoflow::cli ${device_code} Python::NumPy)
  # Other modules of the process may have other versions of our libraries.
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/bindings/exports.map)

  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} sinoflow/*.py* sinoflow/py.typed)
  foreach(file IN LISTS files)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${folder}/${file} SYMBOLIC)
  endforeach()
  if(TARGET sinoflow-mpi)
    file(CREATE_LINK ${PROJECT_BINARY_DIR}/sinoflow-mpi.so ${package}/sinoflow-mpi.so SYMBOLIC)
  endif()
  add_custom_command(OUTPUT ${package}/methods/__init__.py DEPENDS ${target} generate_methods.py
    COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate_methods.py $<TARGET_FILE:${target}> ${package}/methods)
  add_custom_target(${target}_package ALL DEPENDS ${package}/methods/__init__.py)
endfunction()

sinoflow_package(python ${CMAKE_CURRENT_BINARY_DIR}/package sinoflow::cuda)
if(TARGET emulated_cuda)
  sinoflow_package(emulated_python ${CMAKE_CURRENT_BINARY_DIR}/emulated sinoflow::emulated_cuda)
endif()

if(SKBUILD)
  sinoflow_install(python sinoflow python)
  sinoflow_install(sinoflow sinoflow python)
  if(TARGET sinoflow-mpi)
    sinoflow_install(sinoflow-mpi sinoflow python)
  endif()
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/package/sinoflow/methods DESTINATION sinoflow COMPONENT python)
  install(FILES sinoflow_command.py DESTINATION . COMPONENT python)
endif()
