# CPack runs this on the staged files. It makes the changes that Debian's policy asks for.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(share ${CPACK_TEMPORARY_DIRECTORY}/program/usr/share)
execute_process(COMMAND gzip --best --no-name ${share}/man/man1/sinoflow.1 COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(COPY_FILE ${share}/doc/sinoflow/LICENSE ${share}/doc/sinoflow/copyright)

if(EXISTS ${CPACK_TEMPORARY_DIRECTORY}/mpi)
  set(documents ${CPACK_TEMPORARY_DIRECTORY}/mpi/usr/share/doc)
  file(MAKE_DIRECTORY ${documents})
  file(CREATE_LINK sinoflow ${documents}/sinoflow-mpi SYMBOLIC)
endif()
