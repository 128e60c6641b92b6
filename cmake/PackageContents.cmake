# CPack reads this once for each kind of package. The .deb names the libraries that it needs, and the tarball holds them.
set(CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_XLOG_BUILD_FOLDER} xlog runtime /)
if(NOT CPACK_GENERATOR STREQUAL DEB)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_XLOG_BUILD_FOLDER} xlog libraries /)
endif()
