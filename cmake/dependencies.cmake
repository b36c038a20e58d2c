# Run by CPack. dpkg-shlibdeps sees only what is linked, so this adds the packages of the libraries
# that are loaded on demand. Their names differ between releases, so dpkg is asked.
set(packages "")
foreach(library IN LISTS CPACK_ASSAY_OPTIONAL_LIBRARIES)
  string(REPLACE ncursesw.so ncursesw.so.6 library ${library}.so) # the first is a linker script
  execute_process(COMMAND ${CPACK_ASSAY_COMPILER} -print-file-name=lib${library}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(path ${path} REALPATH)
  get_filename_component(name ${path} NAME) # dpkg may know it under /lib or under /usr/lib
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner)
  if(NOT owner)
    message(FATAL_ERROR "No package holds ${name}")
  endif()
  string(REGEX MATCH "^[^:]+" package "${owner}")
  list(APPEND packages ${package})
endforeach()
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
