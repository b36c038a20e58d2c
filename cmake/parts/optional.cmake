# Libraries that one feature each needs. Where one is absent, the file of the same name in
# compat/without/ replaces the source that uses it, and the feature says what is missing.
set(ASSAY_WITHOUT "" CACHE STRING "Optional libraries to leave out, such as archive;Zydis, or all")

# They are loaded on demand, so only their headers are needed, unless the build is static.
# SYMBOL is a name that a recent enough HEADER declares; STATIC lists what a static build links.
function(optional_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;SOURCE;HEADER;SYMBOL;FEATURE" "STATIC")
  find_path(${name}_HEADERS ${arg_HEADER} PATH_SUFFIXES ${name})
  set(found FALSE)
  if(${name}_HEADERS AND NOT name IN_LIST ASSAY_WITHOUT AND NOT ASSAY_WITHOUT STREQUAL all
     AND (arg_STATIC OR NOT ASSAY_STATIC))
    if(NOT HAVE_${arg_SYMBOL})
      unset(HAVE_${arg_SYMBOL} CACHE) # it may have been upgraded since
    endif()
    set(CMAKE_REQUIRED_INCLUDES ${${name}_HEADERS})
    check_c_source_compiles("#include <${arg_HEADER}>
      int main(void) { return !sizeof &${arg_SYMBOL}; }" HAVE_${arg_SYMBOL})
    set(found ${HAVE_${arg_SYMBOL}})
  endif()

  set(archives "")
  if(ASSAY_STATIC)
    foreach(library IN LISTS arg_STATIC)
      find_library(${library}_ARCHIVE ${library})
      list(APPEND archives ${${library}_ARCHIVE})
      if(NOT ${library}_ARCHIVE)
        set(found FALSE)
      endif()
    endforeach()
  endif()

  get_filename_component(stand_in ${arg_SOURCE} NAME)
  set(stand_in compat/without/${stand_in})
  set_source_files_properties(${stand_in} PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
  if(found)
    target_include_directories(${arg_TARGET} SYSTEM PRIVATE ${${name}_HEADERS})
    target_link_libraries(${arg_TARGET} PUBLIC ${archives})
    set_property(GLOBAL APPEND PROPERTY ASSAY_OPTIONAL_LIBRARIES ${name})
    set_property(GLOBAL APPEND PROPERTY ASSAY_UNUSED_STAND_INS ${PROJECT_SOURCE_DIR}/${stand_in})
  else()
    message(NOTICE "Building without lib${name}, and so without ${arg_FEATURE}")
    set_source_files_properties(${arg_SOURCE} PROPERTIES HEADER_FILE_ONLY ON)
    target_sources(${arg_TARGET} PRIVATE ${stand_in})
  endif()
endfunction()

optional_library(archive FEATURE "archives" TARGET assay-core SOURCE src/files/tar.c
  HEADER archive.h SYMBOL archive_read_support_filter_zstd
  STATIC archive zstd lzma lz4 bz2 z)
optional_library(debuginfod FEATURE "downloads of debug information"
  TARGET assay-core SOURCE src/binary/find/debuginfod_client.c
  HEADER elfutils/debuginfod.h SYMBOL debuginfod_set_user_data)
optional_library(pfm FEATURE "the CPU makers' event names"
  TARGET assay-tools SOURCE src/events/vendor.c
  HEADER perfmon/pfmlib.h SYMBOL pfm_get_os_event_encoding STATIC pfm)
optional_library(ncursesw FEATURE "the interactive browser"
  TARGET assay-tools SOURCE src/view/browser/screen.c
  HEADER curses.h SYMBOL set_escdelay STATIC ncursesw tinfo)
optional_library(Zydis FEATURE "x86 disassembly"
  TARGET assay-tools SOURCE src/analysis/annotation/x86.c
  HEADER Zydis/Zydis.h SYMBOL ZydisDecoderDecodeFull STATIC Zydis Zycore)
optional_library(capstone FEATURE "aarch64 disassembly"
  TARGET assay-tools SOURCE src/analysis/annotation/aarch64.c
  HEADER capstone/capstone.h SYMBOL cs_disasm_iter STATIC capstone)
