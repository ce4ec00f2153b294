# What `cpack -G TGZ` packs: the program, the libraries that a bare system may lack, and their
# licences as Debian files them.
set(only_in_archive COMPONENT archive EXCLUDE_FROM_ALL)

# The program looks beside itself first. With the older kind of tag, its libraries look there too.
set_target_properties(heed_program PROPERTIES INSTALL_RPATH $ORIGIN/../lib/heed)
target_link_options(heed_program PRIVATE LINKER:--disable-new-dtags)

install(TARGETS heed_program RUNTIME_DEPENDENCY_SET libraries DESTINATION bin ${only_in_archive})
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/heed ${only_in_archive}
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|gcc_s|stdc[+][+])[.]so")

install(FILES LICENSE DESTINATION licences RENAME heed ${only_in_archive})
foreach(package libfmt-dev libcli11-dev nlohmann-json3-dev libutf8proc-dev libpcre2-dev zlib1g-dev
                libexpat1-dev libedit-dev libbsd0 libmd0 libtinfo6)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION licences RENAME ${package}
          ${only_in_archive})
endforeach()
