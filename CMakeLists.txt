cmake_minimum_required(VERSION 3.18)
project(assay VERSION 0.1.0 DESCRIPTION "A sampling profiler for Linux" LANGUAGES C)

option(ASSAY_WERROR "Treat warnings as errors" OFF)
option(ASSAY_STATIC "Link one file that needs nothing at run time" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# Assertions are cheap, and stay in every build.
add_compile_options(-std=gnu17 -UNDEBUG -Wall -Wextra -Wconversion -Wshadow
  $<$<BOOL:${ASSAY_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed)
if(ASSAY_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${ASSAY_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ASSAY_SANITIZE})
endif()

set(CMAKE_REQUIRED_QUIET ON)
include(CheckCSourceCompiles)
include(CheckSymbolExists)
# gcc clears and copies structs with `rep`, which takes longer to start than a sample to decode.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mstringop-strategy=libcall HAVE_STRINGOP_STRATEGY)
add_compile_options($<$<BOOL:${HAVE_STRINGOP_STRATEGY}>:-mstringop-strategy=libcall>)
include_directories(BEFORE SYSTEM compat/include)
check_symbol_exists(__GLIBC__ stdio.h HAVE_GLIBC)
if(NOT HAVE_GLIBC)
  include_directories(BEFORE SYSTEM compat/musl)
  add_compile_options(-Wno-conversion -Wno-missing-field-initializers) # its types differ harmlessly
  add_link_options(LINKER:-z,stack-size=8388608) # else musl gives each thread 128 KiB
endif()

set(required elf zstd lzma deflate xxhash iberty)
if(ASSAY_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  add_compile_definitions(ASSAY_STATIC)
  add_compile_options(-ffunction-sections -fdata-sections)
  list(APPEND required z) # for libelf
endif()
foreach(library IN LISTS required)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  list(APPEND required_libraries ${${library}_LIBRARY})
endforeach()
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Reading and naming: all that libassay needs.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/base/*.c src/perfdata/*.c src/unwind/*.c src/binary/*.c src/process/*.c src/stream/*.c
  src/files/*.c src/profile/*.c src/runtime/*.c)
add_library(assay-core STATIC ${core_sources})
set_target_properties(assay-core PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(assay-core PUBLIC src)
target_compile_definitions(assay-core PUBLIC ASSAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(assay-core PUBLIC ${required_libraries} Threads::Threads ${CMAKE_DL_LIBS} m)

# Recording and showing.
file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS
  src/target/*.c src/events/*.c src/count/*.c src/record/*.c src/analysis/*.c src/view/*.c)
add_library(assay-tools STATIC ${tool_sources})
target_link_libraries(assay-tools PUBLIC assay-core)

# Each src/cli/commands/NAME.c defines `const struct command NAME_command`.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
file(GLOB commands CONFIGURE_DEPENDS src/cli/commands/*.c)
list(TRANSFORM commands REPLACE ".*/([a-z_]+)\\.c$" "COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT generated/commands.inc CONTENT "${commands}\n")
add_executable(assay ${cli_sources})
target_include_directories(assay PRIVATE ${CMAKE_BINARY_DIR}/generated)
target_link_libraries(assay PRIVATE assay-tools)
if(ASSAY_STATIC)
  target_sources(assay PRIVATE compat/static.c)
  target_link_options(assay PRIVATE -static LINKER:--gc-sections LINKER:--wrap=getpwnam)
endif()

# One file for each part that brings a library or a build step of its own.
file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

include(cmake/install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
