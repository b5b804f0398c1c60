# A script that writes OUTPUT, the table of host/device/opencl/sources.h, from the list FILES.
set(entries "")
foreach(path IN LISTS FILES)
  file(READ ${path} text)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  string(APPEND entries "{\"${path}\",\n\"${text}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"device/opencl/sources.h\"
const vxk_source vxk_sources[] = {\n${entries}};
const size_t vxk_source_count = sizeof vxk_sources / sizeof *vxk_sources;\n")
