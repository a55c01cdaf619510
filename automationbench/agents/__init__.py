"""What can take an episode: a model behind one of three protocols, or a function."""
