# What `cmake --install` and the .deb hold.
include(GNUInstallDirs)

install(TARGETS assay libassay)
install(DIRECTORY include/assay TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)

# Its paths are relative to itself, so it is right under any --prefix.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/assay.pc.in assay.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/assay.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The program writes these from its option tables, so a cross build needs an emulator for them.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(reference ${CMAKE_BINARY_DIR}/reference)
  add_custom_command(OUTPUT ${reference}/_assay DEPENDS assay
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${reference}
    COMMAND assay write-reference ${reference}
    COMMENT "Writing manual pages and completions")
  add_custom_target(manuals ALL DEPENDS ${reference}/_assay)
  install(DIRECTORY ${reference}/man1 TYPE MAN)
  install(FILES ${reference}/assay.bash RENAME assay
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  # Debian's zsh looks for the first folder under /usr/local, and for the second under /usr.
  install(CODE "
    set(folder site-functions)
    if(CMAKE_INSTALL_PREFIX MATCHES \"(^|/DEB/[^/]+)/usr$\" AND EXISTS /etc/debian_version)
      set(folder vendor-completions)
    endif()
    file(INSTALL \"${reference}/_assay\"
      DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh/\${folder}\")")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The assay project")
set(CPACK_PACKAGE_DESCRIPTION "assay records and reads perf.data files with perf's commands and options.
It reports, annotates, compares and exports profiles, and includes libassay.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS less)
set(CPACK_ASSAY_COMPILER ${CMAKE_C_COMPILER})
get_property(CPACK_ASSAY_OPTIONAL_LIBRARIES GLOBAL PROPERTY ASSAY_OPTIONAL_LIBRARIES)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/dependencies.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
