"""The shapes that boxes can have, and the search for nearby boxes."""
