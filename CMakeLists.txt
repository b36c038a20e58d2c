cmake_minimum_required(VERSION 3.20)
project(assay VERSION 0.1.0 DESCRIPTION "A sampling profiler for Linux" LANGUAGES C)

option(ASSAY_WERROR "Treat warnings as errors" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${ASSAY_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed)
if(ASSAY_SANITIZE)
  add_compile_options(-fsanitize=${ASSAY_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ASSAY_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET libelf libdw libzstd liblzma zlib libxxhash)
find_library(IBERTY_LIBRARY iberty REQUIRED)

# Reading and naming: all that libassay needs.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/base/*.c src/perfdata/*.c src/unwind/*.c src/binary/*.c src/process/*.c src/stream/*.c
  src/files/*.c src/profile/*.c src/runtime/*.c)
add_library(assay-core STATIC ${core_sources})
set_target_properties(assay-core PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(assay-core PUBLIC src)
target_compile_definitions(assay-core PUBLIC ASSAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(assay-core PUBLIC
  PkgConfig::CORE ${IBERTY_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)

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
