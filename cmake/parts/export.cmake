# The page that `export` and `diff --html` write, as an array of bytes.
file(GLOB page_sources CONFIGURE_DEPENDS web/*.html web/*.css web/*.js)
set(page_bytes ${CMAKE_BINARY_DIR}/generated/page.inc)
add_custom_command(OUTPUT ${page_bytes}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_bytes} -P ${PROJECT_SOURCE_DIR}/web/embed.cmake
  DEPENDS ${page_sources} web/embed.cmake
  COMMENT "Embedding the page")
add_custom_target(page DEPENDS ${page_bytes})
add_dependencies(assay-tools page)
set_source_files_properties(src/view/page/page.c PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_BINARY_DIR}/generated OBJECT_DEPENDS ${page_bytes})
