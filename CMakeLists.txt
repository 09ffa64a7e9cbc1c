cmake_minimum_required(VERSION 3.20)
project(transmot_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/TrackArray.msg msg/TrackEvent.msg msg/TrackEventArray.msg msg/TrackState.msg srv/Pin.srv
  DEPENDENCIES geometry_msgs std_msgs)

install(PROGRAMS resource/transmot_detector resource/transmot_tracker DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS resource/transmot DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(node test/node TIMEOUT 1200 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# The generated messages have made this Python package already, so ament_python_install_package would clash with them.
# This comes last, since on Lyrical it is ament_package() that installs their empty __init__.py.
ament_get_python_install_dir(python_dir)
if(NOT AMENT_CMAKE_SYMLINK_INSTALL)  # with equal timestamps, CMake would keep their empty __init__.py
  install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${python_dir}/${PROJECT_NAME}/__init__.py\")")
endif()
install(DIRECTORY transmot_ros/ DESTINATION ${python_dir}/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)
