# What vision_msgs/Detection2D has no field for.

uint8 STATE_TRACKED=0    # in `tracks`, with a detection in this frame
uint8 STATE_MISSED=1     # in `tracks`, although the detector just missed it
uint8 STATE_OCCLUDED=2   # not in `tracks`, and held in case it returns

uint8 STAGE_NONE=0       # no detection in this frame
uint8 STAGE_MOTION=1     # matched by the Kalman filter, above tau_M
uint8 STAGE_TRANSMOT=2   # matched by the graph transformer
uint8 STAGE_OCCLUSION=3  # found again after a long occlusion
uint8 STAGE_BIRTH=4      # started by this detection

uint64 id                # Detection2D.id in `tracks`, as a number
float64[2] center        # x, y in pixels
float64[2] size          # width, height in pixels
float64[2] velocity      # of the centre, in pixels a second
float64 age              # seconds since the first detection
float64 unseen           # seconds since the latest detection

geometry_msgs/Point position           # metres, in TrackArray.position_frame; zero unless has_position
geometry_msgs/Vector3 linear_velocity  # metres a second, likewise

int32 detection_index    # into the input's `detections`, or -1
uint8 state
uint8 stage
bool has_position
