pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# FOLDER/test_NAME.c tests src/FOLDER, with the help of whatever is in support/.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${support_sources})
target_include_directories(test-support PUBLIC .)
target_link_libraries(test-support PUBLIC assay-tools PkgConfig::CMOCKA)

file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source IN LISTS unit_tests)
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1-\\2" name ${source})
  add_executable(test-${name} ${source})
  target_link_libraries(test-${name} PRIVATE test-support)
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 600)
endforeach()

find_library(dw_LIBRARY dw REQUIRED) # as a second opinion
target_link_libraries(test-unwind-cfi PRIVATE ${dw_LIBRARY})
target_compile_definitions(test-profile-counting PRIVATE SHARED="${PROJECT_SOURCE_DIR}/../shared")
target_link_libraries(test-library-api PRIVATE libassay)
target_compile_definitions(test-library-api PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

# The stand-ins that this build has no use for are still compiled, to keep up with their headers.
get_property(stand_ins GLOBAL PROPERTY ASSAY_UNUSED_STAND_INS)
if(stand_ins)
  add_library(stand-ins OBJECT ${stand_ins})
  target_compile_options(stand-ins PRIVATE -Wno-unused-parameter)
  target_link_libraries(stand-ins PRIVATE assay-core)
endif()

# e2e/ drives the built program; full/ does too, and needs large tools such as a browser.
foreach(suite e2e full)
  file(GLOB scripts CONFIGURE_DEPENDS ${suite}/test_*.py)
  foreach(script IN LISTS scripts)
    string(REGEX REPLACE ".*/test_(.*)\\.py" "${suite}-\\1" name ${script})
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script} -v)
    set_tests_properties(${name} PROPERTIES LABELS ${suite} TIMEOUT 1200
      ENVIRONMENT "ASSAY=$<TARGET_FILE:assay>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/e2e")
  endforeach()
endforeach()

# The label "threads" marks what runs under TSan: for each place that starts threads, the tests that
# keep them busy. A pattern that matches no test is an error, so none drops out by being renamed.
set(threaded
  profile-counting                   # workers that count samples
  unwind-known_rules                 # and share unwind rules
  e2e-report_table                   # and that make names, paths, rows and text
  base-workers library-api record-.* # the worker pool and the ring buffer drainer, on their own
  e2e-record.*                       # the recorder, which drains, unwinds and writes at once
  e2e-top.*                          # a live profile, read while it grows
  e2e-processes e2e-jit e2e-symbols) # workers that share address spaces, binaries and names
get_property(tests DIRECTORY PROPERTY TESTS)
foreach(pattern IN LISTS threaded)
  set(matching ${tests})
  list(FILTER matching INCLUDE REGEX "^${pattern}$")
  if(NOT matching)
    message(FATAL_ERROR "No test matches ${pattern}")
  endif()
  set_property(TEST ${matching} APPEND PROPERTY LABELS threads)
endforeach()
