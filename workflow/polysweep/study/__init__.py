"""What a user asks for: settings, the config, and the files that they lead to. No NumPy."""
