# Every track that the node holds: those in `tracks`, in the same order, and then the occluded ones.

std_msgs/Header header   # of the detections
TrackState[] tracks
string position_frame    # target_frame if that is set, else the camera's frame
