# Builds against musl on Debian, to test that assay needs nothing else of glibc. Debian builds the
# other libraries only for glibc, so they are linked statically with the few symbols that they add.
set(CMAKE_C_COMPILER musl-gcc)
execute_process(COMMAND gcc -print-multiarch
  OUTPUT_VARIABLE CMAKE_LIBRARY_ARCHITECTURE OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_LIBRARY_PATH /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set(CMAKE_C_FLAGS_INIT "-idirafter /usr/include -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}")
set(CMAKE_C_STANDARD_LIBRARIES ${CMAKE_CURRENT_LIST_DIR}/../tests/builds/glibc_symbols.c)
