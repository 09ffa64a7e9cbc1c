"""The three stages of the cascade (§4.4). Each returns its matches, and the cascade applies them."""
