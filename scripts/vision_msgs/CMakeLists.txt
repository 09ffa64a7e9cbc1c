cmake_minimum_required(VERSION 3.20)
project(vision_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

# The definitions are those that `transmot bag` writes into its bags.
file(GLOB definitions ${CMAKE_CURRENT_SOURCE_DIR}/../../transmot_ros/stream/vision_msgs/*.msg)
file(COPY ${definitions} DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/msg)
list(TRANSFORM definitions REPLACE ".*/" "${CMAKE_CURRENT_BINARY_DIR}:msg/")
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES geometry_msgs std_msgs)

ament_package()
