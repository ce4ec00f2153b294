# cmake -DOUTPUT=FILE.cpp -P embed.cmake: page.html, with each style sheet and script that it names
# written into it, as a C++ string.
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)

file(GLOB styles RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*.css)
foreach(name ${styles})
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${name} text)
  string(REPLACE "<link rel=\"stylesheet\" href=\"${name}\">" "<style>\n${text}</style>" page "${page}")
endforeach()

file(GLOB scripts RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*.js)
foreach(name ${scripts})
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${name} text)
  string(REPLACE "<script src=\"${name}\"></script>" "<script>\n${text}</script>" page "${page}")
endforeach()

file(WRITE ${OUTPUT} "#include \"viz/detail/explorer.hpp\"

const std::string_view heed::viz::detail::explorer_template = R\"heed_page(${page})heed_page\";
")
