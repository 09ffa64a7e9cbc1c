# What happened to the tracks since the frame before, in order. A frame without events has no message.

std_msgs/Header header   # of the detections
TrackEvent[] events
