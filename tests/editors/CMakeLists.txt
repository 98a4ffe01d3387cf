foreach(editor IN ITEMS neovim emacs)
  add_test(NAME ${editor}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run_editor" ${editor} "${PROJECT_BINARY_DIR}")
  set_tests_properties(${editor} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${patience})
endforeach()

find_program(NODE_EXECUTABLE node)
if(NODE_EXECUTABLE)
  add_test(NAME vscode-package COMMAND "${NODE_EXECUTABLE}" vscode_package.test.js "${PROJECT_BINARY_DIR}"
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
else()
  message(STATUS "Node.js was not found, so the VS Code extension will not be tested")
endif()
