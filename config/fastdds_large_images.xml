<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's shared-memory segment holds 512 kB, so a 6 MB image overruns it and is lost or sent again.
  Set this on the process that PUBLISHES the images:
    export FASTRTPS_DEFAULT_PROFILES_FILE=$(ros2 pkg prefix transmot_ros)/share/transmot_ros/config/fastdds_large_images.xml

  It adds a larger segment, which Fast DDS then prefers, and no network transport. Those stay as ROS_LOCALHOST_ONLY,
  ROS_AUTOMATIC_DISCOVERY_RANGE and FASTDDS_BUILTIN_TRANSPORTS chose them.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
