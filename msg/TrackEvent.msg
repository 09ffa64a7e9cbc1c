# One thing that happened to a track.

uint8 BORN=1        # it got its id
uint8 LOST=2        # it left `tracks`, and is remembered in case it returns
uint8 RECOVERED=3   # it is in `tracks` again
uint8 MERGED=4      # it turned out to be the track `into`, and its own id is over
uint8 ENDED=5       # it is forgotten

uint8 kind
uint64 id
uint64 into         # 0 unless MERGED
