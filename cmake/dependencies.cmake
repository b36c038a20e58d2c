# Run by CPack. dpkg-shlibdeps sees only what is linked, so this adds the packages of the libraries
# that are loaded on demand. Their names differ between releases, so dpkg is asked.
set(packages "")
foreach(library archive.so debuginfod.so ncursesw.so.6 pfm.so Zydis.so)
  execute_process(COMMAND ${CPACK_ASSAY_COMPILER} -print-file-name=lib${library}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH ${path} path)
  cmake_path(GET path FILENAME name) # dpkg may know it under /lib or under /usr/lib
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  list(APPEND packages ${package})
endforeach()
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
