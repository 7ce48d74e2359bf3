include(GNUInstallDirs)

# sinoflow_install(TARGET FOLDER COMPONENT) keeps the target's run paths, so that it still finds the libraries of a
# conda environment or of a cluster's modules.
function(sinoflow_install target folder component)
  if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
    # From the start, or CMake pads the built program's path with an empty entry, which means the working folder.
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  endif()
  install(TARGETS ${target} DESTINATION ${folder} COMPONENT ${component})
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
sinoflow_install(sinoflow ${CMAKE_INSTALL_BINDIR} program)
if(TARGET sinoflow-mpi)
  # The program looks here, whether the system's libraries are in lib64 or in lib/x86_64-linux-gnu.
  cmake_path(SET module_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../lib/sinoflow)
  sinoflow_install(sinoflow-mpi ${module_folder} mpi)
endif()

install(DIRECTORY pipelines DESTINATION ${CMAKE_INSTALL_DATADIR}/sinoflow)
install(FILES docs/pipeline.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/sinoflow)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(FILES packaging/completions/sinoflow.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME sinoflow)
install(FILES packaging/completions/sinoflow.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _sinoflow)
install(FILES packaging/completions/sinoflow.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# The program writes its own man page. The copy goes at once: after sudo it would be in the next user's way.
install(CODE "
  set(page [[${PROJECT_BINARY_DIR}/sinoflow.1]])
  set(folder [[${CMAKE_INSTALL_MANDIR}/man1]])
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}/\")
  execute_process(COMMAND [[$<TARGET_FILE:sinoflow>]] --man-page OUTPUT_FILE \${page} COMMAND_ERROR_IS_FATAL ANY)
  file(INSTALL \${page} DESTINATION \${folder} FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  file(REMOVE \${page})")

include(packaging/Packages.cmake)
