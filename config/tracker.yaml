# Copy this file, and pass it as params_file:=. docs/parameters.md lists every parameter.
/**:
  ros__parameters:
    device: auto
    # detection_type: vision_msgs/Detection3DArray
    # classes: [person]
    # max_occlusion: 10.0
    # target_frame: odom
    # qos_overrides:
    #   /tracks:
    #     publisher:
    #       reliability: best_effort
