# Joins the files of page/ into one page, and gives the library the parts before and after its data.
function(gembed_embed_page target folder)
  file(READ ${folder}/page.html page)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(path IN LISTS files)
    get_filename_component(name ${path} NAME)
    file(READ ${path} text)
    string(REPLACE "<link rel=\"stylesheet\" href=\"${name}\">" "<style>\n${text}</style>" page "${page}")
    string(REPLACE "<script src=\"${name}\"></script>" "<script>\n${text}</script>" page "${page}")
  endforeach()

  string(REGEX MATCH "^(.*)@DATA@(.*)$" page "${page}")
  string(HEX "${CMAKE_MATCH_1}" before)
  string(HEX "${CMAKE_MATCH_2}" after)
  string(REGEX REPLACE "(..)" "0x\\1," before "${before}")
  string(REGEX REPLACE "(..)" "0x\\1," after "${after}")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/page_text.c)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "tools/plot/markup.h"
const unsigned char page_before_data[] = {@before@ 0};
const unsigned char page_after_data[] = {@after@ 0};
]])
  target_sources(${target} PRIVATE ${source})
endfunction()

gembed_embed_page(gembed_objects ${CMAKE_CURRENT_LIST_DIR}/page)
